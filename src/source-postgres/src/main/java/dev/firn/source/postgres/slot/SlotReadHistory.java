package dev.firn.source.postgres.slot;

import dev.firn.source.SourceException;
import dev.firn.source.postgres.catalog.Publication;
import dev.firn.source.postgres.connection.PostgresSession;

/**
 * Whether a slot has ever been read, as far as the server itself can tell. The slot of a first
 * start that crashed has not, since reading begins only once Kafka has the position.
 *
 * @param session on the primary
 * @param slotSession on the server that has the slot
 */
public record SlotReadHistory(PostgresSession session, PostgresSession slotSession) {

  private static final String HAS_DECODED =
      "SELECT EXISTS (SELECT FROM pg_stat_replication_slots WHERE slot_name = ? AND total_txns > 0)";

  /** For a start without a stored position, which would skip all that the slot holds. */
  public void requireUnread() {
    String slot = session.settings().slot();
    if (hasDecoded() || new Publication(session).hasRecordedSlot(slot)) {
      throw SourceException.gap(
          "The replication slot %s has been read before, but Kafka has no position for it. If Firn read it, check kafka.brokers and data.dir, which by default depends on the working folder: with its state, Firn loses nothing. If something else did, name another slot in %s."
              .formatted(slot, session.setting("slot")));
    }
  }

  /** Leaves two signs, because a crash of the server clears its statistics. */
  public void record() {
    if (!hasDecoded()) {
      // Gives the slot of a quiet database a transaction to count.
      session.emitMessage();
    }
    new Publication(session).recordSlot(session.settings().slot());
  }

  /** Before a new slot takes the name. */
  public void forget() {
    new Publication(session).recordSlot(null);
  }

  private boolean hasDecoded() {
    return slotSession.isTrue(HAS_DECODED, session.settings().slot());
  }
}
