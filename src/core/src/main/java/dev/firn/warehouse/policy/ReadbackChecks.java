package dev.firn.warehouse.policy;

import dev.firn.warehouse.SnowflakeTypes;
import dev.firn.warehouse.TransactionStep;
import dev.firn.warehouse.changelog.ChangeLog;
import dev.firn.warehouse.layout.TableLayout;
import dev.firn.warehouse.layout.TargetColumn;
import dev.firn.warehouse.merge.BulkRecord;
import dev.firn.warehouse.merge.ChangeLogRange;
import java.util.StringJoiner;

/**
 * Conditions on the real rows of a transaction. They catch a policy that acts only on some rows or
 * values, and so lets the made-up row of a {@code PolicyProbe} through.
 */
public final class ReadbackChecks {
  private ReadbackChecks() {}

  /** The log still shows every record that was counted. */
  public static TransactionStep ofLog(ChangeLog log, ChangeLogRange range) {
    return TransactionStep.requiring(
        "(SELECT COUNT(DISTINCT l.SEQ) FROM %s l WHERE %s) = %s"
            .formatted(log.sqlName(), within(range), range.records()));
  }

  /** Each row that the range has written shows the values of its record. */
  public static TransactionStep ofTable(ChangeLog log, TableLayout layout, ChangeLogRange range) {
    StringJoiner differs = new StringJoiner(" OR ", "(", ")");
    for (TargetColumn slot : layout.slots().stream().filter(TargetColumn::live).toList()) {
      String cell = slot.cell("l.DATA");
      // An earlier record's value may have been replaced in place.
      long replaced =
          range.bulkChanges().stream()
              .filter(record -> record.sets(slot))
              .mapToLong(BulkRecord::seq)
              .max()
              .orElse(0);
      differs.add(
          "(%s%s IS NOT NULL AND NOT EQUAL_NULL(t.%s, %s))"
              .formatted(
                  replaced == 0 ? "" : "l.SEQ > " + replaced + " AND ",
                  cell,
                  slot.sql(),
                  SnowflakeTypes.value(slot.type(), cell)));
    }
    return TransactionStep.requiring(
        "(SELECT COUNT(*) FROM %s t JOIN %s l ON t._FIRN_SEQ = l.SEQ WHERE %s AND l.OP IN ('c', 'u', 'r') AND %s) = 0"
            .formatted(
                layout.target().sql(),
                log.sqlName(),
                within(range),
                layout.inShard("t.", differs.toString())));
  }

  private static String within(ChangeLogRange range) {
    return "l.SEQ > %s AND l.SEQ <= %s".formatted(range.after(), range.through());
  }
}
