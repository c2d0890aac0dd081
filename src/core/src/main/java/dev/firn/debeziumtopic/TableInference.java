package dev.firn.debeziumtopic;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toMap;

import dev.firn.buffer.format.RecordFormat;
import dev.firn.buffer.format.UnreadableException;
import dev.firn.buffer.state.CaptureState;
import dev.firn.change.ArrayRow;
import dev.firn.change.Op;
import dev.firn.change.TableId;
import dev.firn.config.TableRule;
import dev.firn.config.TableRules;
import dev.firn.config.properties.SettingsException;
import dev.firn.debeziumtopic.event.DebeziumEvent;
import dev.firn.source.SourceEvent;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The block's tables, and the events of the batch in hand. */
final class TableInference {
  private static final String STATE_PREFIX = "table/";

  private final TableRules rules;
  private final Map<TableId, TableRule> matched = new HashMap<>();
  private final Map<TableId, InferredTable> tables = new HashMap<>();

  /** As capture last heard of them. */
  private final Map<TableId, InferredTable> defined = new HashMap<>();

  private final Map<TableId, ArrayRow.ColumnIndex> columnIndexes = new HashMap<>();
  private final Set<TableId> changed = new LinkedHashSet<>();
  private final List<DebeziumEvent> events = new ArrayList<>();

  TableInference(TableRules rules, Map<String, String> state) {
    this.rules = rules;
    for (String json : CaptureState.withPrefix(state, STATE_PREFIX).values()) {
      InferredTable inferred = RecordFormat.read(json, InferredTable.class);
      requireSameKey(inferred);
      tables.put(inferred.table(), inferred);
      changed.add(inferred.table());
    }
  }

  private void requireSameKey(InferredTable inferred) {
    TableRule rule = ruleFor(inferred.table());
    List<String> columns = inferred.columns().stream().map(InferredColumn::name).toList();
    if (!rule.key().isEmpty()
        && !Set.copyOf(spelt(rule.key(), columns)).equals(Set.copyOf(inferred.key()))) {
      throw new SettingsException(
          "%s has changed, but %s has its rows under (%s) and cannot be resynced. Put the setting back; or rename topic.%s and drop its tables, to load them afresh."
              .formatted(
                  rule.settingName("key"),
                  inferred.table(),
                  String.join(", ", inferred.key()),
                  inferred.table().source()));
    }
  }

  /**
   * Takes an event that names its table into the batch.
   *
   * @throws UnreadableException if it cannot be applied; it then leaves no trace
   */
  void add(DebeziumEvent event) {
    TableId table = requireNonNull(event.table());
    if (event.op() != Op.TRUNCATE) {
      InferredTable inferred = tableWith(event);
      if (!inferred.equals(tables.put(table, inferred))) {
        changed.add(table);
      }
    }
    if (tables.containsKey(table)) {
      events.add(event);
    }
  }

  /** The table as it would be with the event, which is not a truncation. */
  InferredTable tableWith(DebeziumEvent event) {
    TableId table = requireNonNull(event.table());
    TableRule rule = ruleFor(table);
    InferredTable inferred = tables.get(table);
    if (inferred == null) {
      inferred = new InferredTable(table, List.of(), firstKey(event, rule));
    }
    boolean rekeyed =
        !inferred.key().isEmpty()
            && !event.key().isEmpty()
            && !(event.key().size() == inferred.key().size()
                && event.key().containsAll(inferred.key()));
    if (rekeyed && rule.key().isEmpty()) {
      throw new UnreadableException(
          "its key is (%s), but the table's is (%s). If that is still unique, set %s to it and replay"
              .formatted(
                  String.join(", ", event.key()),
                  String.join(", ", inferred.key()),
                  rule.settingName("key")));
    }
    if (event.after() != null) {
      inferred = inferred.with(event.after(), true);
    }
    if (event.before() != null) {
      inferred = inferred.with(event.before(), false);
    }
    inferred.requireIdentified(event, rule.settingName("key"));
    // A table's first record has no earlier row to miss.
    if (event.before() != null && inferred.key().isEmpty() && tables.containsKey(table)) {
      inferred.requireWhole(event.before(), rule.settingName("key"));
    }
    return inferred;
  }

  /** Whether capture has heard of the table in an earlier batch. */
  boolean wasDefined(TableId table) {
    return defined.containsKey(table);
  }

  /** Whether the event's table has no key, or would have none if this is its first row. */
  boolean isKeyless(DebeziumEvent event) {
    TableId table = requireNonNull(event.table());
    InferredTable inferred = tables.get(table);
    return inferred == null
        ? event.key().isEmpty() && ruleFor(table).key().isEmpty()
        : inferred.key().isEmpty();
  }

  /** Whether a tombstone's key tells which row of the table it is for. */
  boolean isIdentifiedBy(TableId table, List<String> columns) {
    InferredTable inferred = tables.get(table);
    return inferred != null && !inferred.key().isEmpty() && columns.containsAll(inferred.key());
  }

  private static List<String> firstKey(DebeziumEvent event, TableRule rule) {
    List<String> columns =
        event.rows().flatMap(row -> row.values().keySet().stream()).distinct().toList();
    List<String> key = rule.key().isEmpty() ? event.key() : spelt(rule.key(), columns);
    if (columns.containsAll(key)) {
      return key;
    }
    if (event.after() == null) {
      throw new UnreadableException(
          "it is a delete without the columns of " + rule.settingName("key"));
    }
    throw new SettingsException(
        "%s names a column that %s lacks. Its columns are %s."
            .formatted(rule.settingName("key"), event.table(), String.join(", ", columns)));
  }

  private static List<String> spelt(List<String> names, List<String> columns) {
    return names.stream()
        .map(
            name ->
                columns.contains(name)
                    ? name
                    : columns.stream().filter(name::equalsIgnoreCase).findFirst().orElse(name))
        .distinct()
        .toList();
  }

  /**
   * Ends the batch. Each table is defined ahead of its rows, with the columns that hold them all.
   */
  List<SourceEvent> take(Map<String, @Nullable String> state) {
    List<SourceEvent> all = new ArrayList<>();
    for (TableId table : changed) {
      InferredTable inferred = requireNonNull(tables.get(table));
      InferredTable last = defined.put(table, inferred);
      columnIndexes.put(table, inferred.columnIndex());
      state.put(STATE_PREFIX + table.key(), RecordFormat.JSON.valueToTree(inferred).toString());
      if (last == null || !last.definition().equals(inferred.definition())) {
        Map<String, String> same =
            requireNonNullElse(last, inferred).columns().stream()
                .collect(toMap(InferredColumn::name, InferredColumn::name));
        all.add(new SourceEvent.TableDefined(inferred.definition(), same, null));
      }
    }
    events.forEach(event -> all.add(typed(event)));
    changed.clear();
    events.clear();
    return all;
  }

  private SourceEvent typed(DebeziumEvent event) {
    InferredTable inferred = requireNonNull(tables.get(event.table()));
    if (event.op() == Op.TRUNCATE) {
      return new SourceEvent.Truncated(inferred.table(), event.origin());
    }
    // Without a key, apply counts a read only within a snapshot of Firn's own.
    Op op = event.op() == Op.READ && inferred.key().isEmpty() ? Op.CREATE : event.op();
    ArrayRow.ColumnIndex index = requireNonNull(columnIndexes.get(inferred.table()));
    Map<String, @Nullable Object> before = inferred.values(event.before(), index);
    // PostgreSQL fills only the replica identity, which need not be the chosen key.
    boolean lacksKey =
        before != null
            && (inferred.key().stream().anyMatch(column -> before.get(column) == null)
                || (op == Op.UPDATE && inferred.hasPaddedKey(event)));
    return new SourceEvent.RowChanged(
        inferred.table(),
        op,
        event.origin(),
        lacksKey ? null : before,
        inferred.values(event.after(), index));
  }

  private TableRule ruleFor(TableId table) {
    return matched.computeIfAbsent(table, rules::ruleFor);
  }
}
