package dev.firn.demo;

import dev.firn.cli.Subcommand;
import dev.firn.cli.command.ExitCodes;
import dev.firn.cli.command.ShutdownSignal;
import dev.firn.config.syntax.ShellQuoting;
import java.io.IOException;
import java.nio.file.Path;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "sandbox",
    description =
        "Runs a local Snowflake stand-in, Kafka broker and schema registry, to try Firn without an account.",
    footer = {
      "  firn sandbox --dir sandbox",
      "  firn run --config sandbox/sandbox.properties --config my.properties"
    })
public final class SandboxCommand implements Subcommand {

  @Option(
      names = "--dir",
      paramLabel = "DIR",
      description = "Where to keep its data and write sandbox.properties. Default: sandbox.")
  Path dir = Path.of("sandbox");

  @Option(
      names = "--secure-kafka",
      description = "Connect to the broker with TLS and SASL, as with a managed cluster.")
  boolean secureKafka;

  @Override
  public Integer call() throws IOException {
    try (Sandbox sandbox = Sandbox.start(dir, secureKafka)) {
      LoggerFactory.getLogger(SandboxCommand.class)
          .info(
              "The sandbox is ready, with a schema registry at {}. Use it with --config {}",
              sandbox.registry().url(),
              ShellQuoting.quote(sandbox.settingsFile()));
      ShutdownSignal.awaitSignal();
      return ExitCodes.OK;
    }
  }
}
