package dev.firn.source.mysql.snapshot;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.firn.change.ChangeOrigin;
import dev.firn.change.RowSink;
import dev.firn.source.SourceEvent;
import dev.firn.source.SourceException;
import dev.firn.source.SourceTable;
import dev.firn.source.TableReader;
import dev.firn.source.mysql.BinlogTail;
import dev.firn.source.mysql.MySqlTestDatabase;
import dev.firn.testing.Servers;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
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

      List<String> parts = reader.split(table, 4, 1);
      if (key.contains("(")) {
        assertThat(parts).as("an index on a prefix").isEmpty();
      } else {
        assertThat(parts).hasSize(4);
        assertThat(parts.stream().flatMap(part -> readPart(reader, table, part, 100).stream()))
            .containsExactlyInAnyOrderElementsOf(rows);
      }
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      quoteCharacter = '"',
      textBlock =
          """
          bigint; IF(n = 1, 1e18, n); k
          binary(16); UNHEX(MD5(n)); k
          char(32); MD5(n); k
          varchar(40) CHARSET latin1; CONCAT('order-', n); k
          varchar(40) COLLATE utf8mb4_bin; TO_BASE64(UNHEX(MD5(n))); k
          varchar(9); CONCAT(CHAR(0x0430 + n % 32 USING utf16), n); k
          int; n > 100; k, n
          datetime; FROM_UNIXTIME(n * 1000); k DESC, n
          """)
  void partsAreOfAboutOneSize(String type, String value, String key) throws Exception {
    try (MySqlTestDatabase db = new MySqlTestDatabase(Servers.mysql());
        TableReader reader = db.source().reader()) {
      db.unlogged(
          "CREATE TABLE t (k %s, n int, PRIMARY KEY (%s)); %s"
              .formatted(type, key, MySqlTestDatabase.fill("t", 2000, value + ", n")));
      SourceTable table = db.table("t");
      assertThat(reader.split(table, 4, 1_000_000)).isEmpty();
      List<String> parts = reader.split(table, 4, 1000);
      assertThat(parts)
          .map(part -> readPart(reader, table, part, 100_000).size())
          .hasSize(4)
          .allSatisfy(rows -> assertThat(rows).isBetween(250, 750));
    }
  }

  @Test
  void theOuterPartsAreOpenEnded() throws Exception {
    try (MySqlTestDatabase db = new MySqlTestDatabase(Servers.mysql());
        TableReader reader = db.source().reader()) {
      db.run("CREATE TABLE t (n int PRIMARY KEY)");
      SourceTable table = db.table("t");
      assertThat(reader.split(table, 2, 1)).isEmpty();
      db.run("INSERT INTO t VALUES (10), (20)");
      List<String> parts = reader.split(table, 2, 1);
      db.run("INSERT INTO t VALUES (1), (15), (30)");
      assertThat(parts)
          .map(part -> readPart(reader, table, part, 1).stream().map(row -> row.get("n")).toList())
          .containsExactly(List.of(1L, 10L), List.of(15L, 20L, 30L));
    }
  }

  @Test
  void aCursorOfTheFirstReleaseIsFollowed() throws Exception {
    try (MySqlTestDatabase db = new MySqlTestDatabase(Servers.mysql());
        TableReader reader = db.source().reader()) {
      db.run("CREATE TABLE t (k varchar(9) PRIMARY KEY); INSERT INTO t VALUES ('j'), ('k')");
      String cursor = "{\"order\":\"bfc020e4\",\"places\":[\"6A\"]}";
      assertThat(readPart(reader, db.table("t"), cursor, 100)).containsExactly(Map.of("k", "k"));
    }
  }

  @Test
  void theFirstReadIsAlreadyNearItsSize() throws Exception {
    try (MySqlTestDatabase db = new MySqlTestDatabase(Servers.mysql());
        TableReader reader = db.source().reader()) {
      db.unlogged(
          "CREATE TABLE t (n int PRIMARY KEY, v text);"
              + MySqlTestDatabase.fill("t", 5000, "n, REPEAT('x', n * 37 % 200)"));
      SourceTable table = db.table("t");
      RowMapSink sink = new RowMapSink(table);
      String cursor = null;
      for (int read = 0; read < 3; read++) {
        cursor = reader.read(table, cursor, 200_000, sink).next();
        assertThat(sink.bytes()).isBetween(175_000L, 225_000L);
      }
    }
  }

  /** The second query asks for a thousand rows of 4 MB. */
  @Test
  void rowsThatTurnLargeAreNotAllFetchedInVain() throws Exception {
    try (MySqlTestDatabase db = new MySqlTestDatabase(Servers.mysql()).asUserOfSetup();
        TableReader reader = db.source().reader()) {
      db.unlogged(
          "CREATE TABLE t (n int PRIMARY KEY);"
              + MySqlTestDatabase.fill("t", 2000, "n")
              + "; ALTER TABLE t ADD v longtext AS (REPEAT('x', IF(n > 100, 4000000, 1)))");
      SourceTable table = db.table("t");
      TableReader.RowRange first = reader.read(table, null, 1_000_000);
      assertThat(first.rows()).hasSize(101);
      assertThat(reader.read(table, first.next(), 1_000_000).rows())
          .map(row -> row.get("n"))
          .containsExactly(102L);
      String sent =
          "SELECT SUM(SUM_ROWS_SENT) FROM performance_schema.events_statements_summary_by_user_by_event_name WHERE USER = '%s'";
      assertThat(Long.parseLong(db.text(sent.formatted(db.name)))).isLessThan(1000);
    }
  }

  /** The protocol gives a length in one, three, four or nine bytes, and cuts a row at 16 MB. */
  @Test
  void valuesOfEveryLengthAreReadInPlace() throws Exception {
    List<Integer> lengths = List.of(0, 250, 251, 65535, 65536, 1 << 24, 1);
    try (MySqlTestDatabase db = new MySqlTestDatabase(Servers.mysql())) {
      db.unlogged("CREATE TABLE t (v longtext, n serial)");
      lengths.forEach(
          length -> db.unlogged("INSERT INTO t (v) SELECT REPEAT('x', %d)".formatted(length)));
      assertThat(db.read(db.table("t"), 1 << 25))
          .map(row -> row.get("v").toString().length())
          .isEqualTo(lengths);
    }
  }

  @Test
  void aReadThatGaveWayBeginsAgainWithAnEmptySink() throws Exception {
    try (MySqlTestDatabase db = new MySqlTestDatabase(Servers.mysql());
        TableReader reader = db.source().reader()) {
      db.unlogged(
          "CREATE TABLE t (n int PRIMARY KEY, v longtext); SET lock_wait_timeout = 20;"
              + MySqlTestDatabase.fill("t", 30, "n, REPEAT('x', 1000000)"));
      SourceTable table = db.table("t");
      RowMapSink rows = new RowMapSink(table);
      AtomicInteger ended = new AtomicInteger();
      InvocationHandler migrating =
          (proxy, method, arguments) -> {
            if (method.getName().equals("endRow") && ended.incrementAndGet() == 2) {
              db.unlogged("ALTER TABLE t ADD note int");
            }
            return method.invoke(rows, arguments);
          };
      reader.read(
          table,
          null,
          1 << 26,
          (RowSink)
              Proxy.newProxyInstance(
                  getClass().getClassLoader(), new Class<?>[] {RowSink.class}, migrating));
      assertThat(ended).hasValueGreaterThan(30);
      assertThat(rows.rows()).hasSize(30);
    }
  }

  @ParameterizedTest
  @CsvSource({"0, 3", "5, 2"})
  void partitionsAreReadSideBySideAsOfOneMoment(int connections, int parts) throws Exception {
    try (MySqlTestDatabase db = new MySqlTestDatabase(Servers.mysql())) {
      db.unlogged(
          "CREATE TABLE t (n int) PARTITION BY HASH (n) PARTITIONS 5;"
              + MySqlTestDatabase.fill("t", 100, "n"));
      SourceTable table = db.table("t");
      db.unlogged(
          "CREATE USER %s_few IDENTIFIED BY 'secret' WITH MAX_USER_CONNECTIONS %d; GRANT SELECT, LOCK TABLES, REPLICATION CLIENT ON *.* TO %1$s_few"
              .formatted(db.name, connections));
      db.set("url", db.server.url(db.name).replace("root@", db.name + "_few@"));
      try (TableReader reader = db.source().reader()) {
        List<TableReader.ConsistentRead> reads = reader.openConsistentRead(table, 3, 1);
        db.run("DELETE FROM t");
        List<Object> found = new ArrayList<>();
        for (TableReader.ConsistentRead read : reads) {
          try (read) {
            read.next(100_000).rows().forEach(row -> found.add(row.get("n")));
          }
        }
        assertThat(reads).hasSize(parts);
        assertThat(found).hasSize(100).doesNotHaveDuplicates();
      }
    }
  }

  private static List<Map<String, Object>> readPart(
      TableReader reader, SourceTable table, String start, int maxBytes) {
    List<Map<String, Object>> rows = new ArrayList<>();
    for (String cursor = start; cursor != null; ) {
      TableReader.RowRange range = reader.read(table, cursor, maxBytes);
      rows.addAll(range.rows());
      cursor = range.next();
    }
    return rows;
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
