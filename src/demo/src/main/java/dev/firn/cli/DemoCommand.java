package dev.firn.cli;

import dev.firn.cli.demo.Demo;
import dev.firn.config.Engine;
import java.io.IOException;
import java.sql.SQLException;
import java.util.concurrent.ExecutionException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "demo",
    description =
        "Replicates a small shop under a live workload into a Snowflake stand-in, and proves the copy exact.",
    footer = "  firn demo --source mysql --keep")
public final class DemoCommand extends PrintingCommand implements Subcommand {

  @Option(
      names = "--source",
      paramLabel = "ENGINE",
      description = "postgres (the default), or mysql, which needs a mysqld on PATH.")
  Engine source = Engine.POSTGRES;

  @Option(names = "--keep", description = "Stay up afterwards, to explore.")
  boolean keep;

  @Override
  public Integer call() throws IOException, SQLException, InterruptedException, ExecutionException {

    try (Demo demo = new Demo(source, out(), err())) {
      boolean equal = demo.run();
      if (keep) {
        demo.invite();
        Termination.awaitSignal();
      }
      return equal ? Exit.FINE : Exit.FOUND_FAULT;
    }
  }
}
