package dev.firn.source.postgres.log;

import dev.firn.change.ArrayRow;
import dev.firn.change.ChangeOrigin;
import dev.firn.change.Op;
import dev.firn.source.SourceEvent;
import dev.firn.source.SourceTable;
import dev.firn.source.postgres.catalog.PostgresTable;
import dev.firn.source.postgres.log.PgOutputDecoder.Tuple;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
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
  private final List<String> key;
  private final boolean wholeRows;
  private final boolean hasTableOid;
  private final TupleText texts;
  private final GeneratedColumnEvaluator.@Nullable TableRows incomplete;

  private final List<Set<String>> labels;
  private final Consumer<String> newLabels;

  /**
   * @param newLabels told of each enum value that the table's definition does not have
   */
  TupleDecoder(
      PostgresTable table,
      RelationMessage relation,
      GeneratedColumnEvaluator generated,
      Consumer<String> newLabels) {
    this.newLabels = newLabels;
    this.table = table;
    this.relation = relation.oid();
    this.texts = new TupleText(relation.encoding());
    this.columns = table.columns();
    List<String> logged = relation.columnNames();
    this.places =
        columns.stream().map(PostgresTable.Column::name).mapToInt(logged::indexOf).toArray();
    this.incomplete =
        IntStream.of(places).anyMatch(place -> place < 0) ? generated.new TableRows(table) : null;
    this.columnIndex =
        new ArrayRow.ColumnIndex(
            table.copiedColumns().stream().map(PostgresTable.Column::name).toList());
    this.labels = columns.stream().map(column -> column.type().scalarLabels()).toList();
    this.key = table.copiedKey();
    this.wholeRows = table.feed() == SourceTable.RowImage.WHOLE_ROWS;
    this.hasTableOid = table.hasTableOid();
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
    Tuple old = change.oldTuple();
    Map<String, @Nullable Object> before = old == null ? null : oldRow(old);
    return new SourceEvent.RowChanged(
        table.id(),
        op,
        origin,
        before,
        op == Op.DELETE ? null : newRow(change.newTuple(), old, before));
  }

  private @Nullable SourceEvent truncation(ChangeOrigin origin, Set<Long> truncated) {
    if (table.hasChildren() && !truncated.containsAll(table.storage().leaves().keySet())) {
      return new SourceEvent.SnapshotNeeded(table.id(), "only some of its children were truncated");
    }
    return relation == table.oid() ? new SourceEvent.Truncated(table.id(), origin) : null;
  }

  /** Where only the key is logged, the other columns come as NULL, which they need not be. */
  private Map<String, @Nullable Object> oldRow(Tuple tuple) {
    Map<String, @Nullable Object> row = row(tuple, null);
    if (!wholeRows) {
      row.entrySet().removeIf(cell -> cell.getValue() == null || !key.contains(cell.getKey()));
    }
    return row;
  }

  private Map<String, @Nullable Object> newRow(
      Tuple tuple, @Nullable Tuple old, @Nullable Map<String, @Nullable Object> before) {
    Map<String, @Nullable Object> row = row(tuple, before);
    if (incomplete != null) {
      Map<Integer, @Nullable String> logged = new HashMap<>();
      if (wholeRows && old != null) {
        addTexts(old, logged);
      }
      addTexts(tuple, logged);
      incomplete.accept(row, logged);
    }
    return row;
  }

  private void addTexts(Tuple tuple, Map<Integer, @Nullable String> byNumber) {
    for (int i = 0; i < columns.size(); i++) {
      if (places[i] >= 0 && !tuple.isUnchanged(places[i])) {
        byNumber.put(columns.get(i).number(), tuple.text(places[i]));
      }
    }
  }

  private Map<String, @Nullable Object> row(
      Tuple tuple, @Nullable Map<String, @Nullable Object> before) {
    ArrayRow row = columnIndex.newRow();
    for (int i = 0; i < columns.size(); i++) {
      if (places[i] < 0) {
        continue;
      }
      PostgresTable.Column column = columns.get(i);
      if (!tuple.isUnchanged(places[i])) {
        String text = tuple.text(places[i]);
        Object value = text == null ? null : texts.value(column.type(), text);
        if (value != null && !labels.get(i).isEmpty()) {
          checkLabel(labels.get(i), value.toString());
        }
        row.set(i, value);
      } else if (before != null && before.containsKey(column.name())) {
        row.set(i, before.get(column.name()));
      }
    }
    if (hasTableOid) {
      row.set(columns.size(), relation);
    }
    return row;
  }

  /** A range over an enum has brackets around its labels. */
  private void checkLabel(Set<String> known, String text) {
    if (!known.contains(text) && !text.matches("(?s)[\\[({].*[\\])}]|empty")) {
      newLabels.accept(text);
    }
  }
}
