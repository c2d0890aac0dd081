package dev.firn.cli.connect;

import dev.firn.cli.command.ExitCodes;
import dev.firn.cli.command.PrintingCommand;
import dev.firn.config.EngineDescriptor;
import dev.firn.config.properties.SettingsException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "import",
    description =
        "Converts Kafka Connect configurations to Firn's settings, with placeholders for the secrets.",
    footer = "  firn import debezium.json snowflake.json > firn.properties")
public final class ImportCommand extends PrintingCommand {
  private static final String CLIENT = "(consumer\\.(override\\.)?)?";
  private static final String NO_SECRET =
      "bootstrap\\.servers|security\\.protocol|sasl\\.mechanism|.*\\.(location|type|class|algorithm|protocols?)";

  @Option(
      names = "--config",
      paramLabel = "FILE",
      description = "Ignored, because no setting affects the result.")
  List<Path> ignored = new ArrayList<>();

  @Parameters(
      arity = "1..*",
      paramLabel = "FILE",
      description =
          "The configuration of Debezium, Snowflake's connector or a worker, as JSON, properties or Strimzi YAML.")
  List<Path> files = new ArrayList<>();

  @Option(
      names = "--routes",
      paramLabel = "DIR",
      description =
          "Where to write the routes for masks and hashes, if any. Default: imported-routes.")
  Path routes = Path.of("imported-routes");

  private final SettingsDraft draft = new SettingsDraft();

  @Override
  public Integer call() throws IOException {
    carryOver();
    writeRoutes();
    out().print(draft.render());
    if (draft.hasNotes()) {
      warn("Not everything was carried over. The settings end with a list of it.");
    }
    return ExitCodes.OK;
  }

  /** The settings name their folder, so Firn does not start without the masks. */
  private void writeRoutes() throws IOException {
    Optional<String> yaml = draft.routes();
    if (yaml.isEmpty()) {
      return;
    }
    Path file = routes.resolve("masks.yaml");
    if (Files.exists(file) && !Files.readString(file).equals(yaml.get())) {
      throw new SettingsException(
          file + " exists, and import overwrites nothing. Name another folder with --routes.");
    }
    Files.createDirectories(routes);
    Files.writeString(file, yaml.get());
    String folder = routes.toAbsolutePath().normalize().toString();
    draft.set("routes.dir", folder.contains(",") ? '"' + folder + '"' : folder);
    warn("Wrote the masks and hashes to " + file + ".");
  }

  /** No secret is copied into the settings. */
  private void carryOver() {
    List<ConnectConfigFile> all =
        files.stream().flatMap(file -> ConnectConfigFile.read(file, draft).stream()).toList();
    List<ConnectConfigFile> workers = all.stream().filter(file -> file.hasClass("")).toList();
    List<DebeziumImport> sources = sources(all);
    boolean readsTopics = false;
    for (ConnectConfigFile connector : all) {
      if (connector.hasClass("Snowflake(Streaming)?Sink")) {
        workers.forEach(connector::inherit);
        new SnowflakeImport(connector, draft, sources).carryOver();
        readsTopics = true;
      } else if (connector.engine().isEmpty()
          && (!connector.hasClass("") || connector.unconsumed("bootstrap\\.servers").isEmpty())) {
        throw new SettingsException(
            "%s is not the settings of Debezium's %s connector, of Snowflake's connector, or of a Connect worker: see its connector.class. For Debezium's other connectors, keep them and set topic.*.as = debezium."
                .formatted(connector.file(), EngineDescriptor.displayNames(" or ")));
      }
    }
    // A connector's overrides win over its worker's settings.
    all.stream().sorted(Comparator.comparing(workers::contains)).forEach(this::kafka);
    if (readsTopics && draft.get("kafka.brokers").isEmpty()) {
      draft.setFromEnvironment("kafka.brokers", "the worker's bootstrap.servers");
    }
    for (ConnectConfigFile connector : all) {
      if (workers.contains(connector)) {
        connector.consume(connector.unconsumed("(key|value)\\.converter.*").toArray(String[]::new));
      }
      connector.noteUnconsumed(
          "(transforms|predicates)(\\..*)?",
          "records are not transformed. Steps in Firn's routes can do that.");
      connector.noteUnconsumed("(?s).*", "Firn has no such setting.");
    }
  }

  private List<DebeziumImport> sources(List<ConnectConfigFile> all) {
    List<DebeziumImport> sources = new ArrayList<>();
    for (ConnectConfigFile connector :
        all.stream().filter(file -> file.engine().isPresent()).toList()) {
      DebeziumImport source = new DebeziumImport(connector, draft);
      source.carryOver();
      if (sources.stream().anyMatch(source::mayShareASchemaWith)) {
        draft.nameTablesBySource("two sources may have tables of one name");
      }
      sources.add(source);
    }
    return sources;
  }

  private void kafka(ConnectConfigFile connector) {
    String options = "(bootstrap\\.servers|security\\.protocol|(sasl|ssl)\\.[a-z0-9.]+)";
    List<String> keys = new ArrayList<>(connector.unconsumed(CLIENT + options));
    // A worker's consumers have its own settings only where they are given none.
    keys.sort(Comparator.comparing(key -> key.matches("(?i)" + options)));
    for (String key : keys) {
      String option = key.toLowerCase(Locale.ROOT).replaceFirst("^" + CLIENT, "");
      String setting = "kafka." + option.replace("bootstrap.servers", "brokers");
      String value = connector.consume(key).orElseThrow();
      if (draft.get(setting).isPresent()) {
        continue;
      }
      if (option.matches(NO_SECRET)) {
        draft.set(setting, value);
      } else {
        draft.setFromEnvironment(setting, "Connect's " + key);
      }
    }
  }
}
