package dev.firn.bench;

import static org.awaitility.Awaitility.await;

import dev.firn.demo.database.LocalDatabase;
import dev.firn.testing.Database;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import java.util.function.LongFunction;

/** A database of filled tables, which all contenders read. */
final class Dataset implements AutoCloseable {
  private static final int REQUEST_CHARACTERS = 1 << 16;

  private final Database database;
  private final List<BenchTable> tables;

  Dataset(LocalDatabase server, List<BenchTable> tables) throws SQLException {
    this.database = new Database(server);
    this.tables = tables;
    try (Connection connection = database.connect()) {
      for (BenchTable table : tables) {
        table.create(connection, database.isPostgres());
      }
    }
    // So that the first reader neither sets hint bits nor lacks statistics.
    if (database.isPostgres()) {
      database.execute("VACUUM ANALYZE", "CHECKPOINT");
    } else {
      database.execute("ANALYZE TABLE " + table().name());
    }
  }

  Database database() {
    return database;
  }

  /** The first table, where there are several. */
  BenchTable table() {
    return tables.get(0);
  }

  long rows() {
    return tables.stream().mapToLong(BenchTable::rows).sum();
  }

  /** Writes about so many changes to the first tables in turn, and returns how many exactly. */
  long change(long changes, int busyTables) {
    return write(
        changes, i -> "BEGIN; " + tables.get((int) (i % busyTables)).changes() + "COMMIT;");
  }

  /** The same to the first table, in one transaction. It returns at the commit. */
  long changeAtOnce(long changes) {
    database.execute("BEGIN");
    long written = write(changes, i -> table().changes());
    database.execute("COMMIT");
    return written;
  }

  private long write(long changes, LongFunction<String> transaction) {
    long transactions = Math.max(1, changes / BenchTable.CHANGES_PER_TRANSACTION);
    StringBuilder request = new StringBuilder();
    for (long i = 1; i <= transactions; i++) {
      request.append(transaction.apply(i));
      if (i == transactions || request.length() > REQUEST_CHARACTERS) {
        database.execute(request.toString());
        request.setLength(0);
      }
    }
    return transactions * BenchTable.CHANGES_PER_TRANSACTION;
  }

  /** Holds once the server sends its log to a session that it did not have at this call. */
  Stopwatch.Condition hasNewLogReader() {
    String readers =
        database.isPostgres()
            ? "SELECT pid FROM pg_stat_replication WHERE state IN ('catchup', 'streaming')"
            : "SELECT id FROM information_schema.processlist WHERE command LIKE 'Binlog Dump%'";
    List<String> earlier = database.query(readers);
    return () -> !earlier.containsAll(database.query(readers));
  }

  /** Waits until the server has noticed that the slot's reader is gone. */
  void dropSlot(String slot) {
    if (database.isPostgres()) {
      await()
          .ignoreExceptions()
          .pollDelay(Duration.ZERO)
          .atMost(Duration.ofMinutes(2))
          .untilAsserted(
              () ->
                  database.execute(
                      "SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE slot_name = '"
                          + slot
                          + "'"));
    }
  }

  @Override
  public void close() throws SQLException {
    database.close();
    try (Connection admin = database.server().connect("");
        Statement statement = admin.createStatement()) {
      statement.execute(
          "DROP DATABASE " + database.name() + (database.isPostgres() ? " WITH (FORCE)" : ""));
      statement.execute(database.isPostgres() ? "CHECKPOINT" : "FLUSH BINARY LOGS");
    }
  }
}
