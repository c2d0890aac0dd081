package dev.firn.capture.foreign;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toMap;

import dev.firn.buffer.format.Format;
import dev.firn.buffer.format.UnreadableException;
import dev.firn.buffer.state.CaptureState;
import dev.firn.change.Op;
import dev.firn.change.TableId;
import dev.firn.config.SettingsException;
import dev.firn.config.TableRule;
import dev.firn.config.TableRules;
import dev.firn.source.SourceEvent;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The block's tables, and the events of the batch in hand. */
final class Shapes {
  private static final String NOTE = "table/";

  private final TableRules rules;
  private final Map<TableId, TableRule> matched = new HashMap<>();
  private final Map<TableId, Shape> shapes = new TreeMap<>();

  /** As capture last heard of them. */
  private final Map<TableId, Shape> told = new HashMap<>();

  private final Set<TableId> changed = new LinkedHashSet<>();
  private final List<Event> events = new ArrayList<>();

  Shapes(TableRules rules, Map<String, String> notes) {
    this.rules = rules;
    for (String json : CaptureState.withPrefix(notes, NOTE).values()) {
      Shape shape = Format.read(json, Shape.class);
      requireSameKey(shape);
      shapes.put(shape.table(), shape);
      changed.add(shape.table());
    }
  }

  private void requireSameKey(Shape shape) {
    TableRule rule = ruleFor(shape.table());
    List<String> columns = shape.columns().stream().map(SeenColumn::name).toList();
    if (!rule.key().isEmpty()
        && !Set.copyOf(spelt(rule.key(), columns)).equals(Set.copyOf(shape.key()))) {
      throw new SettingsException(
          "%s has changed, but %s has its rows under (%s) and cannot be read again. Put the setting back; or rename topic.%s and drop its tables, to load them afresh."
              .formatted(
                  rule.settingName("key"),
                  shape.table(),
                  String.join(", ", shape.key()),
                  shape.table().source()));
    }
  }

  /**
   * Takes an event that names its table into the batch.
   *
   * @throws UnreadableException if it cannot be applied; it then leaves no trace
   */
  void add(Event event) {
    TableId table = requireNonNull(event.table());
    if (event.op() != Op.TRUNCATE) {
      Shape shape = shapeWith(event);
      if (!shape.equals(shapes.put(table, shape))) {
        changed.add(table);
      }
    }
    if (shapes.containsKey(table)) {
      events.add(event);
    }
  }

  /** The table as it would be with the event, which is not a truncation. */
  Shape shapeWith(Event event) {
    TableId table = requireNonNull(event.table());
    TableRule rule = ruleFor(table);
    Shape shape = shapes.get(table);
    if (shape == null) {
      shape = new Shape(table, List.of(), firstKey(event, rule));
    }
    boolean rekeyed =
        !shape.key().isEmpty()
            && !event.key().isEmpty()
            && !(event.key().size() == shape.key().size() && event.key().containsAll(shape.key()));
    if (rekeyed && rule.key().isEmpty()) {
      throw new UnreadableException(
          "its key is (%s), but the table's is (%s). If that is still unique, set %s to it and replay"
              .formatted(
                  String.join(", ", event.key()),
                  String.join(", ", shape.key()),
                  rule.settingName("key")));
    }
    if (event.after() != null) {
      shape = shape.with(event.after(), true);
    }
    if (event.before() != null) {
      shape = shape.with(event.before(), false);
    }
    shape.requireIdentified(event, rule.settingName("key"));
    // A table's first record has no earlier row to miss.
    if (event.before() != null && shape.key().isEmpty() && shapes.containsKey(table)) {
      shape.requireWhole(event.before(), rule.settingName("key"));
    }
    return shape;
  }

  /** Whether capture has heard of the table in an earlier batch. */
  boolean wasTold(TableId table) {
    return told.containsKey(table);
  }

  /** Whether the event's table has no key, or would have none if this is its first row. */
  boolean isKeyless(Event event) {
    TableId table = requireNonNull(event.table());
    Shape shape = shapes.get(table);
    return shape == null
        ? event.key().isEmpty() && ruleFor(table).key().isEmpty()
        : shape.key().isEmpty();
  }

  /** Whether a tombstone's key tells which row of the table it is for. */
  boolean isIdentifiedBy(TableId table, List<String> columns) {
    Shape shape = shapes.get(table);
    return shape != null && !shape.key().isEmpty() && columns.containsAll(shape.key());
  }

  private static List<String> firstKey(Event event, TableRule rule) {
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
  List<SourceEvent> take(Map<String, @Nullable String> notes) {
    List<SourceEvent> all = new ArrayList<>();
    for (TableId table : changed) {
      Shape shape = requireNonNull(shapes.get(table));
      Shape last = told.put(table, shape);
      notes.put(NOTE + table.key(), Format.JSON.valueToTree(shape).toString());
      if (last == null || !last.definition().equals(shape.definition())) {
        Map<String, String> same =
            requireNonNullElse(last, shape).columns().stream()
                .collect(toMap(SeenColumn::name, SeenColumn::name));
        all.add(new SourceEvent.Defined(shape.definition(), same, false));
      }
    }
    events.forEach(event -> all.add(typed(event)));
    changed.clear();
    events.clear();
    return all;
  }

  private SourceEvent typed(Event event) {
    Shape shape = requireNonNull(shapes.get(event.table()));
    if (event.op() == Op.TRUNCATE) {
      return new SourceEvent.Truncated(shape.table(), event.origin());
    }
    // Without a key, apply counts a read only within a snapshot of Firn's own.
    Op op = event.op() == Op.READ && shape.key().isEmpty() ? Op.CREATE : event.op();
    Map<String, @Nullable Object> before = shape.values(event.before());
    // PostgreSQL fills only the replica identity, which need not be the chosen key.
    boolean lacksKey =
        before != null
            && (shape.key().stream().anyMatch(column -> before.get(column) == null)
                || (op == Op.UPDATE && shape.hasPaddedKey(event)));
    return new SourceEvent.RowChanged(
        shape.table(), op, event.origin(), lacksKey ? null : before, shape.values(event.after()));
  }

  private TableRule ruleFor(TableId table) {
    return matched.computeIfAbsent(table, rules::ruleFor);
  }
}
