package dev.firn.source.postgres;

import dev.firn.source.Concern;
import dev.firn.source.Jdbc;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;

/** Names the slots that keep much WAL, and those that Firn may have left under an earlier name. */
final class SlotRetention {

  /** Past max_wal_size, the server keeps log for a slot's sake alone. */
  private static final String SLOTS =
      """
      SELECT slot_name, active, pg_size_pretty(coalesce(pg_current_wal_lsn() - restart_lsn, 0)),
        wal_status IN ('extended', 'unreserved'), plugin = 'pgoutput' AND database = current_database()
      FROM pg_replication_slots WHERE NOT temporary AND NOT pg_is_in_recovery() ORDER BY 1""";

  private record Kept(String slot, boolean active, String size, boolean much, boolean likeFirns) {}

  private SlotRetention() {}

  /**
   * @param inUse the slots that are known to have a reader, though it may be stopped
   */
  static List<Concern> concerns(Server server, Connection sql, Set<String> inUse)
      throws SQLException {
    return Jdbc.query(
            sql,
            SLOTS,
            row ->
                new Kept(
                    row.getString(1),
                    row.getBoolean(2),
                    row.getString(3),
                    row.getBoolean(4),
                    row.getBoolean(5)))
        .stream()
        .filter(
            kept ->
                kept.much() || (kept.likeFirns() && !kept.active() && !inUse.contains(kept.slot())))
        .map(kept -> concern(server, kept))
        .toList();
  }

  private static Concern concern(Server server, Kept kept) {
    String problem = "The replication slot %s keeps %s of WAL.".formatted(kept.slot(), kept.size());
    if (kept.slot().equals(server.settings().slot())) {
      return kept.active()
          ? Concern.warning(problem + " `firn status` says what capture is waiting for.")
          : Concern.warning(
              problem + " Start `firn run`; or, if this source is no longer wanted, run:",
              "firn teardown " + server.settings().name());
    }
    if (kept.active()) {
      return Concern.warning(problem + " It is not this source's, and its reader is behind.");
    }
    String renamed =
        kept.likeFirns()
            ? " A source or pipeline that was renamed leaves such a slot. If only %s has changed, `firn run` takes over from it."
                .formatted(server.setting("slot"))
            : "";
    return Concern.warning(
        "%s It is not this source's, and nothing reads it.%s If nothing will read it, run:"
            .formatted(problem, renamed),
        Slot.drop(kept.slot()));
  }
}
