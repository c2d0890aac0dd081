package dev.firn.cli.connect;

import dev.firn.cli.Exit;
import dev.firn.cli.PrintingCommand;
import dev.firn.config.EngineDescriptor;
import dev.firn.config.SettingsException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "import",
    description = "Prints Firn's settings for Kafka Connect's, with placeholders for the secrets.",
    footer = "  firn import debezium.json snowflake.json > firn.properties")
public final class ImportCommand extends PrintingCommand {
  private static final String CLIENT = "(consumer\\.(override\\.)?)?";
  private static final String NO_SECRET =
      "bootstrap\\.servers|security\\.protocol|sasl\\.mechanism|.*\\.(location|type|class|algorithm|protocols?)";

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

  private final Draft draft = new Draft();

  @Override
  public Integer call() {
    carryOver();
    out().print(draft.render());
    if (draft.hasNotes()) {
      warn("Not everything was carried over. The settings end with a list of it.");
    }
    return Exit.FINE;
  }

  /** No secret is copied into the settings. */
  private void carryOver() {
    List<Connector> all = files.stream().map(file -> Connector.read(file, draft)).toList();
    List<Connector> workers = all.stream().filter(file -> file.is("")).toList();
    List<DebeziumImport> sources = sources(all);
    boolean readsTopics = false;
    for (Connector connector : all) {
      if (connector.is("Snowflake(Streaming)?Sink")) {
        workers.forEach(connector::inherit);
        new SnowflakeImport(connector, draft, sources).carryOver();
        readsTopics = true;
      } else if (connector.engine().isEmpty()
          && (!connector.is("") || connector.left("bootstrap\\.servers").isEmpty())) {
        throw new SettingsException(
            "%s is not the settings of Debezium's %s connector, of Snowflake's connector, or of a Connect worker: see its connector.class. For Debezium's other connectors, keep them and set topic.*.as = debezium."
                .formatted(connector.file(), EngineDescriptor.displayNames(" or ")));
      }
    }
    // A connector's overrides win over its worker's settings.
    all.stream().sorted(Comparator.comparing(workers::contains)).forEach(this::kafka);
    if (readsTopics && draft.get("kafka.brokers").isEmpty()) {
      draft.ask("kafka.brokers", "the worker's bootstrap.servers");
    }
    for (Connector connector : all) {
      if (workers.contains(connector)) {
        connector.take(connector.left("(key|value)\\.converter.*").toArray(String[]::new));
      }
      connector.noteLeft(
          "(transforms|predicates)(\\..*)?",
          "records are not transformed. Steps in Firn's routes can do that.");
      connector.noteLeft("(?s).*", "Firn has no such setting.");
    }
  }

  private List<DebeziumImport> sources(List<Connector> all) {
    List<DebeziumImport> sources = new ArrayList<>();
    for (Connector connector : all.stream().filter(file -> file.engine().isPresent()).toList()) {
      DebeziumImport source = new DebeziumImport(connector, draft);
      source.carryOver();
      if (sources.stream().anyMatch(source::mayShareASchemaWith)) {
        draft.nameTablesBySource("two sources may have tables of one name");
      }
      sources.add(source);
    }
    return sources;
  }

  private void kafka(Connector connector) {
    String options = "(bootstrap\\.servers|security\\.protocol|(sasl|ssl)\\.[a-z0-9.]+)";
    List<String> keys = new ArrayList<>(connector.left(CLIENT + options));
    // A worker's consumers have its own settings only where they are given none.
    keys.sort(Comparator.comparing(key -> key.matches("(?i)" + options)));
    for (String key : keys) {
      String option = key.toLowerCase(Locale.ROOT).replaceFirst("^" + CLIENT, "");
      String setting = "kafka." + option.replace("bootstrap.servers", "brokers");
      String value = connector.take(key).orElseThrow();
      if (draft.get(setting).isPresent()) {
        continue;
      }
      if (option.matches(NO_SECRET)) {
        draft.set(setting, value);
      } else {
        draft.ask(setting, "Connect's " + key);
      }
    }
  }
}
