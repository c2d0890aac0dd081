package dev.firn.source.postgres;

import dev.firn.source.Concern;
import dev.firn.source.KeptLog;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Names the slots that keep much WAL, and those that Firn may have left under an earlier name. */
final class SlotRetention {

  /** Past max_wal_size, the server keeps log for a slot's sake alone. */
  private static final String SLOTS =
      """
      SELECT slot_name, active, pg_size_pretty(coalesce(pg_current_wal_lsn() - restart_lsn, 0)),
        wal_status IN ('extended', 'unreserved'), plugin = 'pgoutput' AND database = current_database()
      FROM pg_replication_slots WHERE NOT temporary AND NOT pg_is_in_recovery() ORDER BY 1""";

  private record Kept(String slot, boolean active, String size, boolean much, boolean likeFirns) {
    static Kept of(ResultSet row) throws SQLException {
      return new Kept(
          row.getString(1),
          row.getBoolean(2),
          row.getString(3),
          row.getBoolean(4),
          row.getBoolean(5));
    }
  }

  private SlotRetention() {}

  /** What the source's slot holds back. Empty while there is none. */
  static Optional<KeptLog> retainedWal(PostgresSession session) {
    return session.queryFirst(
        "SELECT pg_current_wal_lsn() - restart_lsn, safe_wal_size FROM pg_replication_slots WHERE slot_name = ?",
        row -> new KeptLog("WAL", row.getLong(1), row.getObject(2, Long.class), null),
        session.settings().slot());
  }

  /**
   * @param inUse the slots that are known to have a reader, though it may be stopped
   */
  static List<Concern> concerns(PostgresSession session, Set<String> inUse) {
    return session.query(SLOTS, Kept::of).stream()
        .filter(
            kept ->
                kept.much() || (kept.likeFirns() && !kept.active() && !inUse.contains(kept.slot())))
        .map(kept -> concern(session, kept))
        .toList();
  }

  private static Concern concern(PostgresSession session, Kept kept) {
    String problem = "The replication slot %s keeps %s of WAL.".formatted(kept.slot(), kept.size());
    if (kept.slot().equals(session.settings().slot())) {
      return kept.active()
          ? Concern.warning(problem + " `firn status` says what capture is waiting for.")
          : Concern.warning(
              problem + " Start `firn run`; or, if this source is no longer wanted, run:",
              "firn teardown " + session.settings().name());
    }
    if (kept.active()) {
      return Concern.warning(problem + " It is not this source's, and its reader is behind.");
    }
    String renamed =
        kept.likeFirns()
            ? " A source or pipeline that was renamed leaves such a slot. If only %s has changed, `firn run` takes over from it."
                .formatted(session.setting("slot"))
            : "";
    return Concern.warning(
        "%s It is not this source's, and nothing reads it.%s If nothing will read it, run:"
            .formatted(problem, renamed),
        Slot.drop(kept.slot()));
  }
}
