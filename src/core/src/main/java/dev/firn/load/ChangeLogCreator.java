package dev.firn.load;

import static java.util.Objects.requireNonNull;

import dev.firn.buffer.SourceBuffer;
import dev.firn.buffer.control.ControlTopic;
import dev.firn.buffer.control.EpochConsent;
import dev.firn.buffer.state.CaptureState;
import dev.firn.change.CapturePhase;
import dev.firn.change.Checkpoint;
import dev.firn.change.TableId;
import dev.firn.change.TableState;
import dev.firn.config.Settings;
import dev.firn.snowflake.SnowflakeAccount;
import dev.firn.snowflake.sql.SnowflakeSession;
import dev.firn.warehouse.LostStateCheck;
import dev.firn.warehouse.TargetMismatchException;
import dev.firn.warehouse.changelog.ChangeLog;
import dev.firn.warehouse.changelog.ChangeLogListing;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Creates each table's change log before its first rows are sent. DDL wakes no warehouse. */
final class ChangeLogCreator {

  private static final int LOGS_PER_REQUEST = 25;

  private final String pipelineName;
  private final CaptureState capture;
  private final ControlTopic controlTopic;
  private final LostStateCheck lostState;
  private final SnowflakeSession session;
  private final Map<TableId, ChangeLog> existing = new HashMap<>();

  ChangeLogCreator(Settings settings, SourceBuffer buffer, SnowflakeAccount account) {
    this.capture = buffer.state();
    this.controlTopic = buffer.controlTopic();
    this.lostState = new LostStateCheck(settings, buffer.topics().source());
    this.pipelineName = settings.name();
    this.session = new SnowflakeSession(() -> account.connect(settings.name() + ":load"));
  }

  synchronized ChangeLog ensure(TableId table) throws SQLException {
    if (!existing.containsKey(table)) {
      try {
        requireNoGap();
        create(table);
      } catch (SQLException e) {
        invalidate();
        throw e;
      }
    }
    return requireNonNull(existing.get(table));
  }

  private void requireNoGap() throws SQLException {
    Checkpoint checkpoint = capture.checkpoint().orElse(null);
    if (checkpoint == null) {
      return;
    }
    Optional<String> refusal =
        lostState.refusal(
            checkpoint, () -> EpochConsent.coveredSeq(controlTopic, checkpoint.epoch()), session);
    if (refusal.isPresent()) {
      throw new TargetMismatchException(refusal.get());
    }
  }

  /** With the logs of the other tables whose rows are on their way, to save round trips. */
  private void create(TableId table) throws SQLException {
    ChangeLog first = ChangeLog.of(pipelineName, table);
    Map<TableId, ChangeLog> wanted = new LinkedHashMap<>(Map.of(table, first));
    for (TableState other : capture.tableStates().values()) {
      if (other.records() > 0
          && other.phase() != CapturePhase.GONE
          && !existing.containsKey(other.table())) {
        wanted.put(other.table(), ChangeLog.of(pipelineName, other.table()));
      }
    }
    if (existing.isEmpty()) {
      session.execute(first.createSchema());
      Set<ChangeLog> listed = ChangeLogListing.check(wanted.values(), session);
      existing.putAll(wanted);
      existing.values().retainAll(listed);
      wanted.keySet().removeAll(existing.keySet());
    }
    if (!wanted.containsKey(table)) {
      return;
    }
    wanted.keySet().retainAll(wanted.keySet().stream().limit(LOGS_PER_REQUEST).toList());
    if (wanted.size() > 1
        && session.tryAtOnce(wanted.values().stream().map(ChangeLog::createTable).toList())) {
      existing.putAll(wanted);
    } else {
      // Alone, its failure has Snowflake's own code and words.
      session.execute(first.createTable());
      existing.put(table, first);
    }
  }

  /** Assumes nothing from here on: a log may have been dropped. */
  synchronized void invalidate() {
    existing.clear();
    session.disconnect();
  }
}
