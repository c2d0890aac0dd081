package dev.firn.warehouse.merge;

import static java.util.Objects.requireNonNull;

import dev.firn.change.TableSnapshot;
import dev.firn.change.rename.TableTakeover;
import dev.firn.snowflake.sql.Sql;
import dev.firn.warehouse.SnowflakeTypes;
import dev.firn.warehouse.changelog.CascadeRows;
import dev.firn.warehouse.changelog.ChangeLog;
import dev.firn.warehouse.changelog.ChangeLogRow;
import java.util.TreeMap;

/**
 * The statements that make a snapshot of the ghost's change log, in the log of the name that it has
 * taken. Each row's last record becomes a read, and any other a stub, so that the count holds.
 */
public record TakeoverSnapshot(TableTakeover takeover, ChangeLog ghostLog, ChangeLog log) {
  public long records() {
    return takeover.ghost().records() - baseline().recordsBefore();
  }

  /**
   * A query for how many of them are a whole row or its delete, in the ghost's last schema. A
   * change to many rows does no harm before the first row, where a migration's ALTER TABLE puts it.
   */
  public String countUsable() {
    return """
        SELECT COUNT(DISTINCT SEQ) FROM %1$s AND (
          (SCHEMA_VERSION = %2$s AND (OP = 'd' OR (OP IN ('c', 'u', 'r') AND NOT COALESCE(PARTIAL, FALSE))))
          OR (OP IN (%3$s) AND SEQ < (SELECT COALESCE(MIN(SEQ), %4$s) FROM %1$s AND OP IN ('c', 'u', 'r'))))"""
        .formatted(
            ghostRecords(),
            takeover.ghost().schemaVersion(),
            "'b', 't', " + Sql.text(CascadeRows.RECORD),
            takeover.seq());
  }

  /** It gives each record the same {@code SEQ} if it runs again, which readers then take once. */
  public String insert() {
    String cells =
        Sql.list(
            new TreeMap<>(takeover.ghostIds()).entrySet(),
            ids ->
                "'%s', GET(DATA, '%s')"
                    .formatted(
                        ChangeLog.cellName(ids.getKey()), ChangeLog.cellName(ids.getValue())));
    return """
        INSERT INTO %1$s (SEQ, OP, CHANGED_AT, SCHEMA_VERSION, ROW_KEY, DATA, PARTIAL, OVERFLOWS)
        SELECT %2$s + PLACE, IFF(LIVE, 'r', '%3$s'), %4$s, %5$s, IFF(LIVE, ROW_KEY, NULL),
          IFF(LIVE, TO_VARIANT(OBJECT_CONSTRUCT(%6$s, '%7$s', GET(DATA, '%7$s'))), NULL),
          FALSE, IFF(LIVE, OVERFLOWS, 0)
        FROM (
          SELECT ROW_KEY, DATA, OVERFLOWS, DENSE_RANK() OVER (ORDER BY SEQ) AS PLACE,
            OP IN ('c', 'u', 'r') AND SEQ = MAX(SEQ) OVER (PARTITION BY ROW_KEY) AS LIVE
          FROM %8$s)"""
        .formatted(
            log.sqlName(),
            takeover.seq(),
            ChangeLog.STUB,
            SnowflakeTypes.literal(takeover.time()),
            takeover.schemaVersion(),
            cells,
            ChangeLogRow.APPROXIMATIONS,
            ghostRecords());
  }

  private String ghostRecords() {
    return ghostLog.between(baseline().startSeq(), takeover.ghost().lastSeq());
  }

  private TableSnapshot baseline() {
    return requireNonNull(takeover.ghost().baseline());
  }
}
