package dev.firn.warehouse.merge;

import dev.firn.warehouse.SnowflakeTypes;
import dev.firn.warehouse.layout.TableLayout;
import dev.firn.warehouse.layout.TargetColumn;
import java.util.List;
import java.util.Optional;

/**
 * The sweep of a soft-delete table after the snapshot under a new key. A row that the snapshot left
 * untouched may only have failed to match, so it is paired with a row written since: one that has
 * such a counterpart is removed, and one that has none was deleted at the source and is marked.
 *
 * @param start the {@code seq} at which the snapshot began
 */
record KeyChangeSweep(TableLayout before, TableLayout layout, long start) {

  /** Hides a row from the MERGE. The sweep, in the same transaction, marks or removes it. */
  static final String SET_ASIDE = "SET _FIRN_DELETED = TRUE, _FIRN_OP = '?'";

  List<String> statements(String time) {
    String table = layout.target().sql();
    List<String> identity =
        before.key().wholeRow()
            ? List.of("_FIRN_SEQ", "_FIRN_KEY", "_FIRN_COPY")
            : List.of("_FIRN_SEQ");
    return List.of(
        """
        MERGE INTO %s t USING (
        SELECT %s FROM (%s) t WHERE t._FIRN_SEQ < %s
        ) s ON %s AND %s
        WHEN MATCHED THEN UPDATE %s"""
            .formatted(
                table,
                String.join(", ", identity),
                withoutCounterpart(),
                start,
                String.join(
                    " AND ", identity.stream().map(own -> "t." + own + " = s." + own).toList()),
                isCandidate("t."),
                MergeStatement.markDeleted(start, "'d'", time)),
        "DELETE FROM %s WHERE %s AND (_FIRN_SEQ IS NULL OR _FIRN_SEQ < %s)"
            .formatted(table, isCandidate(""), start));
  }

  private String isCandidate(String prefix) {
    return "(" + layout.liveRow(prefix) + " OR " + prefix + "_FIRN_OP = '?')";
  }

  /** Pairs by the old key and, where that has not survived as it was, by the columns that have. */
  private String withoutCounterpart() {
    String rows =
        "SELECT * FROM %s WHERE %s OR (_FIRN_SEQ < %s AND %s)"
            .formatted(
                layout.target().sql(),
                layout.inShard("", "_FIRN_SEQ >= " + start),
                start,
                isCandidate(""));
    List<Integer> ids = before.key().ids();
    List<TargetColumn> key =
        ids.stream().flatMap(id -> layout.slot(id).stream()).filter(this::wasFilled).toList();
    List<String> comparable = key.stream().flatMap(slot -> across(slot).stream()).toList();
    if (comparable.size() == ids.size() || before.key().wholeRow()) {
      rows = unpaired(rows, comparable);
    }
    if (key.stream().filter(TargetColumn::live).count() == ids.size()) {
      return rows;
    }
    return unpaired(
        rows,
        layout.slots().stream()
            .filter(TargetColumn::live)
            .filter(this::wasFilled)
            .map(KeyChangeSweep::value)
            .toList());
  }

  /** Among rows with equal values, those by which the old outnumber the new, or the reverse. */
  private String unpaired(String rows, List<String> values) {
    String old = "t._FIRN_SEQ < " + start;
    String group = values.isEmpty() ? "t._FIRN_SEQ IS NULL" : String.join(", ", values);
    return """
        SELECT * FROM (%1$s) t
        QUALIFY ROW_NUMBER() OVER (PARTITION BY %2$s, %3$s ORDER BY t._FIRN_SEQ)
          > IFF(%3$s, SUM(IFF(%3$s, 0, 1)) OVER (PARTITION BY %2$s), SUM(IFF(%3$s, 1, 0)) OVER (PARTITION BY %2$s))"""
        .formatted(rows, group, old);
  }

  private boolean wasFilled(TargetColumn slot) {
    return before.slot(slot.id()).filter(stored -> stored.overflowKey() != null).isPresent();
  }

  /** What compares a column in old and new rows; nothing if the source has dropped it. */
  private Optional<String> across(TargetColumn slot) {
    if (slot.live()) {
      return Optional.of(value(slot));
    }
    return layout.slots().stream()
        .filter(next -> next.live() && next.sourceName().equals(slot.sourceName()))
        .findFirst()
        .map(next -> "IFF(t._FIRN_SEQ < %s, %s, %s)".formatted(start, text(slot), text(next)));
  }

  private static String value(TargetColumn slot) {
    return SnowflakeTypes.comparable(slot.type(), "t." + slot.sql()) + ", " + slot.storedOverflow();
  }

  private static String text(TargetColumn slot) {
    String text =
        "CAST(" + SnowflakeTypes.comparable(slot.type(), "t." + slot.sql()) + " AS VARCHAR)";
    return slot.overflowKey() == null
        ? text
        : "COALESCE(" + slot.storedOverflow() + ", " + text + ")";
  }
}
