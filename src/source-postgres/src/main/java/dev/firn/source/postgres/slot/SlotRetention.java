package dev.firn.source.postgres.slot;

import dev.firn.source.CheckupFinding;
import dev.firn.source.RetainedLog;
import dev.firn.source.postgres.connection.PostgresSession;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Names the slots that keep much WAL, and those that Firn may have left under an earlier name. */
public final class SlotRetention {

  /** Past max_wal_size, the server keeps log for a slot's sake alone. */
  private static final String SLOTS =
      """
      SELECT slot_name, active, pg_size_pretty(coalesce(pg_current_wal_lsn() - restart_lsn, 0)),
        wal_status IN ('extended', 'unreserved'), plugin = 'pgoutput' AND database = current_database()
      FROM pg_replication_slots WHERE NOT temporary AND NOT pg_is_in_recovery() ORDER BY 1""";

  private record SlotSize(
      String slot, boolean active, String size, boolean pastMaxWalSize, boolean resemblesFirnSlot) {
    static SlotSize of(ResultSet row) throws SQLException {
      return new SlotSize(
          row.getString(1),
          row.getBoolean(2),
          row.getString(3),
          row.getBoolean(4),
          row.getBoolean(5));
    }
  }

  private SlotRetention() {}

  /** What the source's slot holds back. Empty while there is none. */
  public static Optional<RetainedLog> retainedWal(PostgresSession session) {
    return session.queryFirst(
        "SELECT CASE WHEN pg_is_in_recovery() THEN pg_last_wal_replay_lsn() ELSE pg_current_wal_lsn() END - restart_lsn, safe_wal_size FROM pg_replication_slots WHERE slot_name = ?",
        row -> new RetainedLog("WAL", row.getLong(1), row.getObject(2, Long.class), null),
        session.settings().slot());
  }

  /** The slots in use are known to have a reader, though it may be stopped. */
  public static List<CheckupFinding> findings(PostgresSession session, Set<String> inUse) {
    return session.query(SLOTS, SlotSize::of).stream()
        .filter(
            kept ->
                kept.pastMaxWalSize()
                    || (kept.resemblesFirnSlot() && !kept.active() && !inUse.contains(kept.slot())))
        .map(kept -> finding(session, kept))
        .toList();
  }

  private static CheckupFinding finding(PostgresSession session, SlotSize kept) {
    String problem = "The replication slot %s keeps %s of WAL.".formatted(kept.slot(), kept.size());
    if (kept.slot().equals(session.settings().slot())) {
      return kept.active()
          ? CheckupFinding.warning(problem + " `firn status` says what capture is waiting for.")
          : CheckupFinding.warning(
              problem + " Start `firn run`; or, if this source is no longer wanted, run:",
              "firn teardown " + session.settings().name());
    }
    if (kept.active()) {
      return CheckupFinding.warning(
          problem + " It is not this source's, and its reader is behind.");
    }
    String renamed =
        kept.resemblesFirnSlot()
            ? " A source or pipeline that was renamed leaves such a slot. If only %s has changed, `firn run` takes over from it."
                .formatted(session.setting("slot"))
            : "";
    return CheckupFinding.warning(
        "%s It is not this source's, and nothing reads it.%s If nothing will read it, run:"
            .formatted(problem, renamed),
        ReplicationSlot.drop(kept.slot()));
  }
}
