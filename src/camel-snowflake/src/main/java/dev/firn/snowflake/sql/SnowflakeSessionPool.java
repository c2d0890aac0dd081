package dev.firn.snowflake.sql;

import dev.firn.snowflake.IngestException;
import dev.firn.snowflake.IngestException.Reason;
import dev.firn.snowflake.SnowflakeFault;
import dev.firn.snowflake.auth.AccountLogin;
import dev.firn.snowflake.auth.HttpProxy;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.function.Consumer;
import org.apache.camel.util.concurrent.CamelThreadFactory;
import org.jspecify.annotations.Nullable;

/** Runs statements, each on a session that no other thread is using. Sessions open on demand. */
public final class SnowflakeSessionPool implements AutoCloseable {
  private static final int NO_SUCH_FILE = 100_112;

  private final @Nullable AccountLogin login;
  private final SnowflakeSession.Connector connector;
  private final Deque<SnowflakeSession> idle = new ConcurrentLinkedDeque<>();
  private volatile boolean closed;

  /**
   * @param login by which failures name the account and the fix; null where the connector does
   */
  public SnowflakeSessionPool(@Nullable AccountLogin login, SnowflakeSession.Connector connector) {
    this.login = login;
    this.connector = connector;
  }

  /**
   * The result's rows by lower-case column name, without their NULLs.
   *
   * @throws IngestException which quotes no row
   */
  public List<Map<String, String>> run(String sql, String... binds) {
    return query(sql, List.of(binds), SnowflakeSessionPool::byColumnName);
  }

  /** Needs no warehouse. */
  public List<TableColumn> describe(QualifiedName table) {
    return query("DESCRIBE TABLE " + table.shortSql(), List.of(), TableColumn::read);
  }

  private <T> List<T> query(String sql, List<String> binds, SnowflakeSession.RowReader<T> reader) {
    SnowflakeSession session =
        Objects.requireNonNullElseGet(idle.pollFirst(), () -> new SnowflakeSession(connector));
    boolean broken = false;
    try {
      // With execute, the driver would turn COPY's result into a bare count.
      return binds.isEmpty() ? session.query(sql, reader) : session.query(sql, binds, reader);
    } catch (SQLException e) {
      IngestException failure = explain(sql, e);
      broken = failure.reason() != Reason.PERMANENT;
      throw failure;
    } finally {
      if (broken) {
        closeInBackground(session);
      } else {
        idle.addFirst(session);
      }
      // What ended this session has most likely ended the others.
      if (broken || closed) {
        closeIdle();
      }
    }
  }

  /** Gives work one session for all its statements. If it fails, its transaction is rolled back. */
  public void inOneSession(Consumer<SnowflakeSessionPool> work) {
    try (SnowflakeSessionPool one = new SnowflakeSessionPool(login, connector)) {
      Optional.ofNullable(idle.pollFirst()).ifPresent(one.idle::add);
      work.accept(one);
      Optional.ofNullable(one.idle.poll()).ifPresent(idle::addFirst);
    } finally {
      if (closed) {
        closeIdle();
      }
    }
  }

  /** Whether a statement failed over a value, and would again with the same rows. */
  public static boolean isRefusedValue(IngestException failure) {
    return failure.getCause() instanceof SQLException sql && isRefusedValue(sql);
  }

  private static boolean isRefusedValue(SQLException failure) {
    // A staged file that is missing has such a code too.
    return SnowflakeSession.isDataError(failure)
        && failure.getErrorCode() != NO_SUCH_FILE
        && String.valueOf(failure.getSQLState()).startsWith("22");
  }

  private static Map<String, String> byColumnName(ResultSet result) throws SQLException {
    ResultSetMetaData columns = result.getMetaData();
    Map<String, String> row = new HashMap<>();
    for (int i = 1; i <= columns.getColumnCount(); i++) {
      String value = result.getString(i);
      if (value != null) {
        row.put(columns.getColumnLabel(i).toLowerCase(Locale.ROOT), value);
      }
    }
    return row;
  }

  private IngestException explain(String sql, SQLException failure) {
    String said = SnowflakeFault.quote(failure);
    HttpProxy proxy = login == null ? null : login.proxy();
    // The driver has one code for every failure of HTTP.
    if (proxy != null && said.contains("HTTP status=407")) {
      return proxy.refusal();
    }
    return switch (SnowflakeFault.classify(failure)) {
      case OUTAGE ->
          IngestException.unavailable(
                  "Snowflake%s cannot be reached (%s)",
                  login == null ? "" : " at " + login.url().base(), said)
              .causedBy(failure);
      case REFUSED -> login == null ? IngestException.unavailable("%s", said) : login.refused(said);
      case OTHER -> {
        String start = sql.replaceFirst("(?s)\\s+(AS|FROM|USING|COMMENT|[('@]).*", "");
        String remedy =
            isRefusedValue(failure)
                ? ""
                : " Check that what it names exists, and the grants of the role.";
        yield IngestException.permanent("Snowflake refused %s: %s.%s", start, said, remedy)
            .causedBy(new SQLException(said, failure.getSQLState(), failure.getErrorCode()));
      }
    };
  }

  @Override
  public void close() {
    closed = true;
    closeIdle();
  }

  private void closeIdle() {
    for (SnowflakeSession each = idle.poll(); each != null; each = idle.poll()) {
      closeInBackground(each);
    }
  }

  /** Logging out waits for a server that may hang. */
  private static void closeInBackground(SnowflakeSession session) {
    new CamelThreadFactory("#name#-#counter#", "SnowflakeLogout", true)
        .newThread(session::close)
        .start();
  }
}
