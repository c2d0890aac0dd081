package dev.firn.warehouse.merge;

import dev.firn.snowflake.sql.Sql;
import dev.firn.warehouse.SnowflakeTypes;
import dev.firn.warehouse.TransactionStep;
import dev.firn.warehouse.changelog.ChangeLog;
import dev.firn.warehouse.chunk.StagingTable;
import dev.firn.warehouse.layout.TargetColumn;
import dev.firn.warehouse.policy.TablePolicies;
import java.util.List;

/**
 * Puts staged rows into an empty table as its state before the changes that the log has.
 *
 * <p>With a key, only a row that is its key's first record can stand there. Any other repeats what
 * a change before it says, since changes made during a snapshot are whole. Without a key all rows
 * count before the changes, and equal ones are numbered.
 */
final class StagedInsert {
  private StagedInsert() {}

  static List<TransactionStep> of(
      ChangeLog log, MergeSource changes, ChangeLogRange range, StagedRows staged) {
    boolean overflows =
        staged.overflows() + staged.approximations() > 0 || changes.layout().hasShapes();
    StagingTable table = staged.table();
    String rows = table.between(range.after(), range.through());
    boolean keyless = changes.keyless();
    String logged =
        keyless || range.records() == 0
            ? ""
            : " UNION ALL SELECT DISTINCT SEQ, ROW_KEY FROM " + range.in(log);
    // Few keys repeat, so nothing sorts the whole table.
    String source =
        """
        WITH keyed AS (SELECT SEQ, ROW_KEY FROM %s%s),
        repeats AS (
          SELECT SEQ AS REPEATED, ROW_NUMBER() OVER (PARTITION BY ROW_KEY ORDER BY SEQ) AS N FROM keyed
          WHERE ROW_KEY IN (SELECT ROW_KEY FROM keyed GROUP BY ROW_KEY HAVING COUNT(*) > 1))
        SELECT %s, 'r' AS OP, CHANGED_AT, %s
        FROM (SELECT * FROM %s) c LEFT JOIN repeats ON REPEATED = c.SEQ%s"""
            .formatted(
                rows,
                logged,
                keyless ? range.after() + " AS SEQ, ROW_KEY AS K1, COALESCE(N, 1) AS K2" : "SEQ",
                Sql.list(changes.written(), slot -> typed(slot, staged, overflows)),
                rows,
                keyless ? "" : " WHERE COALESCE(N, 1) = 1");
    return List.of(
        new TransactionStep(PlainInsert.sql(changes, source, overflows), null),
        new TransactionStep(table.delete(range.after(), range.through()), staged.rows()),
        // What is left is from snapshots that were given up.
        new TransactionStep(table.delete(0, range.after()), null),
        TablePolicies.unchanged(List.of(TablePolicies.none(table.name()))));
  }

  private static String typed(TargetColumn slot, StagedRows staged, boolean overflows) {
    String column = StagingTable.column(slot.id());
    String text = staged.columns().contains(column) ? column : "CAST(NULL AS VARCHAR)";
    String value = SnowflakeTypes.parsed(slot.type(), text) + " AS V" + slot.id();
    return overflows
        ? "%s, %s AS X%s"
            .formatted(
                value,
                SnowflakeTypes.orAltered(
                    SnowflakeTypes.overflow(slot.cell(StagingTable.OVERFLOW_CELLS)),
                    slot.type(),
                    text),
                slot.id())
        : value;
  }
}
