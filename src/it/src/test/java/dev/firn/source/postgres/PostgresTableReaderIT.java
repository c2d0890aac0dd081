package dev.firn.source.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.firn.demo.database.LocalEngine;
import dev.firn.source.SourceEvent;
import dev.firn.source.SourceException;
import dev.firn.source.SourceInspector;
import dev.firn.source.SourceTable;
import dev.firn.source.TableReader;
import dev.firn.testing.Database;
import dev.firn.testing.Rig;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class PostgresTableReaderIT {
  private static final String PARTITIONED =
      """
      CREATE TABLE t (id int PRIMARY KEY, v text) PARTITION BY RANGE (id);
      CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (1000);
      CREATE TABLE none PARTITION OF t FOR VALUES FROM (-5) TO (0); CREATE TABLE high PARTITION OF t DEFAULT;
      INSERT INTO t SELECT n, repeat('x', 200) FROM generate_series(1, 10000) n""";
  private static final List<Long> ALL_IDS = LongStream.rangeClosed(1, 10_000).boxed().toList();

  private final Database db = Database.of(LocalEngine.POSTGRES);
  private final PostgresStreamFixture fixture = new PostgresStreamFixture(db);
  private final TableReader reader = fixture.source.reader();

  @AfterEach
  void close() {
    reader.close();
    fixture.close();
    db.close();
  }

  @Test
  void rangesAreBoundedInBytesAndCoverEveryPartitionOnce() {
    SourceTable table =
        define(
            "CREATE TABLE t (id int PRIMARY KEY, v text) PARTITION BY RANGE (id); CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (1000)",
            "CREATE TABLE none PARTITION OF t FOR VALUES FROM (-5) TO (0); CREATE TABLE high PARTITION OF t DEFAULT",
            "INSERT INTO t SELECT n, repeat('x', CASE WHEN n BETWEEN 2000 AND 2030 THEN 50000 ELSE 1 END) FROM generate_series(1, 3000) n");
    List<Object> ids = new ArrayList<>();
    String cursor = null;
    do {
      TableReader.RowRange range = reader.read(table, cursor, 20_000);
      assertThat(range.rows().stream().mapToInt(row -> ((String) row.get("v")).length()).sum())
          .isLessThan(150_000);
      range.rows().forEach(row -> ids.add(row.get("id")));
      cursor = range.next();
    } while (cursor != null);
    assertThat(ids.stream().sorted().toList())
        .isEqualTo(LongStream.rangeClosed(1, 3000).boxed().toList());
  }

  @Test
  void partsCoverEveryRowOnceInReadsOfAboutTheirSize() {
    SourceTable table = define(PARTITIONED);
    List<String> parts = reader.split(table, 3, 1);
    assertThat(parts).hasSize(3);
    assertThat(reader.split(table, 3, Integer.MAX_VALUE)).isEmpty();
    List<Object> ids = new ArrayList<>();
    for (String start : parts) {
      for (String cursor = start; cursor != null; ) {
        TableReader.RowRange range = reader.read(table, cursor, 300_000);
        range.rows().forEach(row -> ids.add(row.get("id")));
        cursor = range.next();
        if (cursor != null) {
          assertThat(range.rows().size() * 223).isBetween(250_000, 330_000);
        }
      }
    }
    assertThat(ids.stream().sorted().toList()).isEqualTo(ALL_IDS);

    db.execute("VACUUM FULL high");
    assertThatThrownBy(() -> reader.read(table, parts.get(0), 100))
        .extracting("kind")
        .isEqualTo(SourceException.Kind.TABLE_CHANGED);
  }

  @Test
  void pagesThatWeighFarMoreThanThoseBeforeAreReadAgainByRows() {
    SourceTable table =
        define(
            "CREATE TABLE t (id int PRIMARY KEY, v text)",
            "INSERT INTO t SELECT n, repeat('x', CASE WHEN n BETWEEN 5000 AND 5100 THEN 50000 ELSE 200 END) FROM generate_series(1, 10000) n",
            "DELETE FROM t WHERE id BETWEEN 6000 AND 9000");
    List<Object> ids = new ArrayList<>();
    String cursor = null;
    do {
      TableReader.RowRange range = reader.read(table, cursor, 300_000);
      assertThat(range.rows().stream().mapToInt(row -> ((String) row.get("v")).length()).sum())
          .isLessThan(1_000_000);
      range.rows().forEach(row -> ids.add(row.get("id")));
      cursor = range.next();
    } while (cursor != null);
    assertThat(ids).hasSize(6999).doesNotHaveDuplicates();
  }

  @Test
  void aTableThatHasTakenTheNameIsNotReadUntilTheStreamKnowsIt() {
    SourceTable table = define("CREATE TABLE t (id int PRIMARY KEY)");
    fixture.close();
    db.execute("ALTER TABLE t RENAME TO u; CREATE TABLE t (id int PRIMARY KEY)");
    assertThatThrownBy(() -> reader.read(table, null, 1000))
        .extracting("kind")
        .isEqualTo(SourceException.Kind.TABLE_CHANGED);
    fixture.open().drain();
    assertThat(reader.read(table, null, 1000).rows()).isEmpty();
  }

  @Test
  void goesOnFromTheFirstReleasesCursorAndSeesAlteredTypes() {
    SourceTable table =
        define(
            "CREATE TYPE pair AS (a int); CREATE TABLE t (id int PRIMARY KEY, v pair[])",
            "INSERT INTO t SELECT n, '{(7)}' FROM generate_series(1, 3) n");
    String cursor =
        db.query(
                "SELECT concat_ws(' ', 1, oid, relfilenode, '(0,2)', 1) FROM pg_class WHERE relname = 't'")
            .get(0);
    assertThat(reader.read(table, cursor, 1000).rows())
        .containsExactly(Map.of("id", 3L, "v", "[{\"a\":7}]"));
    db.execute("ALTER TYPE pair RENAME ATTRIBUTE a TO b");
    assertThat(reader.read(table, cursor, 1000).rows())
        .containsExactly(Map.of("id", 3L, "v", "[{\"b\":7}]"));
    db.execute("ALTER TABLE t DROP v; ALTER TABLE t ADD v text");
    assertThatThrownBy(() -> reader.read(table, cursor, 1000))
        .extracting("kind")
        .isEqualTo(SourceException.Kind.TABLE_CHANGED);
  }

  @Test
  void consistentPartsShareOneMomentAndAllGiveWay() {
    SourceTable table = define(PARTITIONED);
    List<TableReader.ConsistentRead> parts = reader.openConsistentRead(table, 3, 1);
    db.execute("UPDATE t SET id = id + 20000 WHERE id % 100 = 0");
    assertThat(parts).hasSize(3);
    assertThat(idsOf(parts)).isEqualTo(ALL_IDS);

    parts = reader.openConsistentRead(table, 3, 1);
    migrate("ALTER TABLE t ADD note text");
    for (TableReader.ConsistentRead part : parts) {
      try (part) {
        assertThatThrownBy(() -> part.next(100))
            .extracting("kind")
            .isEqualTo(SourceException.Kind.GAVE_WAY);
      }
    }
  }

  @Test
  void consistentPartsAreFewerWhereConnectionsOrCtidsLack() {
    SourceTable table = define(PARTITIONED);
    String role = db.name() + "_few";
    db.execute(
        "CREATE ROLE %s LOGIN PASSWORD 'few' CONNECTION LIMIT 3 IN ROLE pg_read_all_data"
            .formatted(role));
    String url = db.server().url(db.name()).replaceFirst("//[^@]*@", "//" + role + "@");
    try (PostgresStreamFixture few = new PostgresStreamFixture(db, "url", url, "password", "few");
        TableReader limited = few.source.reader()) {
      List<TableReader.ConsistentRead> parts = limited.openConsistentRead(table, 4, 1);
      assertThat(parts).hasSize(2);
      assertThat(idsOf(parts)).isEqualTo(ALL_IDS);
    }
    db.execute(
        "CREATE EXTENSION file_fdw; CREATE SERVER files FOREIGN DATA WRAPPER file_fdw",
        "CREATE TABLE mixed (id int, v text) PARTITION BY LIST (id); ALTER TABLE t DETACH PARTITION high; ALTER TABLE mixed ATTACH PARTITION high DEFAULT",
        "CREATE FOREIGN TABLE far PARTITION OF mixed FOR VALUES IN (0) SERVER files OPTIONS (filename '/dev/null')");
    SourceTable mixed =
        PostgresStreamFixture.only(SourceEvent.TableDefined.class, fixture.drain()).stream()
            .map(SourceEvent.TableDefined::definition)
            .filter(each -> each.id().table().equals("mixed"))
            .findFirst()
            .orElseThrow();
    List<TableReader.ConsistentRead> whole = reader.openConsistentRead(mixed, 4, 1);
    assertThat(whole).hasSize(1);
    assertThat(idsOf(whole)).hasSize(9001);
  }

  private static List<Object> idsOf(List<TableReader.ConsistentRead> parts) {
    List<Object> ids = new ArrayList<>();
    for (TableReader.ConsistentRead part : parts) {
      try (part) {
        TableReader.RowRange range;
        do {
          range = part.next(100_000);
          range.rows().forEach(row -> ids.add(row.get("id")));
        } while (range.next() != null);
      }
    }
    return ids.stream().sorted().toList();
  }

  @Test
  void aRewriteUnderAReadStartsItOver() {
    SourceTable table =
        define(
            "CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t SELECT generate_series(1, 1000)");
    String cursor = reader.read(table, null, 100).next();
    db.execute("DELETE FROM t WHERE id < 500", "VACUUM FULL t");
    assertThatThrownBy(() -> reader.read(table, cursor, 100))
        .extracting("kind")
        .isEqualTo(SourceException.Kind.TABLE_CHANGED);
  }

  @Test
  void waitsForWritersThatAreOlderThanTheRead() throws SQLException {
    SourceTable table = define("CREATE TABLE t (id int PRIMARY KEY)");
    try (Connection old = db.connect();
        Connection young = db.connect()) {
      old.createStatement().execute("BEGIN; INSERT INTO t VALUES (1)");
      assertThat(reader.awaitWriters(table)).isFalse();
      young.createStatement().execute("BEGIN; INSERT INTO t VALUES (2)");
      old.createStatement().execute("COMMIT");
      assertThat(reader.awaitWriters(table)).isTrue();
    }
  }

  @Test
  void aConsistentReadKnowsWhichChangesItHas() throws SQLException {
    SourceTable table = define("CREATE TABLE t (id int); ALTER TABLE t REPLICA IDENTITY FULL");
    try (Connection slow = db.connect()) {
      slow.createStatement().execute("BEGIN; INSERT INTO t VALUES (2)");
      db.execute("INSERT INTO t VALUES (1)");
      try (TableReader.ConsistentRead consistent = reader.openConsistentRead(table)) {
        slow.createStatement().execute("COMMIT");
        db.execute("INSERT INTO t VALUES (3)");
        assertThat(consistent.next(1000).rows()).containsExactly(Map.of("id", 1L));
        assertThat(PostgresStreamFixture.only(SourceEvent.RowChanged.class, fixture.drain()))
            .extracting(change -> consistent.includes(change.origin()))
            .containsExactly(true, false, false);
      }
    }
  }

  @Test
  void findsRowsAgainByKeysOfAnyType() {
    SourceTable table =
        define(
            "CREATE EXTENSION ltree; CREATE TABLE t (a text, b bytea, c timestamptz, d money, e int[], f real, g ltree, h date, PRIMARY KEY (a, b, c, d, e, f, g, h))",
            "INSERT INTO t VALUES ($$o'; \\ {fn x} ?$$, '\\x00', '2024-01-01 01:00+01', -1.5, '{1,2}', 0.1, 'a.b', 'infinity'), ('', '', 'now', 0, '{}', 'NaN', '', '0044-03-15 BC')");
    List<Map<String, Object>> rows = reader.read(table, null, 1000).rows();
    assertThat(rows)
        .hasSize(2)
        .allSatisfy(row -> assertThat(reader.readByKey(table, List.of(row))).containsExactly(row));
  }

  @Test
  void aConsistentReadThatNobodyReadsGivesWayToAMigration() {
    SourceTable table =
        define(
            "CREATE TABLE t (id int) PARTITION BY LIST (id); CREATE TABLE part PARTITION OF t DEFAULT",
            "INSERT INTO t SELECT generate_series(1, 1000)");
    try (TableReader.ConsistentRead consistent = reader.openConsistentRead(table)) {
      consistent.next(100);
      migrate("ALTER TABLE part ADD CHECK (id > 0)");
      assertThatThrownBy(() -> consistent.next(100))
          .extracting("kind")
          .isEqualTo(SourceException.Kind.GAVE_WAY);
    }
    try (TableReader.ConsistentRead consistent = reader.openConsistentRead(table)) {
      assertThat(consistent.next(1_000_000).rows()).hasSize(1000);
    }
  }

  @Test
  void aScanGivesWayToAMigrationWhileTheServerIsBusyWithIt() {
    SourceTable table = define("CREATE TABLE t (id int); INSERT INTO t VALUES (1)");
    try (SourceInspector inspector = fixture.source.inspector()) {
      CompletableFuture<Void> scan =
          CompletableFuture.runAsync(
              () -> inspector.scan(table, "pg_sleep(600) IS NULL", row -> {}));
      await()
          .atMost(Rig.PATIENCE)
          .until(
              () ->
                  !db.query(
                          "SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database()")
                      .isEmpty());
      migrate("ALTER TABLE t ADD note text");
      assertThatThrownBy(scan::join)
          .cause()
          .extracting("kind")
          .isEqualTo(SourceException.Kind.GAVE_WAY);
      assertThat(inspector.count(table)).isOne();
    }
  }

  private void migrate(String sql) {
    db.execute("BEGIN; SET LOCAL lock_timeout = '30s'; " + sql + "; COMMIT");
  }

  private SourceTable define(String... sql) {
    db.execute(sql);
    return PostgresStreamFixture.only(SourceEvent.TableDefined.class, fixture.open().drain())
        .get(0)
        .definition();
  }
}
