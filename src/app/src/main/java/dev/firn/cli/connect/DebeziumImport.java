package dev.firn.cli.connect;

import static dev.firn.config.syntax.NamePattern.anyMatches;

import dev.firn.config.syntax.NamePattern;
import dev.firn.source.SourceEngine;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A Debezium connector as a source. */
final class DebeziumImport {
  private static final String PASSED_ON =
      "max\\.batch\\.size|max\\.queue\\.size(\\.in\\.bytes)?|poll\\.interval\\.ms|driver\\.\\w+";

  private final ConnectConfigFile connector;
  private final SettingsDraft draft;
  private final SourceEngine engine;
  private final String source;
  private final String prefix;

  /** The patterns of its tables, and of those it leaves out. None selected stands for all. */
  private final List<String> selected = new ArrayList<>();

  private final List<String> excluded = new ArrayList<>();

  DebeziumImport(ConnectConfigFile connector, SettingsDraft draft) {
    this.connector = connector;
    this.draft = draft;
    this.engine = connector.engine().orElseThrow();
    this.prefix =
        connector.consume("topic.prefix", "database.server.name").or(connector::name).orElse("db");
    this.source = draft.block(prefix);
  }

  void carryOver() {
    new ConnectionImport(connector, draft, source, engine).carryOver();
    tables();
    ColumnRulesImport columns = new ColumnRulesImport(connector, draft, source);
    columns.tablesWithColumns().ifPresent(this::narrowTo);
    if (connector.noteHidingTransforms()) {
      excluded.add(
          draft.placeholder(
              key("exclude-tables"),
              "the tables whose values or rows the connector hides, until they have rules or steps; see below"));
    }
    list("tables", selected);
    list("exclude-tables", excluded);
    snapshot();
    columns.carryOver(this::selects);
    tuning();
    connector.noteUnconsumed(
        "slot\\..*|publication\\..*|database\\.server\\.id|plugin\\.name",
        "Firn reads the log under names of its own, so that it can run beside the connector.");
    connector.noteUnconsumed(
        ".*\\.handling\\.mode|time\\.precision\\.mode|(key|value)\\.converter.*|tombstones\\.on\\.delete",
        "Firn keeps tables with real types, which docs/types.md lists.");
    connector.noteUnconsumed(
        "(schema|database)\\.history\\..*|heartbeat\\..*|signal\\..*|topic\\.creation\\..*|include\\.schema\\.changes",
        "Firn sees to this itself.");
  }

  private String key(String last) {
    return "source." + source + "." + last;
  }

  private void tables() {
    String level = hasSchemas() ? "schema" : "database";
    List<String> schemas = patterns("tables", 0, level + ".include.list", level + ".whitelist");
    List<String> tables = patterns("tables", 1, "table.include.list", "table.whitelist");
    selected.addAll(tables.isEmpty() ? within(schemas) : List.of());
    for (String table : tables) {
      selected.addAll(schemas.isEmpty() ? List.of(table) : intersect(table, schemas));
    }
    if (selected.isEmpty() && !tables.isEmpty()) {
      selected.add(
          draft.placeholder(key("tables"), "the tables; the connector's lists share none"));
    }
    // Where an exclusion is given under its old name and its new one, both hold.
    for (String list : List.of(".exclude.list", ".blacklist")) {
      excluded.addAll(patterns("exclude-tables", 1, "table" + list));
      excluded.addAll(within(patterns("exclude-tables", 0, level + list)));
    }
  }

  private boolean selects(String table) {
    return (selected.isEmpty() || anyMatches(selected, table)) && !anyMatches(excluded, table);
  }

  /** Debezium sends no column of a table that column.include.list does not name. */
  private void narrowTo(Set<String> named) {
    List<String> kept = named.stream().filter(this::selects).toList();
    boolean unsure = kept.isEmpty() || selected.stream().anyMatch(each -> each.startsWith("{{"));
    selected.clear();
    selected.addAll(
        unsure
            ? List.of(draft.placeholder(key("tables"), "the tables that column.include.list names"))
            : kept);
    connector.note("column.include.list", "a table that it does not name is left out.");
  }

  private void list(String setting, List<String> patterns) {
    if (!patterns.isEmpty()) {
      draft.put(key(setting), String.join(", ", new LinkedHashSet<>(patterns)));
    }
  }

  /** A placeholder stands for whole patterns already. */
  private static List<String> within(List<String> schemas) {
    return schemas.stream().map(each -> each.startsWith("{{") ? each : each + ".*").toList();
  }

  /** Debezium takes a table only if both lists do. */
  private List<String> intersect(String table, List<String> schemas) {
    String[] parts = table.split("\\.", 2);
    if (parts.length < 2 || anyMatches(schemas, parts[0])) {
      return List.of(table);
    }
    boolean known = schemas.stream().noneMatch(each -> each.startsWith("{{"));
    if (known && parts[0].equals("*")) {
      return schemas.stream().map(schema -> schema + "." + parts[1]).toList();
    } else if (known && !parts[0].contains("*")) {
      return List.of();
    }
    connector.note(
        table, "add what of this lies in the connector's schemas to " + key("tables") + ".");
    return List.of(draft.placeholder(key("tables"), "the patterns that are named below"));
  }

  /** What has no exact pattern becomes a placeholder, so that Firn copies no more and no less. */
  private List<String> patterns(String setting, int dots, String... keys) {
    List<String> patterns = new ArrayList<>();
    for (String regex : RegexTranslator.split(connector.consume(keys).orElse(""))) {
      Optional<List<String>> exact = RegexTranslator.patterns(regex, dots);
      if (exact.isEmpty()) {
        connector.note(keys[0], RegexTranslator.advice(regex) + ".");
        patterns.add(draft.placeholder(key(setting), "the patterns that are named below"));
      }
      for (String pattern : exact.orElse(List.of())) {
        // Every table's name has a dot, which then lies under a star.
        patterns.addAll(dots == 0 || pattern.contains(".") ? List.of(pattern) : dotted(pattern));
      }
    }
    return patterns;
  }

  private static List<String> dotted(String pattern) {
    List<String> all =
        IntStream.range(0, pattern.length())
            .filter(at -> pattern.charAt(at) == '*')
            .mapToObj(at -> pattern.substring(0, at) + "*." + pattern.substring(at))
            .toList();
    return all.isEmpty() ? List.of(pattern + ".") : all;
  }

  /** The options that Firn has too, under their own name or another. */
  private void tuning() {
    // Firn needs a server id of its own, and chooses by itself whether its slot fails over.
    String ofEngine =
        engine.debeziumOptions().stream()
            .filter(option -> !option.matches("database\\.server\\.id|slot\\..*"))
            .map(Pattern::quote)
            .collect(Collectors.joining("|"));
    for (String option : connector.unconsumed(PASSED_ON + "|" + ofEngine)) {
      String value = connector.consume(option).orElseThrow();
      if (option.matches("(?i).*(password|secret|token).*")) {
        draft.setFromEnvironment(key("debezium." + option), "the connector's " + option);
      } else {
        draft.set(key("debezium." + option), value);
      }
    }
    number("snapshot.max.threads")
        .ifPresent(readers -> draft.put(key("snapshot-readers"), "" + Math.min(8, readers)));
    number("topic.creation.default.partitions")
        .ifPresent(count -> draft.put("kafka.topic.partitions", "" + count));
    number("topic.creation.default.replication.factor")
        .ifPresent(count -> draft.put("kafka.topic.replication", "" + count));
    number("topic.creation.default.retention.ms")
        .ifPresent(millis -> draft.put("kafka.topic.retention", millis + "ms"));
    if (connector.peek("skipped.operations").matches("(?i)(.*,)? *d *(,.*)?")) {
      connector.consume("skipped.operations");
      String rule = "table." + draft.block(source + "-deleted");
      draft.put(rule + ".match", source + ".*");
      draft.put(rule + ".mode", "soft-delete");
      connector.note(
          "skipped.operations", "Firn skips none, but keeps deleted rows and marks them.");
    }
  }

  /** Any other value, such as the -1 that leaves it to the broker, is Firn's default. */
  private Optional<Long> number(String option) {
    return connector
        .consume(option)
        .filter(text -> text.matches("[1-9]\\d{0,14}"))
        .map(Long::valueOf);
  }

  private void snapshot() {
    String mode = connector.consume("snapshot.mode").orElse("initial").toLowerCase(Locale.ROOT);
    switch (mode) {
      case "initial" -> {}
      case "never", "no_data", "schema_only" -> draft.set(key("snapshot"), "never");
      case "when_needed" -> draft.set(key("on-gap"), "snapshot");
      default ->
          connector.note("snapshot.mode", "Firn copies the rows once, and then follows the log.");
    }
  }

  /** Whether it may copy a table of this name. A null table stands for any. */
  boolean mayCopy(String schema, @Nullable String table) {
    if (selected.isEmpty()) {
      // Which schemas there are is not known, but for the one that a database starts with.
      return engine.defaultSchema().filter(schema::equalsIgnoreCase).isPresent();
    }
    return table == null
        ? schemas().anyMatch(pattern -> NamePattern.of(pattern).matches(schema))
        : anyMatches(selected, schema + "." + table);
  }

  /** Whether Debezium's topic of this name is that of the table. */
  boolean publishes(String topic, String schema, String table) {
    return topic.equalsIgnoreCase(prefix + "." + schema + "." + table);
  }

  boolean mayShareASchemaWith(DebeziumImport other) {
    return schemas().anyMatch(schema -> other.mayCopy(schema, null))
        || other.schemas().anyMatch(schema -> mayCopy(schema, null))
        || (!hasSchemas()
            && !other.hasSchemas()
            && (selected.isEmpty() || other.selected.isEmpty()));
  }

  private boolean hasSchemas() {
    return engine.defaultSchema().isPresent();
  }

  private Stream<String> schemas() {
    return selected.isEmpty()
        ? engine.defaultSchema().stream()
        : selected.stream().map(DebeziumImport::schemaOf);
  }

  private static String schemaOf(String pattern) {
    return pattern.replaceFirst("\\..*", "");
  }
}
