package dev.firn.standin.engine;

import dev.firn.standin.sql.SqlError;
import dev.firn.standin.translate.DuckDbSql;
import java.nio.file.Path;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.duckdb.DuckDBAppender;
import org.duckdb.DuckDBConnection;
import org.jspecify.annotations.Nullable;

/** One connection to DuckDB, whose failures come out as Snowflake's errors. */
public final class DuckDbConnection implements AutoCloseable {
  public interface RowHandler {
    void accept(ResultSet row) throws SQLException;
  }

  private static final String DATABASE = "warehouse";

  /**
   * DuckDB writes a full row group straight to the file. Fewer rows it copies once more, and writes
   * both to its log and at the next checkpoint.
   */
  private static final int ROW_GROUP = 8_192;

  private final DuckDBConnection connection;
  private @Nullable Statement running;

  private DuckDbConnection(DuckDBConnection connection) {
    this.connection = connection;
    execute("USE " + DATABASE);
  }

  /** Takes over a connection to an empty DuckDB, and gives it the file as its database. */
  static DuckDbConnection attaching(DuckDBConnection empty, Path file) throws SQLException {
    try (Statement statement = empty.createStatement()) {
      statement.execute(
          "ATTACH %s AS %s (ROW_GROUP_SIZE %s)"
              .formatted(DuckDbSql.literal(file.toString()), DATABASE, ROW_GROUP));
    } catch (SQLException e) {
      empty.close();
      throw e;
    }
    return new DuckDbConnection(empty);
  }

  DuckDbConnection duplicate() {
    try {
      return new DuckDbConnection(connection.duplicate().unwrap(DuckDBConnection.class));
    } catch (SQLException e) {
      throw translated(e);
    }
  }

  public void execute(String sql) {
    try (Statement statement = connection.createStatement()) {
      statement.execute(sql);
    } catch (SQLException e) {
      throw translated(e);
    }
  }

  /** Like {@link #execute}, for work that {@link #cancel} may stop. */
  public void executeCancelable(String sql) {
    query(sql, row -> {});
  }

  public void query(String sql, RowHandler handler) {
    try (Statement statement = connection.createStatement()) {
      setRunning(statement);
      try {
        if (statement.execute(sql)) {
          ResultSet rows = statement.getResultSet();
          while (rows.next()) {
            handler.accept(rows);
          }
        }
      } finally {
        setRunning(null);
      }
    } catch (SQLException e) {
      throw translated(e);
    }
  }

  /**
   * Like {@link #query}, for a result of any size that may fail at any row. DuckDB's driver ends a
   * streamed result without a word if it fails, so the rows first go to a table, which can spill.
   */
  void queryWhole(String sql, RowHandler handler) {
    executeCancelable("CREATE OR REPLACE TEMPORARY TABLE result AS " + sql);
    try {
      AtomicLong unread = new AtomicLong(number("SELECT count(*) FROM result"));
      query(
          "FROM result",
          row -> {
            handler.accept(row);
            unread.decrementAndGet();
          });
      if (unread.get() > 0) {
        throw SqlError.canceled();
      }
    } finally {
      execute("DROP TABLE result");
    }
  }

  /** The stored records whose JSON a query selects. */
  public <T> List<T> records(String sql, Class<T> type) {
    List<T> records = new ArrayList<>();
    query(sql, row -> records.add(AccountStore.read(row.getString(1), type)));
    return records;
  }

  /** The values of a query's only row. */
  List<Long> numbers(String sql) {
    List<Long> numbers = new ArrayList<>();
    query(
        sql,
        row -> {
          for (int i = 1; i <= row.getMetaData().getColumnCount(); i++) {
            numbers.add(row.getLong(i));
          }
        });
    return numbers;
  }

  public long number(String sql) {
    return numbers(sql).get(0);
  }

  public void atomically(Runnable work) {
    execute("BEGIN");
    try {
      work.run();
    } catch (RuntimeException | Error e) {
      execute("ROLLBACK");
      throw e;
    }
    execute("COMMIT");
  }

  public DuckDBAppender appender(String table) throws SQLException {
    return connection.createAppender(DATABASE, DuckDBConnection.DEFAULT_SCHEMA, table);
  }

  public DuckDBAppender temporaryAppender(String table) throws SQLException {
    return connection.createAppender("temp", DuckDBConnection.DEFAULT_SCHEMA, table);
  }

  synchronized void cancel() {
    try {
      if (running != null) {
        running.cancel();
      }
    } catch (SQLException e) {
      throw translated(e);
    }
  }

  private synchronized void setRunning(@Nullable Statement statement) {
    running = statement;
  }

  @Override
  public void close() {
    try {
      connection.close();
    } catch (SQLException e) {
      throw translated(e);
    }
  }

  public static SqlError translated(SQLException failure) {
    // DuckDB quotes its own SQL after the message, which would only mislead.
    String message = String.valueOf(failure.getMessage()).split("\n+LINE \\d", 2)[0];
    return SqlError.unpack(message).orElseGet(() -> recognized(message));
  }

  private static SqlError recognized(String message) {
    if (message.contains("INTERRUPT Error")) {
      return SqlError.canceled();
    } else if (message.contains("must appear in the GROUP BY")) {
      return SqlError.compilation(
          979, "42601", "A selected column is not a valid group by expression");
    } else if (message.contains("More than one row returned")) {
      return new SqlError(90150, "22000", "Single-row subquery returns more than one row.");
    } else if (message.contains("Invalid unicode")) {
      return new SqlError(100144, "22000", "Invalid UTF8 detected in a string");
    } else if (message.contains("Binder Error")) {
      return SqlError.invalid(
          message
              .lines()
              .filter(line -> line.contains("Binder Error"))
              .findFirst()
              .orElse(message));
    } else if (message.contains("Out of Range Error") || message.contains("Conversion Error")) {
      return new SqlError(100046, "22003", "Value out of representable range: " + message);
    }
    return SqlError.internal(message);
  }
}
