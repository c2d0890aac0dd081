package dev.firn.warehouse.merge;

import static java.util.stream.Collectors.joining;

import dev.firn.warehouse.changelog.ChangeLog;
import dev.firn.warehouse.changelog.ChangeLogRow;
import dev.firn.warehouse.layout.TableLayout;

/** The values of a table's present rows that overflowed and left a NULL. */
public final class NullOverflowQuery {

  private NullOverflowQuery() {}

  /** A query for their number. Snowflake prunes it to the files that have any overflow. */
  public static String count(TableLayout layout) {
    String inRow =
        layout.slots().stream()
            .filter(slot -> slot.live() && slot.overflowKey() != null)
            .map(
                slot ->
                    " + IFF(t.%s IS NULL AND %s IS NOT NULL, 1, 0)"
                        .formatted(slot.sql(), slot.storedOverflow()))
            .collect(joining());
    return "SELECT COALESCE(SUM(0%s), 0) FROM %s t WHERE t._FIRN_OVERFLOW IS NOT NULL AND %s"
        .formatted(inRow, layout.target().sql(), layout.liveRow("t."));
  }

  /**
   * The same from a change log, for the rows that it leaves in {@code after < SEQ <= through}. A
   * value that a row's last update leaves out is not counted.
   */
  public static String countInLog(ChangeLog log, boolean keyless, long after, long through) {
    String range = log.between(after, through);
    String byKey =
        keyless
            ? "SELECT MAX(N) * GREATEST(0, SUM(IFF(OP = 'd', -1, 1))) AS N FROM changes GROUP BY ROW_KEY"
            : "SELECT N FROM changes QUALIFY ROW_NUMBER() OVER (PARTITION BY ROW_KEY ORDER BY SEQ DESC) = 1";
    return """
        WITH changes AS (
          SELECT DISTINCT SEQ, OP, ROW_KEY,
            IFF(OP = 'd', 0, OVERFLOWS - COALESCE(CAST(GET(DATA, '%3$s') AS NUMBER(38,0)), 0)) AS N
          FROM %1$s AND ROW_KEY IN (SELECT ROW_KEY FROM %1$s AND OVERFLOWS > 0)
            AND SEQ > (SELECT COALESCE(MAX(SEQ), 0) FROM %1$s AND OP = 't'))
        SELECT COALESCE(SUM(N), 0) FROM (%2$s)"""
        .formatted(range, byKey, ChangeLogRow.APPROXIMATIONS);
  }
}
