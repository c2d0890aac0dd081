package dev.firn.source.postgres;

import dev.firn.source.Jdbc;
import java.sql.Connection;
import java.sql.SQLException;

/**
 * Whether a slot has ever been read, as far as the server itself can tell. The slot of a first
 * start that crashed has not, since reading begins only once Kafka has the position.
 */
final class SlotUse {

  private static final String HAS_DECODED =
      "SELECT EXISTS (SELECT FROM pg_stat_replication_slots WHERE slot_name = ? AND total_txns > 0)";

  private final Server server;
  private final Connection sql;
  private final Publication publication;

  SlotUse(Server server, Connection sql, Publication publication) {
    this.server = server;
    this.sql = sql;
    this.publication = publication;
  }

  /** For a start without a stored position, which would skip all that the slot holds. */
  void requireUnread() throws SQLException {
    String slot = server.settings().slot();
    if (hasDecoded() || publication.wasReadThrough(slot)) {
      throw Server.gap(
          "The replication slot %s has been read before, but Kafka has no position for it. If Firn read it, check kafka.brokers and data.dir, which by default depends on the working folder: with its state, Firn loses nothing. If something else did, name another slot in %s."
              .formatted(slot, server.setting("slot")));
    }
  }

  /** Leaves two signs, because a crash of the server clears its statistics. */
  void record() throws SQLException {
    if (!hasDecoded()) {
      // Gives the slot of a quiet database a transaction to count.
      Jdbc.execute(sql, "SELECT pg_logical_emit_message(true, 'firn', '')");
    }
    publication.noteReadThrough(server.settings().slot());
  }

  /** Before a new slot takes the name. */
  void forget() throws SQLException {
    publication.noteReadThrough(null);
  }

  private boolean hasDecoded() throws SQLException {
    return Sql.one(sql, HAS_DECODED, row -> row.getBoolean(1), server.settings().slot());
  }
}
