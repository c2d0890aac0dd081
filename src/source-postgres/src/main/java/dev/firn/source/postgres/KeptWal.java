package dev.firn.source.postgres;

import dev.firn.config.SourceSettings;
import dev.firn.source.Jdbc;
import dev.firn.source.KeptLog;
import dev.firn.source.SourceException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import java.util.Optional;

/** The WAL that Firn's slot holds back. */
public final class KeptWal {
  private KeptWal() {}

  /** Empty while there is no slot. */
  public static Optional<KeptLog> of(SourceSettings settings) {
    try (Connection connection = new Server(settings, Map.of()).connect("status")) {
      return Jdbc.query(
              connection,
              "SELECT pg_current_wal_lsn() - restart_lsn, safe_wal_size FROM pg_replication_slots WHERE slot_name = ?",
              row -> new KeptLog("WAL", row.getLong(1), row.getObject(2, Long.class), null),
              settings.slot())
          .stream()
          .findFirst();
    } catch (SQLException e) {
      throw new SourceException(SourceException.Kind.OUTAGE, "The slot cannot be measured.", e);
    }
  }
}
