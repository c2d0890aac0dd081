package dev.firn.apply.live;

import dev.firn.apply.round.Round;
import dev.firn.apply.state.ApplySession;
import dev.firn.apply.state.StatementFailures;
import dev.firn.apply.state.TargetResolver;
import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.control.ControlTopic;
import dev.firn.buffer.live.LiveCheckpoint;
import dev.firn.snowflake.SnowflakeFault;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Deletes a source's old checkpoints and heartbeats, in a round that has woken the warehouse
 * anyway. Where changes come and no round does, as in log mode, it wakes one itself once a week.
 */
public final class CheckpointPurger {
  private static final Logger LOG = LoggerFactory.getLogger(CheckpointPurger.class);
  private static final Duration RETENTION = Duration.ofHours(6);
  private static final Duration BETWEEN_WAKES = Duration.ofDays(7);

  private final ApplySession session;
  private final ControlTopic controlTopic;
  private final TargetResolver resolver;

  public CheckpointPurger(
      ApplySession session, ControlTopic controlTopic, TargetResolver resolver) {
    this.session = session;
    this.controlTopic = controlTopic;
    this.resolver = resolver;
  }

  public void purge(Round round, Instant now) throws SQLException {
    Instant last = round.moving().isEmpty() ? null : lastPurge();
    if (last == null) {
      return;
    }
    // The last of an earlier loader's heartbeats would pass for the sign of a dead Firn.
    boolean hasStopped = !resolver.sendsHeartbeats();
    Duration wait =
        round.plans().isEmpty() ? BETWEEN_WAKES : hasStopped ? Duration.ZERO : RETENTION;
    if (now.isBefore(last.plus(wait))) {
      return;
    }
    try {
      session.execute(
          resolver.stateTable().checkpoints().purge(hasStopped ? now : now.minus(RETENTION)));
    } catch (SQLException e) {
      StatementFailures.rethrowUnlessOfStatement(e);
      LOG.warn("Old checkpoints could not be purged: {}", SnowflakeFault.quote(e));
    }
    if (hasStopped) {
      controlTopic.remove(ControlEntry.CHECKPOINTS_PURGED, LiveCheckpoint.KEY);
    } else {
      controlTopic.post(ControlEntry.CHECKPOINTS_PURGED, LiveCheckpoint.KEY, now);
    }
  }

  private @Nullable Instant lastPurge() {
    return controlTopic.get(ControlEntry.CHECKPOINTS_PURGED, LiveCheckpoint.KEY);
  }

  /** For before a source's first row, so that there is no purge where there is nothing to purge. */
  static void noteRows(ControlTopic controlTopic, Instant now) {
    if (controlTopic.get(ControlEntry.CHECKPOINTS_PURGED, LiveCheckpoint.KEY) == null) {
      controlTopic.post(ControlEntry.CHECKPOINTS_PURGED, LiveCheckpoint.KEY, now);
    }
  }
}
