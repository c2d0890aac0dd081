package dev.firn.source.postgres.slot;

import dev.firn.source.DatabaseHosting;
import dev.firn.source.SourceException;
import dev.firn.source.postgres.connection.PostgresSession;
import dev.firn.source.postgres.slot.WalOffset.Timeline;
import java.time.Instant;
import java.time.OffsetDateTime;
import org.jspecify.annotations.Nullable;

/** Carries a stored position over to a server that may have been promoted since. */
record FailoverCheck(PostgresSession session, TimelineHistory history, WalOffset stored) {
  boolean hasFailedOver() {
    return stored.timeline() != null && !stored.timeline().mayBe(history.current());
  }

  /** Log that the server never got is no loss while nothing that was delivered rests on it. */
  WalOffset position() {
    Timeline read = stored.timeline();
    if (read == null) {
      return new WalOffset(
          stored.system(), history.current(), stored.lsn(), stored.last(), stored.lsn());
    }
    long shared = history.sharedWith(read).orElseThrow(() -> neverOn(read));
    if (stored.used() > shared) {
      throw gap(
          "The server %s was promoted without changes that Firn had read from the former primary. To prevent that, list the standbys in synchronized_standby_slots."
              .formatted(session.settings().address()),
          "a failover undid changes that had been copied; their versions remain");
    }
    return new WalOffset(
        stored.system(),
        history.current(),
        Math.min(stored.lsn(), shared),
        stored.last(),
        stored.used());
  }

  SourceException slotLeftBehind() {
    return gap(
        "The replication slot %s did not follow the failover to %s. `firn doctor` checks what a standby needs for that."
            .formatted(session.settings().slot(), session.settings().address()),
        "the replication slot did not follow a failover");
  }

  /** A gap would let on-gap copy stale tables while the real primary is out of reach. */
  private SourceException neverOn(Timeline read) {
    if (session.settings().otherHosts().isEmpty() || read.id() <= history.current().id()) {
      return ReplicationSlot.serverRestored();
    }
    return SourceException.outage(
        "%s is a former primary, so Firn waits for the one that took over. If that is gone for good, leave only this host in %s."
            .formatted(session.settings().address(), session.setting("url")));
  }

  private SourceException gap(String message, String reason) {
    return SourceException.gap(message, new SourceException.Loss(reason, lastSharedCommit()));
  }

  /** Firn may have followed the former primary for longer. The server forgets it at a restart. */
  private @Nullable Instant lastSharedCommit() {
    if (session.hosting() == DatabaseHosting.AURORA) {
      return null; // It refuses the function.
    }
    return session
        .queryFirst(
            "SELECT at FROM pg_last_xact_replay_timestamp() at WHERE at IS NOT NULL",
            row -> row.getObject(1, OffsetDateTime.class).toInstant())
        .orElse(null);
  }
}
