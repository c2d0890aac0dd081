package dev.firn.config;

import dev.firn.change.TableId;
import dev.firn.config.TableReferences.ColumnReference;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The {@code table.*} blocks. One pattern is more specific than another if it matches only a part
 * of what the other matches; patterns that are equal, or merely overlap, tie.
 */
public final class TableRules {
  private static final String RULE_KEYS = "table.*.";
  private static final List<Key> KEYS = Key.ofBlock("table");

  private static final Set<Key> NEVER_IN_CONFLICT =
      Set.of(Key.TABLE_MATCH, Key.TABLE_OPTIONAL, Key.TABLE_EXCLUDE_COLUMNS);

  /** One of a rule's patterns. */
  private record Match(Values rule, NamePattern pattern) {
    boolean narrowerThan(Match other) {
      return other.pattern.covers(pattern) && !pattern.covers(other.pattern);
    }
  }

  private final List<Match> matches = new ArrayList<>();
  private final List<TableReferences> references = new ArrayList<>();

  TableRules(Values values, List<String> sources) {
    String expected =
        "patterns of source.schema.table"
            + (sources.isEmpty() ? "" : "; the sources are " + String.join(", ", sources));
    for (Values block : values.blocks("table")) {
      Value match = block.require(Key.TABLE_MATCH, "a pattern of source.schema.table");
      // A rule that can match nothing would, for one, silently fail to exclude a column.
      List<NamePattern> patterns =
          match.patterns(text -> NamePattern.of(text).canMatchTableOf(sources), expected);
      patterns.forEach(pattern -> matches.add(new Match(block, pattern)));
      if (block.is(Key.TABLE_OPTIONAL, "false")) {
        references.add(referencesOf(block, patterns));
      }
    }
    for (Match match : matches) {
      merge(List.of(match), match.pattern.toString()); // Checks values that others override, too.
      boolean oneTable = !match.pattern.toString().contains("*");
      merge(
          matches.stream()
              .filter(other -> other.pattern.covers(match.pattern))
              .filter(other -> oneTable || match.pattern.covers(other.pattern))
              .toList(),
          match.pattern.toString());
    }
  }

  /** What the rules name, but for those that are marked as optional. */
  public List<TableReferences> references() {
    return List.copyOf(references);
  }

  private static TableReferences referencesOf(Values block, List<NamePattern> patterns) {
    String rule = block.name();
    List<ColumnReference> columns = new ArrayList<>();
    for (Key key : List.of(Key.TABLE_EXCLUDE_COLUMNS, Key.TABLE_INCLUDE_COLUMNS, Key.TABLE_KEY)) {
      for (String name : block.list(key)) {
        columns.add(new ColumnReference(key.in(rule), name, key == Key.TABLE_EXCLUDE_COLUMNS));
      }
    }
    String optional = "set " + Key.TABLE_OPTIONAL.in(rule) + " = true";
    return new TableReferences(Key.TABLE_MATCH.in(rule), patterns, columns, optional);
  }

  /**
   * The settings for a table, each from the most specific rule that has it. Exclusions add up.
   *
   * @throws SettingsException if rules that tie disagree
   */
  public TableRule ruleFor(TableId table) {
    String name = table.toString();
    return merge(matches.stream().filter(match -> match.pattern.matches(name)).toList(), name);
  }

  private TableRule merge(List<Match> matching, String table) {
    Map<String, Value> given = new HashMap<>();
    Map<String, String> names = new HashMap<>();
    for (Key key : KEYS) {
      Value value = mostSpecific(key, matching, table);
      if (value != null) {
        given.put(key.in(""), value);
        names.put(key.pattern().substring(RULE_KEYS.length()), value.name());
      }
    }
    // The winning settings, as those of one rule without a name.
    Values chosen = new Values(given, "");
    Mode mode = chosen.get(Key.TABLE_MODE).oneOf(Mode.values());
    boolean drops = chosen.is(Key.TABLE_DROPPED_COLUMNS, "drop");
    Value sharing = chosen.get(Key.TABLE_SHARED);
    boolean shared = chosen.is(Key.TABLE_SHARED, "true");
    if (shared && mode == Mode.LOG) {
      throw sharing.error(
          "is true for %s, but %s is log, whose view shows one change log. Choose another mode, or give each shard a view and join them in one of your own."
              .formatted(table, chosen.get(Key.TABLE_MODE)));
    }
    if (shared && drops) {
      throw sharing.error(
          "is true for %s, but %s is drop, and other shards may still need a column that one has dropped. Set it to keep."
              .formatted(table, chosen.get(Key.TABLE_DROPPED_COLUMNS)));
    }
    return new TableRule(
        mode,
        chosen.text(Key.TABLE_NAME),
        chosen.list(Key.TABLE_KEY),
        matching.stream()
            .flatMap(match -> match.rule.list(Key.TABLE_EXCLUDE_COLUMNS).stream())
            .distinct()
            .toList(),
        chosen.list(Key.TABLE_INCLUDE_COLUMNS),
        chosen.is(Key.TABLE_LETTER_CASE, "source"),
        chosen.is(Key.TABLE_ON_SCHEMA_CHANGE, "hold"),
        drops,
        shared,
        chosen.is(Key.TABLE_OVERFLOW, "accept"),
        chosen.find(Key.TABLE_APPLY_INTERVAL).map(Value::positiveDuration).orElse(null),
        chosen.find(Key.TABLE_APPLY_GROUP).map(TableRules::group).orElse(null),
        Map.copyOf(names));
  }

  private static String group(Value value) {
    return value
        .matching("[A-Za-z0-9_-]{1,30}", "up to 30 letters, digits, _ and -")
        .toLowerCase(Locale.ROOT);
  }

  private @Nullable Value mostSpecific(Key key, List<Match> matching, String table) {
    List<Match> setting =
        matching.stream().filter(match -> match.rule.find(key).isPresent()).toList();
    List<Value> best =
        setting.stream()
            .filter(match -> setting.stream().noneMatch(other -> other.narrowerThan(match)))
            .map(match -> match.rule.get(key))
            .toList();
    for (Value rival : best) {
      if (!NEVER_IN_CONFLICT.contains(key) && !rival.text().equalsIgnoreCase(best.get(0).text())) {
        throw new SettingsException(
            "%s and %s disagree about %s, and neither rule's match is more specific. Remove one, or make its match narrower."
                .formatted(best.get(0), rival, table));
      }
    }
    return best.isEmpty() ? null : best.get(0);
  }
}
