package dev.firn.config;

import dev.firn.change.TableId;
import dev.firn.config.TableReferences.ColumnReference;
import dev.firn.config.properties.SettingKey;
import dev.firn.config.properties.SettingValue;
import dev.firn.config.properties.SettingValues;
import dev.firn.config.properties.SettingsException;
import dev.firn.config.syntax.NamePattern;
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
  private static final List<SettingKey> KEYS = SettingKey.ofBlock("table");

  private static final Set<SettingKey> NEVER_IN_CONFLICT =
      Set.of(SettingKey.TABLE_MATCH, SettingKey.TABLE_OPTIONAL, SettingKey.TABLE_EXCLUDE_COLUMNS);

  /** One of a rule's patterns. */
  private record Match(SettingValues rule, NamePattern pattern) {
    boolean narrowerThan(Match other) {
      return other.pattern.covers(pattern) && !pattern.covers(other.pattern);
    }
  }

  private final boolean liveByDefault;
  private final List<Match> matches = new ArrayList<>();
  private final List<TableReferences> references = new ArrayList<>();

  TableRules(SettingValues values, List<String> sources) {
    liveByDefault = values.is(SettingKey.APPLY_LIVE, "true");
    String expected =
        "patterns of source.schema.table"
            + (sources.isEmpty() ? "" : "; the sources are " + String.join(", ", sources));
    for (SettingValues block : values.blocks("table")) {
      SettingValue match =
          block.require(SettingKey.TABLE_MATCH, "a pattern of source.schema.table");
      // A rule that can match nothing would, for one, silently fail to exclude a column.
      List<NamePattern> patterns =
          match.patterns(text -> NamePattern.of(text).canMatchTableOf(sources), expected);
      patterns.forEach(pattern -> matches.add(new Match(block, pattern)));
      if (block.is(SettingKey.TABLE_OPTIONAL, "false")) {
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

  private static TableReferences referencesOf(SettingValues block, List<NamePattern> patterns) {
    String rule = block.name();
    List<ColumnReference> columns = new ArrayList<>();
    for (SettingKey key :
        List.of(
            SettingKey.TABLE_EXCLUDE_COLUMNS,
            SettingKey.TABLE_INCLUDE_COLUMNS,
            SettingKey.TABLE_KEY,
            SettingKey.TABLE_CLUSTER_BY,
            SettingKey.TABLE_PRUNE_BY)) {
      for (String name : block.list(key)) {
        columns.add(
            new ColumnReference(key.in(rule), name, key == SettingKey.TABLE_EXCLUDE_COLUMNS));
      }
    }
    for (TypedColumn typed : TypedColumn.read(block)) {
      if (!typed.isWildcard()) {
        columns.add(
            new ColumnReference("table." + rule + "." + typed.setting(), typed.name(), false));
      }
    }
    String optional = "set " + SettingKey.TABLE_OPTIONAL.in(rule) + " = true";
    return new TableReferences(SettingKey.TABLE_MATCH.in(rule), patterns, columns, optional);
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
    Map<String, SettingValue> given = new HashMap<>();
    Map<String, String> names = new HashMap<>();
    for (SettingKey key : KEYS) {
      SettingValue value = mostSpecific(key, matching, table);
      if (value != null) {
        given.put(key.in(""), value);
        names.put(key.pattern().substring(RULE_KEYS.length()), value.name());
      }
    }
    // The winning settings, as those of one rule without a name.
    SettingValues chosen = new SettingValues(given, "", given::get);
    TableMode mode = chosen.get(SettingKey.TABLE_MODE).oneOf(TableMode.values());
    boolean drops = chosen.is(SettingKey.TABLE_DROPPED_COLUMNS, "drop");
    SettingValue sharing = chosen.get(SettingKey.TABLE_SHARED);
    boolean shared = chosen.is(SettingKey.TABLE_SHARED, "true");
    if (shared && mode == TableMode.LOG) {
      throw sharing.error(
          "is true for %s, but %s is log, whose view shows one change log. Choose another mode, or give each shard a view and join them in one of your own."
              .formatted(table, chosen.get(SettingKey.TABLE_MODE)));
    }
    if (shared && drops) {
      throw sharing.error(
          "is true for %s, but %s is drop, and other shards may still need a column that one has dropped. Set it to keep."
              .formatted(table, chosen.get(SettingKey.TABLE_DROPPED_COLUMNS)));
    }
    return new TableRule(
        mode,
        chosen.text(SettingKey.TABLE_NAME),
        chosen.list(SettingKey.TABLE_KEY),
        matching.stream()
            .flatMap(match -> match.rule.list(SettingKey.TABLE_EXCLUDE_COLUMNS).stream())
            .distinct()
            .toList(),
        chosen.list(SettingKey.TABLE_INCLUDE_COLUMNS),
        TypedColumn.read(chosen),
        chosen.get(SettingKey.TABLE_LETTER_CASE).oneOf(LetterCase.values()),
        chosen.is(SettingKey.TABLE_COMMENTS, "copy"),
        chosen.is(SettingKey.TABLE_ON_SCHEMA_CHANGE, "hold"),
        drops,
        shared,
        chosen.is(SettingKey.TABLE_OVERFLOW, "accept"),
        chosen.parse(SettingKey.TABLE_LIVE, ApplySettings::isTrue, liveByDefault),
        chosen.is(SettingKey.TABLE_FORMER_FILTER, "ignore"),
        chosen.parse(SettingKey.TABLE_APPLY_INTERVAL, SettingValue::positiveDuration),
        chosen.parse(SettingKey.TABLE_APPLY_GROUP, TableRules::group),
        chosen.parse(
            SettingKey.TABLE_SNAPSHOT_RECORDS, value -> value.oneOf(SnapshotRecords.values())),
        StorageSettings.read(chosen, table),
        Map.copyOf(names));
  }

  private static String group(SettingValue value) {
    return value
        .matching("[A-Za-z0-9_-]{1,30}", "up to 30 letters, digits, _ and -")
        .toLowerCase(Locale.ROOT);
  }

  private @Nullable SettingValue mostSpecific(SettingKey key, List<Match> matching, String table) {
    List<Match> setting =
        matching.stream().filter(match -> match.rule.find(key).isPresent()).toList();
    List<SettingValue> best =
        setting.stream()
            .filter(match -> setting.stream().noneMatch(other -> other.narrowerThan(match)))
            .map(match -> match.rule.get(key))
            .toList();
    for (SettingValue candidate : best) {
      if (!NEVER_IN_CONFLICT.contains(key)
          && !candidate.text().equalsIgnoreCase(best.get(0).text())) {
        throw new SettingsException(
            "%s and %s disagree about %s, and neither rule's match is more specific. Remove one, or make its match narrower."
                .formatted(best.get(0), candidate, table));
      }
    }
    return best.isEmpty() ? null : best.get(0);
  }
}
