package dev.firn.cli.connect;

import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/**
 * A Debezium connector's column lists, masks and keys as table rules. No value that the connector
 * hides is copied: what has no exact rule becomes a placeholder, without which Firn does not start.
 */
final class ColumnRulesImport {
  private static final String ALL_TABLES = "*";

  private final ConnectConfigFile connector;
  private final SettingsDraft draft;
  private final String source;
  private final Map<String, Set<String>> excluded = new LinkedHashMap<>();
  private final Map<String, Set<String>> included = new LinkedHashMap<>();
  private final Map<String, String> rules = new HashMap<>();

  /** Tables that come from an expression with alternatives, not all of which need exist. */
  private final Set<String> guessed = new HashSet<>();

  ColumnRulesImport(ConnectConfigFile connector, SettingsDraft draft, String source) {
    this.connector = connector;
    this.draft = draft;
    this.source = source;
    for (String list : List.of("column.exclude.list", "column.blacklist")) {
      read(excluded, "exclude-columns", list, connector.consume(list));
    }
    for (String mask : connector.unconsumed("(?s)column\\.(mask|truncate)\\..*")) {
      // The setting's own name may hold a salt.
      String shown = mask.replaceFirst("(?is)\\.with\\.salt.*", "");
      read(excluded, "exclude-columns", shown, connector.consume(mask));
      connector.note(
          shown, "these columns are left out. A step in the route can mask them instead.");
    }
    read(
        included,
        "include-columns",
        "column.include.list",
        connector.consume("column.include.list", "column.whitelist"));
  }

  /** The only tables of which the connector sends columns, if it names them all. */
  Optional<Set<String>> tablesWithColumns() {
    return Optional.of(included.keySet())
        .filter(tables -> !tables.isEmpty() && !tables.contains(ALL_TABLES));
  }

  /**
   * @param selected whether the source copies a table. A rule for any other could never match
   */
  void carryOver(Predicate<String> selected) {
    excluded.forEach(
        (table, names) -> draft.put(rule(table, "exclude-columns"), String.join(", ", names)));
    included.forEach(
        (table, names) -> draft.put(rule(table, "include-columns"), String.join(", ", names)));
    keys();
    for (String table : List.copyOf(rules.keySet())) {
      if (!table.equals(ALL_TABLES) && (guessed.contains(table) || !selected.test(table))) {
        draft.put(rule(table, "optional"), "true");
      }
    }
  }

  private void read(
      Map<String, Set<String>> byTable, String setting, String given, Optional<String> list) {
    for (String regex : RegexTranslator.split(list.orElse(""))) {
      List<String> names = names(regex, 2).orElse(List.of());
      for (String name : names) {
        int dot = name.lastIndexOf('.');
        String table = table(name.substring(0, dot), regex);
        byTable.computeIfAbsent(table, first -> new LinkedHashSet<>()).add(name.substring(dot + 1));
      }
      if (names.isEmpty()) {
        connector.note(
            given, regex + " is more than names. Give each table that it reaches a rule.");
        byTable
            .computeIfAbsent(ALL_TABLES, first -> new LinkedHashSet<>())
            .add(
                draft.placeholder(
                    "source." + source + "." + setting, "the columns that are named below"));
      }
    }
  }

  private void keys() {
    for (String entry : connector.consume("message.key.columns").orElse("").split(";", -1)) {
      String[] parts = entry.strip().split(":", 2);
      Optional<List<String>> tables = names(parts[0], 1);
      if (parts.length == 2 && tables.isPresent() && parts[1].matches("[\\p{L}\\w, ]+")) {
        for (String name : tables.get()) {
          draft.set(rule(table(name, parts[0]), "key"), parts[1].strip());
        }
      } else if (!entry.isBlank()) {
        connector.note("message.key.columns", entry + " is more than names. Set table.*.key.");
      }
    }
  }

  /** Debezium's expressions ignore letter case. */
  private String table(String name, String regex) {
    String table = name.toLowerCase(Locale.ROOT);
    if (regex.contains("|")) {
      guessed.add(table);
    }
    return table;
  }

  /** The whole names that an expression stands for, if it has no wildcard. */
  private static Optional<List<String>> names(String regex, int dots) {
    String whole = "[^.*]+(\\.[^.*]+){" + dots + "}";
    return RegexTranslator.patterns(regex, dots)
        .filter(all -> all.stream().allMatch(name -> name.matches(whole)));
  }

  private String rule(String table, String setting) {
    String rule =
        rules.computeIfAbsent(
            table,
            name ->
                draft.block(
                    name.equals(ALL_TABLES) ? source + "-all" : name.replaceFirst(".*\\.", "")));
    draft.put("table." + rule + ".match", source + "." + table);
    return "table." + rule + "." + setting;
  }
}
