package dev.firn.cli;

import dev.firn.cli.connect.Import;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "import",
    description = "Prints Firn's settings for Kafka Connect's, with placeholders for the secrets.",
    footer = "  firn import debezium.json snowflake.json > firn.properties")
final class ImportCommand extends PrintingCommand {
  @Option(
      names = "--config",
      paramLabel = "FILE",
      description = "Ignored: no setting bears on the result.")
  List<Path> ignored = new ArrayList<>();

  @Parameters(
      arity = "1..*",
      paramLabel = "FILE",
      description = "JSON or properties: of Debezium, of Snowflake's connector, or of a worker.")
  List<Path> files = new ArrayList<>();

  @Override
  public Integer call() {
    Import imported = Import.of(files);
    out().print(imported.text());
    if (imported.notes() > 0) {
      warn("Not everything was carried over. The settings end with a list of it.");
    }
    return Exit.FINE;
  }
}
