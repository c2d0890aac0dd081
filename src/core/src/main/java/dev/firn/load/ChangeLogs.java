package dev.firn.load;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.firn.buffer.SourceBuffer;
import dev.firn.buffer.state.Board;
import dev.firn.buffer.state.CaptureState;
import dev.firn.buffer.state.EpochConsent;
import dev.firn.change.Checkpoint;
import dev.firn.change.Phase;
import dev.firn.change.TableId;
import dev.firn.change.TableState;
import dev.firn.config.Settings;
import dev.firn.snowflake.SnowflakeAccount;
import dev.firn.snowflake.SnowflakeFault;
import dev.firn.warehouse.ChangeLog;
import dev.firn.warehouse.LoadSession;
import dev.firn.warehouse.LogListing;
import dev.firn.warehouse.LostStateGate;
import dev.firn.warehouse.UnfitException;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import net.snowflake.client.api.statement.SnowflakeStatement;

/** Creates each table's change log before its first rows are sent. DDL wakes no warehouse. */
final class ChangeLogs {

  private static final int LOGS_PER_REQUEST = 25;
  private static final String COUNT = "MULTI_STATEMENT_COUNT";

  private final String pipelineName;
  private final CaptureState capture;
  private final Board board;
  private final LostStateGate lostState;
  private final LoadSession session;
  private final Map<TableId, ChangeLog> existing = new HashMap<>();

  ChangeLogs(Settings settings, SourceBuffer buffer, SnowflakeAccount account) {
    this.capture = buffer.state();
    this.board = buffer.board();
    this.lostState = new LostStateGate(settings, buffer.topics().source());
    this.pipelineName = settings.name();
    this.session = new LoadSession(account, pipelineName);
  }

  synchronized ChangeLog ensure(TableId table) throws SQLException {
    if (!existing.containsKey(table)) {
      try {
        requireNoGap();
        create(table);
      } catch (SQLException e) {
        forget();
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
            checkpoint,
            () -> EpochConsent.reach(board, checkpoint.epoch()),
            sql -> session.createStatement());
    if (refusal.isPresent()) {
      throw new UnfitException(refusal.get());
    }
  }

  /** With the logs of the other tables whose rows are on their way, to save round trips. */
  private void create(TableId table) throws SQLException {
    Map<TableId, ChangeLog> wanted =
        new LinkedHashMap<>(Map.of(table, ChangeLog.of(pipelineName, table)));
    ChangeLog first = requireNonNull(wanted.get(table));
    for (TableState other :
        capture.checkpoint().map(Checkpoint::tables).orElse(Map.of()).values()) {
      if (other.records() > 0
          && other.phase() != Phase.GONE
          && !existing.containsKey(other.table())) {
        wanted.put(other.table(), ChangeLog.of(pipelineName, other.table()));
      }
    }
    try (Statement statement = session.createStatement()) {
      if (existing.isEmpty()) {
        statement.execute(first.createSchema());
        Set<ChangeLog> listed = LogListing.check(wanted.values(), sql -> session.createStatement());
        existing.putAll(wanted);
        existing.values().retainAll(listed);
        wanted.keySet().removeAll(existing.keySet());
      }
      if (!wanted.containsKey(table)) {
        return;
      }
      List<TableId> batch = wanted.keySet().stream().limit(LOGS_PER_REQUEST).toList();
      if (batch.size() == 1 || !createAll(statement, batch.stream().map(wanted::get).toList())) {
        // Alone, its failure has Snowflake's own code and words.
        statement.unwrap(SnowflakeStatement.class).setParameter(COUNT, 1);
        statement.execute(first.createTable());
        batch = List.of(table);
      }
      batch.forEach(id -> existing.put(id, requireNonNull(wanted.get(id))));
    }
  }

  private static boolean createAll(Statement statement, List<ChangeLog> logs) throws SQLException {
    statement.unwrap(SnowflakeStatement.class).setParameter(COUNT, logs.size());
    try {
      statement.execute(logs.stream().map(ChangeLog::createTable).collect(joining(";\n")));
      return true;
    } catch (SQLException e) {
      if (SnowflakeFault.classify(e) != SnowflakeFault.Kind.OTHER) {
        throw e;
      }
      return false;
    }
  }

  /** Assumes nothing from here on: a log may have been dropped. */
  synchronized void forget() {
    existing.clear();
    session.disconnect();
  }
}
