package dev.firn.source.mysql.ddl;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.source.SourceEvent;
import dev.firn.source.mysql.BinlogTail;
import dev.firn.source.mysql.MySqlTestDatabase;
import dev.firn.testing.Servers;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Capture is behind, and meets DDL that is hard or impossible to follow. */
class MySqlUnfollowedDdlIT {

  private static final String TABLE =
      "CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 0)";

  /** Firn does not work out what a member in hex is in the column's character set. */
  private static final String UNPARSED = "ALTER TABLE t ADD e enum(0x61, 0x62)";

  @ParameterizedTest
  @ValueSource(
      strings = {
        "ALTER TABLE t ADD d varchar(40) UNICODE, ADD e varchar(9) ASCII BINARY, ADD f char(2) BYTE, ADD g text ASCII",
        "ALTER TABLE t ADD d enum('a SRID 4', 'b') ASCII, ADD g point NULL SRID 0",
        "ALTER TABLE t ADD j json, ADD v int AS (JSON_VALUE(j, '$.v' RETURNING SIGNED DEFAULT 0 ON EMPTY)), ADD KEY k ((CAST(j->'$.a' AS UNSIGNED ARRAY)))",
        "ALTER TABLE t ADD (d int, CONSTRAINT c CHECK (d > 0) NOT ENFORCED); ALTER TABLE t ALTER CONSTRAINT c ENFORCED",
        "ALTER TABLE t ADD d int SECONDARY_ENGINE_ATTRIBUTE = '{}' NOT SECONDARY, AUTOEXTEND_SIZE = 4M, TABLESPACE = innodb_file_per_table",
        "ALTER TABLE t ADD d date, DROP n CASCADE",
        "ALTER TABLE t ADD cast int, ADD substring int, ADD trim int",
        "ALTER TABLE t PARTITION BY KEY () PARTITIONS 2; ALTER TABLE t ADD PARTITION PARTITIONS 1; ALTER TABLE t ADD d int REMOVE PARTITIONING",
        "SET sql_mode = 'ANSI,NO_BACKSLASH_ESCAPES'; ALTER TABLE t ADD r real, ADD e enum('a\\', 'b\\n')",
        "RENAME TABLES t TO u, u TO t"
      })
  void commonFormsAreFollowedWithoutTheServer(String sql) throws Exception {
    try (MySqlTestDatabase db = new MySqlTestDatabase(Servers.mysql())) {
      db.run(TABLE + "; CREATE TABLE twin LIKE t");
      Map<String, String> sourceState = db.tail().stop();
      db.run(sql + "; UPDATE t SET id = 2");
      Map<String, Object> row = db.inspect(db.table("t")).get(0);
      db.run("DROP TABLE t; RENAME TABLE twin TO t");
      try (BinlogTail tail = new BinlogTail(db.source(), sourceState)) {
        assertThat(tail.rows()).map(SourceEvent.RowChanged::after).containsExactly(row);
      }
    }
  }

  @Test
  void everyKeywordThatTheServerAllowsAsANameIsOneToTheGrammar() throws Exception {
    try (MySqlTestDatabase db = new MySqlTestDatabase(Servers.mysql())) {
      db.run("SET group_concat_max_len = 100000");
      String words =
          db.text("SELECT GROUP_CONCAT(WORD) FROM information_schema.KEYWORDS WHERE NOT RESERVED");
      assertThat(words.split(",", -1))
          .hasSizeGreaterThan(400)
          .filteredOn(
              word -> MySqlGrammar.parse("CREATE TABLE t (%s int)".formatted(word)).isEmpty())
          .isEmpty();
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void theServersDefinitionServesWhereLaterDdlCanBeUndone(boolean gtids) throws Exception {
    try (MySqlTestDatabase db =
        new MySqlTestDatabase(gtids ? Servers.mysql() : Servers.mysqlWithoutGtids())) {
      db.set("debezium.max.batch.size", "1").run(TABLE);
      Map<String, String> sourceState = db.tail().stop();
      db.run(
          UNPARSED
              + """
              ; UPDATE t SET n = 1, e = 'b'; FLUSH BINARY LOGS; CREATE TABLE u (t int);
              SET @a = 0 /*!80020 , binlog_transaction_compression = ON */; INSERT INTO u VALUES (1);
              ALTER TABLE t ADD f int FIRST, ADD INDEX (n); UPDATE t SET n = 2""");
      assertThat(restartingAfterEachBatch(db, sourceState, "n=2"))
          .containsExactly(
              "t(id n +e) key[id] rewritten",
              "u t {id=1, n=1, e=b}",
              "u(+t) key[] rewritten",
              "c u {t=1}",
              "t(+f id n e) key[id]",
              "u t {f=null, id=1, n=2, e=b}");
    }
  }

  @Test
  void aNewTableIsLookedUpToo() throws Exception {
    try (MySqlTestDatabase db = new MySqlTestDatabase(Servers.mysql())) {
      Map<String, String> sourceState = db.tail().stop();
      db.run("CREATE TABLE `a b` (e enum(0x61)); INSERT INTO `a b` VALUES ('a')");
      try (BinlogTail tail = new BinlogTail(db.source(), sourceState)) {
        assertThat(tail.eventLines()).containsExactly("a b(+e) key[] rewritten", "c a b {e=a}");
      }
    }
  }

  /** The rows in between would fit the server's definition, and come out wrong. */
  @Test
  void versionsThatNothingExplainsAreReportedLost() throws Exception {
    try (MySqlTestDatabase db = new MySqlTestDatabase(Servers.mysql())) {
      db.run(TABLE);
      Map<String, String> sourceState = db.tail().stop();
      db.run(
          UNPARSED
              + "; UPDATE t SET n = 1, e = 'a'; ALTER TABLE t MODIFY e enum('b', 'a'); UPDATE t SET n = 2");
      try (BinlogTail tail = new BinlogTail(db.source(), sourceState)) {
        List<SourceEvent> events = tail.catchUp();
        assertThat(events)
            .map(BinlogTail::describe)
            .containsExactly(
                "t(id n) key[id] rewritten",
                "SnapshotNeeded t",
                "t(id n +e) key[id] rewritten",
                "u t {id=1, n=2, e=a}");
        assertThat(((SourceEvent.SnapshotNeeded) events.get(1)).reason())
            .contains("binlog_row_metadata");
      }
    }
  }

  @Test
  void fullMetadataExplainsEveryRow() throws Exception {
    try (MySqlTestDatabase db =
        new MySqlTestDatabase(Servers.mysql()).set("debezium.max.batch.size", "1")) {
      db.run(TABLE);
      Map<String, String> sourceState = db.tail().stop();
      Map<String, Object> row;
      db.run("SET GLOBAL binlog_row_metadata = FULL");
      try {
        db.run(
            UNPARSED
                + """
                , ADD y year, ADD u int unsigned, ADD s bigint, ADD d decimal(9, 2), ADD f float, ADD b bit(9),
                  ADD c char(100), ADD l varchar(9) CHARSET latin1, ADD bi binary(3), ADD x mediumtext, ADD bl blob,
                  ADD j json, ADD g point, ADD z set('é', 'b') CHARSET latin1, ADD ts datetime(3), ADD h time,
                  ADD KEY ((s * 2)), ADD KEY ((CAST(j AS UNSIGNED ARRAY)));
                UPDATE t SET n = 1, e = 'a', y = 2001, u = 4294967295, s = -1, d = 1.5, f = 0.1, b = 300, c = '🧊',
                  l = 'é', bi = 'a', x = 'x', bl = 'b', j = '[1]', g = POINT(1, 2), z = 'é,b', ts = '2020-01-01', h = '1:02'""");
        row = db.read(db.table("t"), 1000).get(0);
        db.unlogged("ALTER TABLE t RENAME COLUMN n TO m");
        db.run("UPDATE t SET m = 2; DROP TABLE t");
      } finally {
        db.run("SET GLOBAL binlog_row_metadata = MINIMAL");
      }
      List<String> expected = restartingAfterEachBatch(db, sourceState, "TableRemoved t");
      assertThat(expected).doesNotContain("SnapshotNeeded t");
      assertThat(expected.stream().filter(line -> line.startsWith("u t")))
          .containsExactly("u t " + row, "u t " + row.toString().replace(" n=1", " m=2"));
    }
  }

  @Test
  void fullMetadataHasTheEmojiThatTheCatalogHides() throws Exception {
    try (MySqlTestDatabase db = new MySqlTestDatabase(Servers.mysql())) {
      db.run("CREATE TABLE t (e enum('🧊', '😀'), s set('?', '🧊'))");
      try (BinlogTail tail = db.tail()) {
        db.run(
            "SET GLOBAL binlog_row_metadata = FULL; INSERT INTO t VALUES ('😀', '?,🧊'); SET GLOBAL binlog_row_metadata = MINIMAL");
        assertThat(tail.eventLines()).containsExactly("c t {e=😀, s=?,🧊}");
      }
    }
  }

  @Test
  void withoutItTheyAreLearntFromAnyRowThatHasThemUnlessDdlCameBetween() throws Exception {
    try (MySqlTestDatabase db = new MySqlTestDatabase(Servers.mysql())) {
      db.run(
          "CREATE TABLE t (id int KEY, e enum('🧊', '😀'), s set('?', 'a', '🧊')); INSERT INTO t VALUES (1, '😀', '?,a,🧊')");
      Map<String, String> sourceState = db.tail().stop();
      db.run("INSERT INTO t VALUES (2, '😀', '?,🧊'); DELETE FROM t WHERE id = 2");
      try (BinlogTail tail = new BinlogTail(db.source(), sourceState)) {
        assertThat(tail.eventLines()).startsWith("c t {id=2, e=😀, s=?,🧊}");
      }
      db.run("ALTER TABLE t MODIFY e enum('😀', '🧊'); INSERT INTO t (id, e) VALUES (3, '🧊')");
      try (BinlogTail tail = new BinlogTail(db.source(), sourceState)) {
        assertThat(tail.eventLines()).startsWith("c t {id=2}");
      }
    }
  }

  private static List<String> restartingAfterEachBatch(
      MySqlTestDatabase db, Map<String, String> first, String last) {
    List<String> expected = new ArrayList<>();
    Map<String, String> sourceState = first;
    while (expected.stream().noneMatch(line -> line.contains(last))) {
      try (BinlogTail tail = new BinlogTail(db.source(), sourceState)) {
        tail.next().events().forEach(event -> expected.add(BinlogTail.describe(event)));
        sourceState = tail.sourceState;
      }
    }
    return expected;
  }
}
