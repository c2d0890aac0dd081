package dev.firn.warehouse.merge;

import static java.util.Objects.requireNonNull;

import dev.firn.change.BulkChange;
import dev.firn.change.Op;
import dev.firn.change.RowFilter;
import dev.firn.change.ValueType;
import dev.firn.snowflake.sql.Sql;
import dev.firn.warehouse.SnowflakeTypes;
import dev.firn.warehouse.changelog.BulkShape;
import dev.firn.warehouse.changelog.ChangeLog;
import dev.firn.warehouse.layout.MetadataColumn;
import dev.firn.warehouse.layout.TableLayout;
import dev.firn.warehouse.layout.TargetColumn;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The SQL for one {@link BulkRecord} that the layout can follow. Its values come from the change
 * log, so that the query history shows none.
 *
 * @param log the name of the change log, or of a query of it
 */
record BulkSql(String log, TableLayout layout, BulkRecord record) {
  private static final ValueType TEXT = ValueType.of(ValueType.Kind.TEXT);

  /** Empty if it only sets columns that the table does not have. */
  Optional<BulkEffect> effect() {
    String time = logged("CHANGED_AT");
    if (record.op() == Op.TRUNCATE) {
      return Optional.of(BulkEffect.removal(layout, "", record.seq(), "'t'", time));
    }
    return shape().kind() == BulkChange.Kind.REMOVE
        ? Optional.of(BulkEffect.removal(layout, " AND " + condition(), record.seq(), "'d'", time))
        : redefinition();
  }

  /** Holds for the rows that it is about. Staged rows are in the table ahead of their turn. */
  private String condition() {
    return untouchedSince(record.seq()) + " AND " + condition(shape().filter());
  }

  static String untouchedSince(long seq) {
    return "(_FIRN_SEQ IS NULL OR _FIRN_SEQ < " + seq + ")";
  }

  /**
   * Sets the values in place. A value is replaced in past versions and deleted rows too, but only
   * present rows get a new column's.
   */
  private Optional<BulkEffect> redefinition() {
    Map<String, String> values = new LinkedHashMap<>();
    for (TargetColumn slot : layout.slots().stream().filter(record::sets).toList()) {
      String text = logged(SnowflakeTypes.value(TEXT, slot.cell("DATA")));
      values.put(slot.sql(), SnowflakeTypes.parsed(slot.type(), text));
    }
    if (values.isEmpty()) {
      return Optional.empty();
    }
    values.put(
        MetadataColumn.OVERFLOW.sql(),
        TargetColumn.overflows(
            layout.slots(),
            slot ->
                record.sets(slot)
                    ? logged(SnowflakeTypes.overflow(slot.type(), slot.cell("DATA")))
                    : overflow(slot)));
    values.put(MetadataColumn.APPLIED_AT.sql(), MergeStatement.NOW);
    boolean fills = shape().filter().equals(RowFilter.all());
    String condition = fills ? layout.liveRow("") + " AND " + condition() : condition();
    return Optional.of(new BulkEffect(layout.inShard("", condition), values));
  }

  /** NULL stands for false, which only a negation must mind. */
  private String condition(RowFilter filter) {
    List<String> parts = filter.parts().stream().map(this::condition).toList();
    if (filter instanceof RowFilter.OnColumn test) {
      return "(" + test(layout.slot(Integer.parseInt(test.column())).orElseThrow(), test) + ")";
    } else if (filter instanceof RowFilter.UntouchedSince untouched) {
      return untouchedSince(untouched.seq());
    } else if (filter instanceof RowFilter.Not) {
      return "(NOT COALESCE(" + parts.get(0) + ", FALSE))";
    } else if (filter instanceof RowFilter.Or) {
      return parts.isEmpty() ? "FALSE" : "(" + String.join(" OR ", parts) + ")";
    }
    return parts.isEmpty() ? "TRUE" : "(" + String.join(" AND ", parts) + ")";
  }

  /** An operand always fits its column, and so equals no overflow. */
  private String test(TargetColumn slot, RowFilter.OnColumn test) {
    String fits = overflow(slot) + " IS NULL";
    if (test instanceof RowFilter.Equals equals) {
      return "%s = %s AND %s".formatted(slot.sql(), operand(slot, equals.value()), fits);
    } else if (test instanceof RowFilter.Range range) {
      return inRange(slot, range);
    } else if (test instanceof RowFilter.OverflowContains contains) {
      return "CONTAINS(%s, %s)".formatted(overflow(slot), Sql.text(contains.text()));
    }
    return slot.sql() + " IS NULL AND " + fits;
  }

  private String inRange(TargetColumn slot, RowFilter.Range range) {
    String value = slot.sql() + " IS NOT NULL";
    String overflow = overflow(slot) + " IS NOT NULL";
    if (range.from() != null) {
      value += " AND " + slot.sql() + " >= " + operand(slot, range.from());
      overflow += " AND NOT " + overflowsBelow(slot, range.from());
    }
    if (range.below() != null) {
      value += " AND " + slot.sql() + " < " + operand(slot, range.below());
      overflow += " AND " + overflowsBelow(slot, range.below());
    }
    return SnowflakeTypes.overflowsAsKey(slot.type())
        ? "(%s) OR (%s IS NULL AND %s)".formatted(value, slot.sql(), overflow)
        : value;
  }

  /**
   * Of a date or time that no column holds. {@code -infinity} and years BC are below all others,
   * one like {@code 2024-02-30} sorts by its text, and the rest are above all.
   */
  private String overflowsBelow(TargetColumn slot, Object place) {
    return "(STARTSWITH(%1$s, '-') OR %1$s LIKE '%%BC' OR (%1$s LIKE '____-%%' AND %1$s < %2$s))"
        .formatted(overflow(slot), operandText(slot, place));
  }

  private String operand(TargetColumn slot, Object place) {
    return SnowflakeTypes.parsed(slot.type(), operandText(slot, place));
  }

  private String operandText(TargetColumn slot, Object place) {
    return logged(
        "CAST(GET(GET(GET(BEFORE, '%s'), 0), %d) AS VARCHAR)"
            .formatted(ChangeLog.cellName(slot.id()), (Long) place));
  }

  private static String overflow(TargetColumn slot) {
    return "CAST(%s AS VARCHAR)"
        .formatted(slot.overflowKey() == null ? "NULL" : slot.overflowVariant());
  }

  /** The record may have landed twice. */
  private String logged(String expression) {
    return "(SELECT MAX(%s) FROM %s WHERE SEQ = %s)".formatted(expression, log, record.seq());
  }

  private BulkShape shape() {
    return requireNonNull(record.shape());
  }

  /**
   * Where a record cuts a transaction in two, a history gets the rows as they were at the cut. This
   * holds for those that the transaction changed again, unless a later one has the same time.
   */
  static String isUncommittedVersion(String range) {
    return """
        NOT _FIRN_CURRENT AND _FIRN_VALID_TO = _FIRN_CHANGED_AT AND _FIRN_SEQ IN (
          SELECT SEQ FROM %1$s AND TX IN (
            SELECT TX FROM (
              SELECT TX, MAX(SEQ) AS LAST_SEQ, MAX(CHANGED_AT) AS MADE
              FROM %1$s GROUP BY TX, IFF(TX IS NULL, SEQ, 0))
            QUALIFY COALESCE(
              MADE < MIN(MADE) OVER (ORDER BY LAST_SEQ DESC ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING), TRUE)))"""
        .formatted(range);
  }
}
