package dev.firn.debeziumtopic;

import dev.firn.buffer.format.UnreadableException;
import dev.firn.change.ArrayRow;
import dev.firn.change.Op;
import dev.firn.change.TableId;
import dev.firn.connect.ConnectValue;
import dev.firn.debeziumtopic.event.DebeziumEvent;
import dev.firn.debeziumtopic.event.EventRow;
import dev.firn.source.SourceColumn;
import dev.firn.source.SourceTable;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A table as its records so far have shown it. Part of a stored format.
 *
 * @param key none where only the whole row tells rows apart
 */
record InferredTable(TableId table, List<InferredColumn> columns, List<String> key) {

  /**
   * The table once it holds this row too; the same object if that changes nothing.
   *
   * @param kept whether the table gets the row, which it does not get a row before
   */
  InferredTable with(EventRow row, boolean kept) {
    return alreadyHolds(row, kept) ? this : widenedFor(row, kept);
  }

  /** True of nearly every row, so it builds nothing. */
  private boolean alreadyHolds(EventRow row, boolean kept) {
    int known = 0;
    for (InferredColumn column : columns) {
      ConnectValue datum = row.values().get(column.name());
      if (datum != null) {
        known++;
        if (!column.with(datum, identifiesBy(column.name())).equals(column)) {
          return false;
        }
      }
      if (kept && column.neverNull() && (datum == null || datum.value() == null)) {
        return false;
      }
    }
    return known == row.values().size();
  }

  private boolean identifiesBy(String column) {
    return key.isEmpty() || key.contains(column);
  }

  private InferredTable widenedFor(EventRow row, boolean kept) {
    Map<String, InferredColumn> next = new LinkedHashMap<>();
    columns.forEach(column -> next.put(column.name(), column));
    for (var value : row.values().entrySet()) {
      String name = value.getKey();
      // A column that comes late is NULL in the earlier rows.
      InferredColumn column =
          next.computeIfAbsent(name, added -> InferredColumn.untyped(added, columns.isEmpty()));
      next.put(name, column.with(value.getValue(), identifiesBy(name)));
    }
    if (kept) {
      next.replaceAll(
          (name, column) ->
              column.neverNull() && row.get(name).value() == null ? column.withNull() : column);
    }
    return new InferredTable(table, List.copyOf(next.values()), key);
  }

  SourceTable definition() {
    List<SourceColumn> defined =
        columns.stream()
            .map(
                column -> new SourceColumn(column.name(), column.type(), column.sourceType(), true))
            .toList();
    String advice =
        key.isEmpty()
            ? "Its records have no key, so each change needs the whole row before it, and a snapshot replaces all rows. To give it one, set table.*.key and load it afresh: rename its topic.* block and drop the table."
            : null;
    return new SourceTable(table, defined, key, key, SourceTable.RowImage.WHOLE_ROWS, advice);
  }

  /**
   * The row in the columns' types. A column that it lacks is null, and one unavailable is absent.
   *
   * @param index its {@link #columnIndex}
   */
  @Nullable Map<String, @Nullable Object> values(
      @Nullable EventRow row, ArrayRow.ColumnIndex index) {
    if (row == null) {
      return null;
    }
    ArrayRow values = index.newRow();
    for (int i = 0; i < columns.size(); i++) {
      InferredColumn column = columns.get(i);
      if (!row.unavailable().contains(column.name())) {
        values.set(i, row.get(column.name()).as(column.type()));
      }
    }
    return values;
  }

  ArrayRow.ColumnIndex columnIndex() {
    return new ArrayRow.ColumnIndex(columns.stream().map(InferredColumn::name).toList());
  }

  /** What is equal for two versions of one row. */
  List<String> identity(EventRow row) {
    return columns.stream()
        .filter(column -> identifiesBy(column.name()))
        .map(column -> String.valueOf(row.get(column.name()).as(column.type())))
        .toList();
  }

  /** Refuses a change that does not say which row it is to. */
  void requireIdentified(DebeziumEvent event, String keySetting) {
    EventRow row = event.op() == Op.DELETE ? event.before() : event.after();
    if (row == null || columns.isEmpty()) {
      throw new UnreadableException(
          "it is a delete with neither a key nor the row before. Set " + keySetting);
    }
    if (key.isEmpty()) {
      if ((event.op() == Op.UPDATE && event.before() == null)
          || event.rows().anyMatch(each -> !each.unavailable().isEmpty())) {
        throw new UnreadableException(
            "it has neither a key nor the whole row before. Set " + keySetting);
      }
      return;
    }
    for (InferredColumn column : columns) {
      if (key.contains(column.name()) && !holds(column, row.get(column.name()))) {
        throw new UnreadableException(
            "its key column " + column.name() + " is null, or of another type than before");
      }
    }
    if (event.op() == Op.DELETE && hasPaddedKey(event)) {
      throw new UnreadableException(
          "its row before is blank in the columns of %s, as when only the replica identity is sent. Give the source's table REPLICA IDENTITY FULL"
              .formatted(keySetting));
    }
  }

  /**
   * Whether the row before has padding in place of a chosen key. PostgreSQL sends only the replica
   * identity, unless that is FULL, and Debezium fills the other NOT NULL columns with blanks or
   * defaults. Where the record's key is a part of the chosen one, a blank beside it may well be
   * real, so the rest of the row must be blank too.
   */
  boolean hasPaddedKey(DebeziumEvent event) {
    EventRow before = event.before();
    if (before == null
        || !before.postgres()
        || event.key().isEmpty()
        || event.key().containsAll(key)) {
      return false;
    }
    Collection<String> telling =
        Collections.disjoint(key, event.key()) ? key : before.values().keySet();
    return telling.stream()
        .allMatch(column -> event.key().contains(column) || before.get(column).isBlank());
  }

  /**
   * Refuses a row before that can equal no row of a table without a key. PostgreSQL sends such a
   * one, with NULL in all but the replica identity, unless that is FULL.
   */
  void requireWhole(EventRow before, String keySetting) {
    for (InferredColumn column : columns) {
      if (column.neverNull() && before.get(column.name()).value() == null) {
        throw new UnreadableException(
            "it has no key, and its row before matches no row: %s is null there, as when only the replica identity is sent. Set %s and load the table afresh"
                .formatted(column.name(), keySetting));
      }
    }
  }

  /** Keys that overflow these kinds would all be NULL, and so one row. */
  private static boolean holds(InferredColumn column, ConnectValue datum) {
    Object value = datum.as(column.type());
    return value != null
        && switch (column.type().kind()) {
          case INTEGER, FLOAT, BOOLEAN -> !(value instanceof String);
          case BINARY -> datum.type().equals(column.type());
          case DECIMAL, TEXT, DATE, TIME, TIMESTAMP, INSTANT, JSON -> true;
        };
  }
}
