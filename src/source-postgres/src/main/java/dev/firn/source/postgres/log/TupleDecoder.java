package dev.firn.source.postgres.log;

import dev.firn.change.ArrayRow;
import dev.firn.change.BulkChange;
import dev.firn.change.ChangeOrigin;
import dev.firn.change.Op;
import dev.firn.source.SourceEvent;
import dev.firn.source.SourceTable;
import dev.firn.source.postgres.catalog.PostgresTable;
import dev.firn.source.postgres.log.PgOutputDecoder.Tuple;
import dev.firn.source.postgres.value.PgType;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Makes a table's events of the log's changes to it or to one child, while that has one definition.
 */
final class TupleDecoder {

  private final PostgresTable table;
  private final Long relation;
  private final List<PostgresTable.Column> columns;

  /** For each column, its place in the log's rows; -1 for a generated one that the log omits. */
  private final int[] places;

  private final ArrayRow.ColumnIndex columnIndex;
  private final boolean wholeRows;
  private final boolean hasTableOid;
  private final boolean onlyInserts;
  private final TupleValueDecoder[] values;

  /** For each column, whether the old rows that the log has include it. */
  private final boolean[] inOldRows;

  private final GeneratedColumnEvaluator.@Nullable TableRows incomplete;

  private final BiConsumer<PostgresTable.Column, String> loggedLabels;

  /**
   * @param loggedLabels told of each enum value
   */
  TupleDecoder(
      PostgresTable table,
      RelationMessage relation,
      GeneratedColumnEvaluator generated,
      BiConsumer<PostgresTable.Column, String> loggedLabels) {
    this.loggedLabels = loggedLabels;
    this.table = table;
    this.relation = relation.oid();
    this.columns = table.columns();
    List<String> logged = relation.columnNames();
    this.places =
        columns.stream().map(PostgresTable.Column::name).mapToInt(logged::indexOf).toArray();
    this.incomplete =
        IntStream.of(places).anyMatch(place -> place < 0) ? generated.new TableRows(table) : null;
    this.columnIndex =
        new ArrayRow.ColumnIndex(
            table.copiedColumns().stream().map(PostgresTable.Column::name).toList());
    this.wholeRows = table.feed() == SourceTable.RowImage.WHOLE_ROWS;
    this.hasTableOid = table.hasTableOid();
    this.onlyInserts = table.logsOnlyInserts();
    this.values = new TupleValueDecoder[columns.size()];
    this.inOldRows = new boolean[columns.size()];
    for (int i = 0; i < values.length; i++) {
      values[i] = new TupleValueDecoder(columns.get(i).type(), relation.encoding());
      inOldRows[i] = wholeRows || table.copiedKey().contains(columns.get(i).name());
    }
  }

  /**
   * Null where another relation's change says it all.
   *
   * @param truncated the relations of the log's last truncation
   */
  @Nullable SourceEvent decode(
      PgOutputDecoder.Change change, ChangeOrigin origin, Set<Long> truncated) {
    Op op = change.op();
    if (op == null) {
      return truncation(origin, truncated);
    }
    if (onlyInserts && op != Op.CREATE) {
      // It is in the other publication too. The server's count of these has it read again.
      return null;
    }
    Tuple old = change.oldTuple();
    Tuple now = change.newTuple();
    ArrayRow before = old == null ? null : oldRow(old);
    return new SourceEvent.RowChanged(
        table.id(), op, origin, before, now == null ? null : newRow(now, old, before));
  }

  private @Nullable SourceEvent truncation(ChangeOrigin origin, Set<Long> truncated) {
    if (table.hasChildren() && !truncated.containsAll(table.storage().leaves().keySet())) {
      String cause = "only some of its children were truncated";
      return hasTableOid
          ? new SourceEvent.BulkChanged(
              table.id(), origin, BulkChange.remove(PostgresTable.rowsOf(relation)), cause)
          : new SourceEvent.SnapshotNeeded(table.id(), cause);
    }
    return relation == table.oid() ? new SourceEvent.Truncated(table.id(), origin) : null;
  }

  /** Where only the key is logged, the other columns come as NULL, which they need not be. */
  private ArrayRow oldRow(Tuple tuple) {
    ArrayRow row = columnIndex.newRow(tuple.message());
    for (int i = 0; i < places.length; i++) {
      if (inOldRows[i] && has(tuple, i) && (wholeRows || !tuple.isNull(places[i]))) {
        set(row, i, tuple);
      }
    }
    if (hasTableOid) {
      row.set(places.length, relation);
    }
    return row;
  }

  private ArrayRow newRow(Tuple tuple, @Nullable Tuple old, @Nullable ArrayRow before) {
    ArrayRow row = columnIndex.newRow(tuple.message());
    for (int i = 0; i < places.length; i++) {
      if (has(tuple, i)) {
        set(row, i, tuple);
      } else if (old != null && before != null && before.has(i)) {
        set(row, i, old);
      }
    }
    if (hasTableOid) {
      row.set(places.length, relation);
    }
    if (incomplete != null) {
      Map<Integer, byte @Nullable []> logged = new HashMap<>();
      if (wholeRows && old != null) {
        addTexts(old, logged);
      }
      addTexts(tuple, logged);
      incomplete.accept(row, logged);
    }
    return row;
  }

  private void addTexts(Tuple tuple, Map<Integer, byte @Nullable []> byNumber) {
    for (int i = 0; i < places.length; i++) {
      if (has(tuple, i)) {
        byNumber.put(columns.get(i).number(), tuple.bytes(places[i]));
      }
    }
  }

  private boolean has(Tuple tuple, int column) {
    return places[column] >= 0 && !tuple.isUnchanged(places[column]);
  }

  private void set(ArrayRow row, int column, Tuple tuple) {
    if (tuple.isNull(places[column])) {
      row.set(column, null);
      return;
    }
    int start = tuple.starts()[places[column]];
    if (values[column].isLazy()) {
      row.setLazily(column, values[column], start);
    } else {
      Object value = values[column].decode(tuple.message(), start);
      if (isLabel(columns.get(column).type(), value)) {
        loggedLabels.accept(columns.get(column), value.toString());
      }
      row.set(column, value);
    }
  }

  /** Release 0.1.0 did not store which is an enum. A range over one has brackets around labels. */
  private static boolean isLabel(PgType type, Object value) {
    return type.isEnum()
        || (!type.labels().isEmpty() && !value.toString().matches("(?s)[\\[({].*[\\])}]|empty"));
  }
}
