package dev.firn.testing;

import static org.awaitility.Awaitility.await;

import dev.firn.demo.database.LocalDatabase;
import dev.firn.demo.database.LocalEngine;
import dev.firn.demo.database.LocalPostgres;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.concurrent.atomic.AtomicInteger;

/** A source database of one test's own, on a shared server or another. */
public final class Database implements AutoCloseable {
  private static final AtomicInteger MADE = new AtomicInteger();

  private volatile LocalDatabase server;
  private final String name = "own" + MADE.incrementAndGet();
  private Connection connection;

  public Database(LocalDatabase server) {
    this(server, "");
  }

  /**
   * @param options of CREATE DATABASE
   */
  public Database(LocalDatabase server, String options) {
    this.server = server;
    administer("CREATE DATABASE " + name + " " + options);
  }

  public static Database of(LocalEngine engine) {
    return new Database(
        switch (engine) {
          case POSTGRES -> Servers.postgres();
          case MYSQL -> Servers.mysql();
          case MARIADB -> Servers.mariadb();
        });
  }

  public LocalDatabase server() {
    return server;
  }

  /** Goes on at a replica that has been promoted. */
  public synchronized void moveTo(LocalDatabase promoted) {
    disconnect();
    server = promoted;
  }

  public String name() {
    return name;
  }

  public boolean isPostgres() {
    return server instanceof LocalPostgres;
  }

  /** Where its tables are, as Firn names them. */
  public String schema() {
    return isPostgres() ? "public" : name;
  }

  /** For a source named src. */
  public Map<String, String> settings() {
    return new HashMap<>(
        Map.of(
            "name",
            name,
            "source.src.url",
            server.url(name),
            "source.src.password",
            server.password()));
  }

  public Connection connect() throws SQLException {
    return server.connect(name);
  }

  /** Each text is sent as one request, and may hold several statements. */
  public synchronized void execute(String... sql) {
    for (String each : sql) {
      try {
        send(connection(), each);
      } catch (SQLException e) {
        disconnect();
        throw new IllegalStateException(
            each.substring(0, Math.min(300, each.length())) + ": " + e.getMessage(), e);
      }
    }
  }

  public static void send(Connection connection, String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.setEscapeProcessing(false);
      boolean more = statement.execute(sql);
      while (more || statement.getUpdateCount() >= 0) {
        more = statement.getMoreResults();
      }
    }
  }

  /** Each row as its values with bars between them. */
  public synchronized List<String> query(String sql) {
    try {
      return rows(connection(), sql);
    } catch (SQLException e) {
      disconnect();
      throw new IllegalStateException(sql + ": " + e.getMessage(), e);
    }
  }

  public static List<String> rows(Connection connection, String sql) throws SQLException {
    try (Statement statement = connection.createStatement();
        ResultSet result = statement.executeQuery(sql)) {
      List<String> rows = new ArrayList<>();
      while (result.next()) {
        StringJoiner row = new StringJoiner("|");
        for (int i = 1; i <= result.getMetaData().getColumnCount(); i++) {
          row.add(result.getString(i));
        }
        rows.add(row.toString());
      }
      return rows;
    }
  }

  /** The numbers from 1, in a column named n, for a FROM clause. */
  public String numbers(int count) {
    return isPostgres()
        ? "generate_series(1, %d) n".formatted(count)
        : "JSON_TABLE(CONCAT('[', REPEAT('0,', %d), '0]'), '$[*]' COLUMNS (n FOR ORDINALITY)) numbers"
            .formatted(count - 1);
  }

  /** Waits until nothing reads the slots, so that a shared server does not run out of them. */
  public void dropSlots() {
    await()
        .ignoreExceptions()
        .pollDelay(Duration.ZERO)
        .atMost(Duration.ofMinutes(1))
        .until(
            () -> {
              execute(
                  "SELECT pg_terminate_backend(active_pid) FROM pg_replication_slots WHERE database = current_database()");
              execute(
                  "SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE database = current_database()");
              return true;
            });
  }

  private Connection connection() throws SQLException {
    if (connection == null || !connection.isValid(5)) {
      connection = connect();
    }
    return connection;
  }

  private void disconnect() {
    try {
      if (connection != null) {
        connection.close();
      }
    } catch (SQLException broken) {
      // It is forgotten either way.
    }
    connection = null;
  }

  private void administer(String sql) {
    try (Connection admin = server.connect("");
        Statement statement = admin.createStatement()) {
      statement.execute(sql);
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }

  @Override
  public void close() {
    if (isPostgres()) {
      dropSlots();
    }
    disconnect();
  }
}
