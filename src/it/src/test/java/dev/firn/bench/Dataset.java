package dev.firn.bench;

import static org.awaitility.Awaitility.await;

import dev.firn.demo.database.LocalDatabase;
import dev.firn.testing.Database;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;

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
    long transactions = Math.max(1, changes / BenchTable.CHANGES_PER_TRANSACTION);
    StringBuilder request = new StringBuilder();
    for (long i = 1; i <= transactions; i++) {
      request.append(tables.get((int) (i % busyTables)).transaction());
      if (i == transactions || request.length() > REQUEST_CHARACTERS) {
        database.execute(request.toString());
        request.setLength(0);
      }
    }
    return transactions * BenchTable.CHANGES_PER_TRANSACTION;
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
