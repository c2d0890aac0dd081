package dev.firn.source;

import dev.firn.config.properties.SettingsException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.apache.commons.lang3.function.FailableFunction;
import org.apache.kafka.common.utils.KafkaThread;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * A connection to a source that opens at its first use, and whose failures are {@link
 * SourceException}s. Any thread may close it, which ends whatever it is doing.
 */
public abstract class JdbcSession implements AutoCloseable {
  /** Makes a value of a result's present row. */
  public interface RowMapper<T> {
    T map(ResultSet row) throws SQLException;
  }

  private volatile @Nullable Connection connection;
  private volatile boolean closed;

  protected abstract Connection connect() throws SQLException;

  /** Sets up a new connection, which the session's own methods already use. */
  protected abstract void prepare(Connection opened) throws SQLException;

  /** Sorts a failure by who has to act. One that is sorted already stays as it is. */
  public abstract SourceException explain(Throwable failure);

  /** The server's time. */
  public abstract Instant now();

  /** Uses the driver's own API. */
  public synchronized <T> T call(FailableFunction<Connection, T, SQLException> callback) {
    try {
      return callback.apply(connection());
    } catch (SQLException e) {
      throw explain(e);
    }
  }

  public void execute(String sql) {
    call(
        open -> {
          try (Statement statement = open.createStatement()) {
            statement.setEscapeProcessing(false);
            return statement.execute(sql);
          }
        });
  }

  public <T> List<T> query(String sql, RowMapper<T> mapper, Object... parameters) {
    return call(
        open -> {
          try (PreparedStatement statement = open.prepareStatement(sql)) {
            for (int i = 0; i < parameters.length; i++) {
              statement.setObject(i + 1, parameters[i]);
            }
            List<T> values = new ArrayList<>();
            for (ResultSet rows = statement.executeQuery(); rows.next(); ) {
              values.add(mapper.map(rows));
            }
            return values;
          }
        });
  }

  public <T> Optional<T> queryFirst(String sql, RowMapper<T> mapper, Object... parameters) {
    return query(sql, mapper, parameters).stream().findFirst();
  }

  public <T> T queryOne(String sql, RowMapper<T> mapper, Object... parameters) {
    return query(sql, mapper, parameters).get(0);
  }

  /** The first value; an empty text for NULL, and where there is no row. */
  public String text(String sql, Object... parameters) {
    return queryFirst(sql, row -> Objects.toString(row.getString(1), ""), parameters).orElse("");
  }

  public long number(String sql, Object... parameters) {
    return queryOne(sql, row -> row.getLong(1), parameters);
  }

  public boolean isTrue(String sql, Object... parameters) {
    return queryOne(sql, row -> row.getBoolean(1), parameters);
  }

  /** How long a silent server is waited for from now on; zero for ever. */
  public void setNetworkTimeout(Duration timeout) {
    call(
        open -> {
          open.setNetworkTimeout(Runnable::run, (int) timeout.toMillis());
          return open;
        });
  }

  /** After a failure, this tells a statement that was rejected from a connection that is lost. */
  public boolean isConnected() {
    Connection open = connection;
    try {
      return open != null && !open.isClosed();
    } catch (SQLException e) {
      throw explain(e);
    }
  }

  public synchronized Connection connection() {
    Connection open = connection;
    if (open != null) {
      return open;
    }
    try {
      requireNotClosed();
      open = connect();
      connection = open;
      requireNotClosed();
      prepare(open);
      return open;
    } catch (SettingsException noPassword) {
      throw SourceException.refused(String.valueOf(noPassword.getMessage()));
    } catch (SQLException | RuntimeException e) {
      disconnect();
      throw explain(e);
    }
  }

  private void requireNotClosed() throws SQLException {
    if (closed) {
      throw new SQLException("the connection was closed");
    }
  }

  @Override
  public void close() {
    closed = true;
    disconnect();
  }

  /** Like {@link #close}, but the next use connects again, outside any former transaction. */
  public void disconnect() {
    Connection open = connection;
    connection = null;
    try {
      if (open != null) {
        // Closing a TLS socket can wait for a server that hangs.
        open.abort(closing -> KafkaThread.daemon("close a connection", closing).start());
      }
    } catch (SQLException e) {
      LoggerFactory.getLogger(JdbcSession.class).debug("While closing a connection", e);
    }
  }
}
