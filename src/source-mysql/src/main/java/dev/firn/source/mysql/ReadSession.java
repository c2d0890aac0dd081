package dev.firn.source.mysql;

import dev.firn.change.TableId;
import dev.firn.config.SourceSettings;
import dev.firn.source.LockWaiterWatch;
import dev.firn.source.SourceException;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import org.apache.commons.lang3.function.FailableFunction;
import org.slf4j.LoggerFactory;

/** The connection on which tables are read, and a second one that sees who waits behind it. */
final class ReadSession extends Server {

  /** Shorter than any lock_wait_timeout, or a migration that waits a second would go unseen. */
  private static final String PROBE = "SELECT /*+ MAX_EXECUTION_TIME(400) */ 1 FROM %s WHERE FALSE";

  private final Server lookout;

  ReadSession(SourceSettings settings, Duration networkTimeout) {
    super(settings, networkTimeout);
    this.lookout = new Server(settings, PATIENCE);
  }

  /** Runs a query on the table, and fails with GAVE_WAY if another session waits for it. */
  <T> T read(TableId table, String sql, FailableFunction<ResultSet, T, SQLException> reader) {
    return LockWaiterWatch.during(
        table,
        new Holder(table),
        () -> {
          try (ResultSet rows = stream(sql)) {
            return reader.apply(rows);
          } catch (SQLException e) {
            throw explain(e);
          }
        });
  }

  /** For a read that spans several calls. */
  LockWaiterWatch watch(TableId table) {
    return LockWaiterWatch.start(table, new Holder(table));
  }

  @Override
  public void close() {
    super.close();
    lookout.close();
  }

  private final class Holder implements LockWaiterWatch.LockHolder {

    private final TableName table;

    Holder(TableId table) {
      this.table = TableName.of(table);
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
        lookout.disconnect();
        return mustWait();
      }
    }

    private boolean mustWait() {
      try {
        return !lookout.tryLocking(PROBE.formatted(table.sql()));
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
        sessionId().ifPresent(id -> lookout.execute("KILL " + id));
      } catch (SourceException e) {
        LoggerFactory.getLogger(ReadSession.class).debug("While ending a read", e);
      } finally {
        disconnect();
        lookout.disconnect();
      }
    }
  }
}
