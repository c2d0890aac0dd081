package dev.firn.source.mysql.snapshot;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.firn.change.ChangeOrigin;
import dev.firn.source.SourceEvent;
import dev.firn.source.SourceException;
import dev.firn.source.SourceTable;
import dev.firn.source.TableReader;
import dev.firn.source.mysql.BinlogTail;
import dev.firn.source.mysql.MySqlTestDatabase;
import dev.firn.testing.Servers;
import java.sql.Connection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class MySqlTableReaderIT {

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      quoteCharacter = '"',
      textBlock =
          """
          bigint unsigned; 18446744073709551615 - n % 7; k, n
          decimal(40,20); n % 7 * 0.00000000000000000001 + 1000000; k DESC, n
          float; n % 7 / 10; k, n DESC
          varchar(9); ELT(n % 5 + 1, 'a', 'B', 'é''', '\\\\', '🧊'); k, n
          varchar(9) COLLATE latin1_german2_ci; ELT(n % 4 + 1, 'ä', 'ae', 'af', 'Z'); k, n
          text CHARSET utf16; CONCAT('prefix', n % 7); k(3), n
          text COLLATE utf8mb4_general_ci; CONCAT(REPEAT('x', 600), 99 - n); k(700)
          text COLLATE utf8mb4_bin; CONCAT(REPEAT('x', 600), 99 - n); k(700)
          binary(2); CHAR(n % 7 * 40); k, n
          enum('z', 'a', '1'); n % 3 + 1; k, n
          set('z', 'a', 'm'); n % 8; k, n
          bit(9); n % 7 * 70; k, n
          year; ELT(n % 3 + 1, 0, 1999, 2155) + 0; k, n
          date; ELT(n % 3 + 1, '0000-00-00', '2024-00-01', '2024-02-29'); k, n
          time(3); SEC_TO_TIME((n % 7 - 3) * 100000.5); k, n
          datetime(6); ELT(n % 3 + 1, '0000-00-00', '2024-03-10 02:30:00.000001', '2024-03-10 02:30:00'); k, n
          timestamp(6); IF(n % 7 = 0, 0, FROM_UNIXTIME(n % 7 * 0.5 + 1)); k, n
          """)
  void rangesAndLookupsFindEachRowOnce(String type, String value, String key) throws Exception {
    try (MySqlTestDatabase db = new MySqlTestDatabase(Servers.mysql());
        TableReader reader = db.source().reader()) {
      db.run(
          "SET sql_mode = ''; CREATE TABLE t (k %s, n int, PRIMARY KEY (%s))".formatted(type, key));
      db.run(MySqlTestDatabase.fill("t", 30, value + ", n"));
      SourceTable table = db.table("t");
      List<Map<String, Object>> rows = db.inspect(table);
      assertThat(db.read(table, 100)).hasSize(30).containsExactlyInAnyOrderElementsOf(rows);
      assertThat(reader.readByKey(table, rows)).containsExactlyInAnyOrderElementsOf(rows);
    }
  }

  @Test
  void anotherSpellingIsAnotherKey() throws Exception {
    try (MySqlTestDatabase db = new MySqlTestDatabase(Servers.mysql());
        TableReader reader = db.source().reader()) {
      db.run("CREATE TABLE t (k varchar(9) PRIMARY KEY); INSERT INTO t VALUES ('A'), ('b')");
      assertThat(reader.readByKey(db.table("t"), List.of(Map.of("k", "a"), Map.of("k", "b"))))
          .containsExactly(Map.of("k", "b"));
    }
  }

  @Test
  void aRangeIsBoundedInBytes() throws Exception {
    try (MySqlTestDatabase db = new MySqlTestDatabase(Servers.mysql());
        TableReader reader = db.source().reader()) {
      db.run(
          "CREATE TABLE t (n int PRIMARY KEY, v longtext);"
              + MySqlTestDatabase.fill("t", 20, "n, REPEAT('x', 100000)"));
      assertThat(reader.read(db.table("t"), null, 200_000).rows()).hasSizeBetween(1, 3);
      assertThat(db.read(db.table("t"), 200_000)).hasSize(20);
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "DROP TABLE t",
        "ALTER TABLE t DROP v",
        "ALTER TABLE t MODIFY k varchar(9) COLLATE utf8mb4_bin"
      })
  void aChangedTableEndsTheRead(String sql) throws Exception {
    try (MySqlTestDatabase db = new MySqlTestDatabase(Servers.mysql());
        TableReader reader = db.source().reader()) {
      db.run(
          "CREATE TABLE t (k varchar(9) PRIMARY KEY, v int);"
              + MySqlTestDatabase.fill("t", 9, "n, n"));
      SourceTable table = db.table("t");
      String cursor = reader.read(table, null, 1).next();
      db.run(sql);
      assertThatThrownBy(() -> reader.read(table, cursor, 1))
          .isInstanceOfSatisfying(
              SourceException.class,
              e -> assertThat(e.kind()).isEqualTo(SourceException.Kind.TABLE_CHANGED));
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aConsistentReadKnowsWhichChangesItHolds(boolean gtids) throws Exception {
    try (MySqlTestDatabase db =
            new MySqlTestDatabase(gtids ? Servers.mysql() : Servers.mysqlWithoutGtids());
        TableReader reader = db.source().reader();
        BinlogTail tail = db.tail()) {
      db.run("CREATE TABLE t (n int); INSERT INTO t VALUES (1), (1)");
      SourceTable table = db.table("t");
      assertThat(reader.awaitWriters(table)).isTrue();
      try (TableReader.ConsistentRead consistent = reader.openConsistentRead(table)) {
        db.run("INSERT INTO t VALUES (2)");
        assertThat(consistent.next(1000).rows()).containsExactly(Map.of("n", 1L), Map.of("n", 1L));
        List<ChangeOrigin> changes =
            tail.rows().stream().map(SourceEvent.RowChanged::origin).toList();
        assertThat(changes).map(consistent::includes).containsExactly(true, true, false);
        reader.awaitVisible(table, changes);
      }
    }
  }

  @Test
  void freezingGivesUpOnAnOpenTransaction() throws Exception {
    try (MySqlTestDatabase db = new MySqlTestDatabase(Servers.mysql());
        TableReader reader = db.source().reader()) {
      db.run("CREATE TABLE t (n int); BEGIN; INSERT INTO t VALUES (1)");
      assertThatThrownBy(() -> reader.openConsistentRead(db.table("t")))
          .hasMessageContaining("stays open");
    }
  }

  /** The server logs a commit, and then waits for a replica that never answers. */
  @Test
  void aCommitThatIsLoggedButNotVisibleIsWaitedFor() throws Exception {
    try (MySqlTestDatabase db = new MySqlTestDatabase(Servers.mysqlWithoutGtids());
        Connection writer = db.server.connect(db.name);
        TableReader reader = db.source().reader()) {
      db.run(
          "CREATE TABLE t (n int PRIMARY KEY); INSTALL PLUGIN rpl_semi_sync_source SONAME 'semisync_source.so'");
      SourceTable table = db.table("t");
      db.run(
          "SET GLOBAL rpl_semi_sync_source_timeout = 60000, GLOBAL rpl_semi_sync_source_enabled = ON");
      CompletableFuture<Void> commit;
      try (BinlogTail tail = db.tail()) {
        commit =
            CompletableFuture.runAsync(
                () -> MySqlTestDatabase.run(writer, "INSERT INTO t VALUES (1)"));
        assertThat(tail.next().events()).hasSize(1);
        assertThat(reader.awaitWriters(table)).isFalse();
        assertThat(
                db.text(
                    "SELECT VARIABLE_VALUE FROM performance_schema.global_status WHERE VARIABLE_NAME = 'Rpl_semi_sync_source_clients'"))
            .as("Firn is no replica that commits wait for")
            .isEqualTo("0");
      } finally {
        db.run("SET GLOBAL rpl_semi_sync_source_enabled = OFF");
      }
      assertThat(reader.awaitWriters(table)).isTrue();
      assertThat(reader.read(table, null, 1000).rows()).hasSize(1);
      commit.join();
    }
  }
}
