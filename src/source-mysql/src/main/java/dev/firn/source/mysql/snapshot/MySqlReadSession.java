package dev.firn.source.mysql.snapshot;

import dev.firn.change.TableId;
import dev.firn.config.SourceSettings;
import dev.firn.source.LockWaiterWatch;
import dev.firn.source.SourceException;
import dev.firn.source.mysql.connection.MySqlSession;
import dev.firn.source.mysql.connection.MySqlSqlText;
import dev.firn.source.mysql.connection.MySqlTableName;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import org.apache.commons.lang3.function.FailableFunction;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** The connection on which tables are read, and a second one that sees who waits behind it. */
final class MySqlReadSession extends MySqlSession {

  /** Shorter than any lock_wait_timeout, or a migration that waits a second would go unseen. */
  private static final String PROBE = MySqlSqlText.timeLimited(400, "SELECT 1 FROM %s WHERE FALSE");

  private final MySqlSession lockWatchSession;

  /** Null on the primary. */
  final @Nullable MySqlReplica replica;

  MySqlReadSession(
      SourceSettings settings, Duration networkTimeout, @Nullable MySqlReplica replica) {
    super(settings, networkTimeout);
    this.replica = replica;
    this.lockWatchSession = new MySqlSession(settings, NETWORK_TIMEOUT);
  }

  /** Runs a query on the table, and fails with GAVE_WAY if another session waits for it. */
  <T> T read(TableId table, String sql, FailableFunction<ResultSet, T, SQLException> reader) {
    if (replica != null) {
      replica.requireReplayed(this);
    }
    return LockWaiterWatch.during(
        table,
        new TableLockHolder(table),
        () -> {
          ResultSet rows = stream(sql);
          try {
            try {
              return reader.apply(rows);
            } finally {
              // Closing reads the rows that are left, unless the reader has disconnected.
              if (isConnected()) {
                rows.close();
              }
            }
          } catch (SQLException e) {
            throw explain(e);
          }
        });
  }

  /** The same for rows that are read in place. */
  <T> T readRows(
      TableId table, String sql, FailableFunction<TextRowStream, T, SQLException> reader) {
    return read(table, sql, result -> reader.apply(new TextRowStream(result)));
  }

  /** Opens both connections now, so that neither can be refused later. */
  void connectBoth() {
    connection();
    lockWatchSession.connection();
  }

  /** For a read that spans several calls. */
  LockWaiterWatch watch(TableId table) {
    return LockWaiterWatch.start(table, new TableLockHolder(table));
  }

  @Override
  public void close() {
    super.close();
    lockWatchSession.close();
  }

  private final class TableLockHolder implements LockWaiterWatch.LockHolder {

    private final MySqlTableName table;

    TableLockHolder(TableId table) {
      this.table = MySqlTableName.of(table);
    }

    /**
     * Who waits for a lock is shown only to users with more grants. But a new read queues behind a
     * waiting migration, as the application's do, and behind a write that waits for a MyISAM table.
     */
    @Override
    public boolean isWaitedFor() {
      try {
        return mustWait();
      } catch (SourceException closedWhileIdle) {
        lockWatchSession.disconnect();
        return mustWait();
      }
    }

    private boolean mustWait() {
      try {
        return !lockWatchSession.tryLocking(PROBE.formatted(table.sql()));
      } catch (SourceException e) {
        // The read holds no lock on a table that has gone, and will fail by itself if it needs one.
        if (e.kind() != SourceException.Kind.TABLE_CHANGED) {
          throw e;
        }
        return false;
      }
    }

    /** A session that is sorting does not notice that its client has gone. */
    @Override
    public void release() {
      try {
        sessionId().ifPresent(id -> lockWatchSession.execute("KILL " + id));
      } catch (SourceException e) {
        LoggerFactory.getLogger(MySqlReadSession.class).debug("While ending a read", e);
      } finally {
        disconnect();
        lockWatchSession.disconnect();
      }
    }
  }
}
