package dev.firn.cli.connect;

import static org.apache.commons.lang3.StringUtils.substringAfterLast;
import static org.apache.commons.lang3.StringUtils.substringBeforeLast;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.apache.commons.lang3.StringUtils;

/**
 * A Debezium connector's column lists, masks and keys as table rules and actions. No value that the
 * connector hides is copied: what has no exact rule becomes a placeholder, without which Firn does
 * not start.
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
    masks(selected);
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

  /** Masks come first, since one hides more than a hash of the same column. */
  private void masks(Predicate<String> selected) {
    Map<String, List<Map<String, Object>>> actions = new LinkedHashMap<>();
    Set<String> hidden = new HashSet<>();
    Map<String, String> byAction = new LinkedHashMap<>();
    for (String kind : List.of("mask\\.with\\.\\d{1,3}\\.chars", "mask\\.hash\\..*")) {
      connector
          .unconsumed("(?s)column\\." + kind)
          .forEach(mask -> byAction.put(mask, connector.consume(mask).orElseThrow()));
    }
    for (String other : connector.unconsumed("(?s)column\\.(mask|truncate)\\..*")) {
      exclude(other, connector.consume(other).orElseThrow());
    }
    byAction.forEach(
        (mask, list) -> {
          for (String regex : RegexTranslator.split(list)) {
            List<String> names = names(regex, 2).orElse(List.of());
            List<String> tables =
                names.stream()
                    .map(name -> substringBeforeLast(name, ".").toLowerCase(Locale.ROOT))
                    .distinct()
                    .toList();
            // A route must match a table, whereas a rule may be optional.
            if (tables.size() != 1 || !selected.test(tables.get(0))) {
              exclude(mask, regex);
              continue;
            }
            String table = tables.get(0);
            List<String> columns =
                names.stream()
                    .filter(name -> hidden.add(name.toLowerCase(Locale.ROOT)))
                    .map(name -> substringAfterLast(name, "."))
                    .filter(column -> isCopied(table, column))
                    .toList();
            if (!columns.isEmpty()) {
              actions.computeIfAbsent(table, first -> new ArrayList<>()).add(action(mask, columns));
            }
          }
        });
    actions.forEach((table, calls) -> draft.route(source + "." + table, calls));
  }

  private void exclude(String mask, String list) {
    read(excluded, "exclude-columns", withoutSalt(mask), Optional.of(list));
    connector.note(
        withoutSalt(mask), list + " is left out. A step in a route can mask it instead.");
  }

  private boolean isCopied(String table, String column) {
    return excluded.getOrDefault(table, Set.of()).stream().noneMatch(column::equalsIgnoreCase)
        && included.getOrDefault(table, Set.of(column)).stream().anyMatch(column::equalsIgnoreCase);
  }

  private Map<String, Object> action(String mask, List<String> columns) {
    Map<String, Object> parameters = new TreeMap<>(Map.of("columns", String.join(", ", columns)));
    boolean hashes = mask.matches("(?is)column\\.mask\\.hash.*");
    if (hashes) {
      String secret = "the key of the hashes; make one with: openssl rand -hex 32";
      parameters.put("secret", draft.placeholder("source." + source + ".hash-secret", secret));
      connector.note(
          withoutSalt(mask), "Firn's hashes differ from Debezium's, and so do not join with them.");
    } else {
      parameters.put(
          "with", "*".repeat(Math.max(1, Integer.parseInt(StringUtils.getDigits(mask)))));
    }
    return new TreeMap<>(
        Map.of("name", hashes ? "firn-hash-action" : "firn-mask-action", "parameters", parameters));
  }

  /** The name of a hash's setting holds its salt. */
  private static String withoutSalt(String mask) {
    return mask.replaceFirst("(?is)\\.with\\.salt.*", "");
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
