package dev.firn.source.postgres.slot;

import dev.firn.source.postgres.connection.BackendProcess;
import dev.firn.source.postgres.connection.PostgresSession;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * The process that last read the slot for this one. It can outlive its connection and keep the
 * slot, and it is the only reader that Firn may end.
 */
public final class PreviousWalsender {

  private final Duration grace;
  private @Nullable BackendProcess walsender;
  private @Nullable Instant deadline;

  /**
   * @param grace how long it may take to end
   */
  public PreviousWalsender(Duration grace) {
    this.grace = grace;
  }

  synchronized void remember(BackendProcess reading) {
    walsender = reading;
    deadline = null;
  }

  /** Asks the slot's reader to end if it is that process, and says whether it was. */
  synchronized boolean terminate(PostgresSession session, int reader) {
    if (walsender == null || walsender.pid() != reader || walsender.waitEvent(session).isEmpty()) {
      return false;
    }
    deadline = deadline == null ? Instant.now().plus(grace) : deadline;
    walsender.terminate(session, Duration.ofSeconds(1));
    return true;
  }

  synchronized boolean isOverdue() {
    return deadline != null && Instant.now().isAfter(deadline);
  }
}
