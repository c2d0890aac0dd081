package dev.firn.source.postgres.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.demo.database.LocalEngine;
import dev.firn.source.ModelCopy;
import dev.firn.source.SourceEvent;
import dev.firn.source.SourceTable;
import dev.firn.source.TableReader;
import dev.firn.source.postgres.PostgresStreamFixture;
import dev.firn.testing.Database;
import dev.firn.testing.Rig;
import java.sql.Connection;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import java.util.stream.LongStream;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A change to a partition costs that partition, and a read does not grow with the others. */
class PostgresPartitionsIT {
  private static final String RANGES =
      """
      CREATE TABLE t (id int PRIMARY KEY) PARTITION BY RANGE (id);
      a: FROM (MINVALUE) TO (10); b: FROM (10) TO (20); c: FROM (20) TO (30);
      INSERT INTO t VALUES (-1), (9), (10), (19), (20);""";
  private static final String WITH_DEFAULT =
      RANGES + "CREATE TABLE d PARTITION OF t DEFAULT; INSERT INTO t VALUES (99);";
  private static final String TIMES =
      """
      CREATE TABLE t (id int, k timestamptz, PRIMARY KEY (id, k)) PARTITION BY RANGE (k);
      a: FROM (MINVALUE) TO ('2024-01-01 00:00+05:45'); b: FROM ('2024-01-01 00:00+05:45') TO ('2025-01-01Z');
      c: FROM ('2025-01-01Z') TO (MAXVALUE);
      INSERT INTO t VALUES (1, '-infinity'), (2, '0044-03-15 BC'), (3, '2023-12-31 18:14:59Z'),
        (4, '2023-12-31 18:15Z'), (5, '2025-01-01Z'), (6, 'infinity');""";
  private static final String PAIRS =
      """
      CREATE TABLE t (id int, y int, m int, PRIMARY KEY (id, y, m)) PARTITION BY RANGE (y, m);
      a: FROM (2024, 11) TO (2024, 12); b: FROM (2024, 12) TO (2026, 2); c: FROM (2026, 2) TO (2027, MINVALUE);
      d: FROM (2027, MINVALUE) TO (2027, MAXVALUE);
      INSERT INTO t VALUES (1, 2024, 11), (2, 2024, 12), (3, 2025, 0), (4, 2025, 99), (5, 2026, 1), (6, 2026, 2), (7, 2027, 0);""";
  private static final String LEVELS =
      """
      CREATE TABLE t (id int, k text, PRIMARY KEY (id, k)) PARTITION BY LIST (k);
      CREATE TABLE a (k text NOT NULL, id int NOT NULL) PARTITION BY RANGE (id);
      CREATE TABLE a1 PARTITION OF a FOR VALUES FROM (0) TO (2); CREATE TABLE a2 PARTITION OF a FOR VALUES FROM (2) TO (9);
      ALTER TABLE t ATTACH PARTITION a FOR VALUES IN ('it''s, (a)', 'NULL');
      b: IN ('b') PARTITION BY HASH (id); c: IN ('B');
      CREATE TABLE b1 PARTITION OF b FOR VALUES WITH (MODULUS 2, REMAINDER 0);
      CREATE TABLE b2 PARTITION OF b FOR VALUES WITH (MODULUS 2, REMAINDER 1);
      INSERT INTO t VALUES (0, 'it''s, (a)'), (5, 'NULL'), (1, 'b'), (3, 'b'), (4, 'B');""";

  /**
   * @param reads as {@link ModelCopy#reads} has them
   */
  private record Case(String table, String change, String reads) {}

  private static final List<Case> CASES =
      List.of(
          new Case(RANGES, "DROP TABLE a", ""),
          new Case(RANGES, "ALTER TABLE t DETACH PARTITION b; DROP TABLE c", ""),
          new Case(RANGES, "TRUNCATE b; INSERT INTO t VALUES (11)", "[11]"),
          new Case(RANGES, "CLUSTER b USING b_pkey", "[10,19]"),
          new Case(RANGES, "DROP TABLE b; e: FROM (15) TO (20); INSERT INTO t VALUES (19)", "[19]"),
          new Case(RANGES, "e: FROM (30) TO (40); INSERT INTO t VALUES (30)", ""),
          new Case(RANGES, "e: FROM (30) TO (40); INSERT INTO t VALUES (30); DROP TABLE e", ""),
          new Case(
              RANGES,
              "ALTER TABLE t DETACH PARTITION c; UPDATE c SET id = 31; ALTER TABLE t ATTACH PARTITION c FOR VALUES FROM (30) TO (40)",
              "[31]"),
          new Case(
              WITH_DEFAULT,
              "CREATE TABLE e (LIKE t); INSERT INTO e VALUES (30); ALTER TABLE t ATTACH PARTITION e FOR VALUES FROM (30) TO (40)",
              "[30]"),
          new Case(WITH_DEFAULT, "DROP TABLE b; INSERT INTO t VALUES (10)", "[10,99]"),
          new Case(WITH_DEFAULT, "TRUNCATE b", ""),
          new Case(RANGES + "CREATE TABLE d PARTITION OF t DEFAULT;", "DROP TABLE b", ""),
          new Case(WITH_DEFAULT, "DROP TABLE d", ""),
          new Case(WITH_DEFAULT, "TRUNCATE d; INSERT INTO t VALUES (98)", "[98]"),
          new Case(TIMES, "DROP TABLE b", ""),
          new Case(TIMES, "DROP TABLE a", ""),
          new Case(TIMES, "DROP TABLE c", ""),
          new Case(
              single(
                  "date",
                  "RANGE (k)",
                  "FROM ('2024-01-01') TO ('infinity')",
                  "'2024-01-01'",
                  "'infinity'"),
              "DROP TABLE d",
              "keys"),
          new Case(PAIRS, "DROP TABLE a, d", ""),
          new Case(PAIRS, "DROP TABLE b", ""),
          new Case(PAIRS, "DROP TABLE c", ""),
          new Case(LEVELS, "DROP TABLE a1", ""),
          new Case(LEVELS, "DROP TABLE a, b", ""),
          new Case(LEVELS, "TRUNCATE b1", "[3]"),
          new Case(
              LEVELS,
              "ALTER TABLE t DETACH PARTITION a; UPDATE a SET id = 6 WHERE id = 5; ALTER TABLE t ATTACH PARTITION a FOR VALUES IN ('it''s, (a)', 'NULL')",
              "[0,6]"),
          new Case(
              LEVELS,
              "CREATE TABLE e (LIKE t) PARTITION BY LIST (id); CREATE TABLE e1 PARTITION OF e DEFAULT; INSERT INTO e VALUES (8, 'e'); ALTER TABLE t ATTACH PARTITION e FOR VALUES IN ('e')",
              "[8]"),
          new Case(single("bool", "LIST (k)", "IN (true)", "true", "false"), "DROP TABLE a", "[2]"),
          new Case(
              single("date", "LIST (k)", "IN ('infinity')", "'infinity'", "'-infinity'"),
              "DROP TABLE a",
              "keys"),
          new Case(
              single("numeric", "RANGE (k)", "FROM (0) TO (1)", "0.9999999999", "1"),
              "DROP TABLE a",
              "keys"),
          new Case(
              single("text COLLATE \"POSIX\"", "RANGE (k)", "FROM ('a') TO ('c')", "'b'", "'B'"),
              "DROP TABLE a",
              "[2]"),
          new Case(
              single("text", "RANGE (k)", "FROM ('a') TO ('c')", "'b'", "'x'"),
              "DROP TABLE a",
              "keys"),
          new Case(
              """
              CREATE TABLE t (id int PRIMARY KEY) PARTITION BY HASH (id);
              a: WITH (MODULUS 2, REMAINDER 0); b: WITH (MODULUS 2, REMAINDER 1); INSERT INTO t VALUES (1), (2), (3)""",
              "TRUNCATE a; INSERT INTO t VALUES (2)",
              "keys [2]"));

  private final Database db = Database.of(LocalEngine.POSTGRES);
  private final PostgresStreamFixture fixture = new PostgresStreamFixture(db, "tables", "*.t");
  private final TableReader reader = fixture.source.reader();

  @AfterEach
  void close() {
    reader.close();
    fixture.close();
    db.close();
  }

  /** One partition and a default, with a row in each. */
  private static String single(String type, String by, String bound, String in, String out) {
    return "CREATE TABLE t (id int, k %s, PRIMARY KEY (id, k)) PARTITION BY %s; a: %s; CREATE TABLE d PARTITION OF t DEFAULT; INSERT INTO t VALUES (1, %s), (2, %s)"
        .formatted(type, by, bound, in, out);
  }

  @Test
  void onlyTheLeavesThatMayHaveTheRowsAreRead() {
    for (int i = 0; i < CASES.size(); i++) {
      run("s" + i, CASES.get(i).table());
    }
    Map<String, ModelCopy> copies = new HashMap<>();
    definitions().forEach(table -> copies.put(table.id().schema(), new ModelCopy(reader, table)));
    fixture.close();
    for (int i = 0; i < CASES.size(); i++) {
      run("s" + i, CASES.get(i).change());
    }
    List<SourceEvent> events = fixture.open().drain();

    SoftAssertions softly = new SoftAssertions();
    for (int i = 0; i < CASES.size(); i++) {
      ModelCopy copy = copies.get("s" + i);
      copy.apply(events);
      String name = i + ": " + CASES.get(i).change();
      softly.assertThat(copy.ids()).as(name).isEqualTo(ids("s" + i + ".t"));
      softly.assertThat(copy.reads()).as(name).isEqualTo(CASES.get(i).reads());
    }
    softly.assertAll();
  }

  @Test
  void aTableThatWasStoredWithoutBoundsNeedsNoRead() {
    run("public", LEVELS);
    ModelCopy copy = new ModelCopy(reader, definitions().get(0));
    fixture.close();
    fixture.sourceState.replaceAll((key, json) -> json.replaceFirst(",\"bounds\":.*", "}}"));
    Map<String, String> old = Map.copyOf(fixture.sourceState);
    assertThat(fixture.open().drain()).hasSize(1);
    assertThat(fixture.sourceState.toString()).contains("\"bounds\"");

    fixture.close();
    old.forEach(
        (key, json) ->
            fixture.sourceState.compute(key, (same, now) -> key.contains("/table/") ? json : now));
    db.execute("DROP TABLE a1, b");
    copy.apply(fixture.open().drain());
    assertThat(copy.ids()).containsExactly(4L, 5L);
    assertThat(copy.reads()).isEmpty();
  }

  @Test
  void aRowThatCommitsWhileItsPartitionIsBeingDetachedGoesToo() throws Exception {
    run("public", RANGES);
    ModelCopy copy = new ModelCopy(reader, definitions().get(0));
    try (Connection old = db.connect();
        Connection admin = db.connect()) {
      Database.send(old, "BEGIN; INSERT INTO t VALUES (11)");
      Statement statement = admin.createStatement();
      FutureTask<Boolean> detach =
          new FutureTask<>(
              () -> statement.execute("ALTER TABLE t DETACH PARTITION b CONCURRENTLY"));
      new Thread(detach).start();
      Rig.eventually(
          () ->
              assertThat(db.query("SELECT 1 FROM pg_inherits WHERE inhdetachpending")).hasSize(1));
      copy.apply(fixture.drain());
      assertThat(copy.ids()).containsExactly(-1L, 9L, 20L);
      Database.send(old, "COMMIT");
      detach.get();
    }
    copy.apply(fixture.drain());
    assertThat(copy.ids()).containsExactly(-1L, 9L, 20L);
  }

  /** A read that touched the locked partition, as a search through the table would, times out. */
  @ParameterizedTest
  @ValueSource(strings = {"ALL TABLES IN SCHEMA public", "t"})
  void aRangeLocksOnlyThePartitionsNearItAndFollowsWhatBecomesOfTheOthers(String granted)
      throws Exception {
    String role = db.name() + "_reader";
    StringBuilder sql =
        new StringBuilder("CREATE TABLE t (id int PRIMARY KEY) PARTITION BY RANGE (id);");
    for (int i = 0; i < 40; i++) {
      sql.append(" p%d: FROM (%d) TO (%d);".formatted(i, i * 10, i * 10 + 10));
    }
    run("public", sql + "INSERT INTO t SELECT generate_series(0, 399)");
    db.execute(
        "CREATE ROLE %s LOGIN PASSWORD 'own'; GRANT SELECT ON %s TO %1$s".formatted(role, granted));
    SourceTable table = definitions().get(0);
    String url = db.server().url(db.name()).replaceFirst("//[^@]*@", "//" + role + "@");
    List<Object> ids = new ArrayList<>();
    try (PostgresStreamFixture own = new PostgresStreamFixture(db, "url", url, "password", "own");
        TableReader limited = own.source.reader();
        Connection other = db.connect()) {
      String cursor = read(limited, table, null, ids);
      Database.send(other, "BEGIN; LOCK TABLE p39");
      while (ids.size() < 40) {
        cursor = read(limited, table, cursor, ids);
      }
      Database.send(other, "ROLLBACK");
      db.execute(
          "ALTER TABLE t DETACH PARTITION p38; DROP TABLE p37; CLUSTER p36 USING p36_pkey; ALTER TABLE p35 RENAME TO q");
      while (cursor != null) {
        cursor = read(limited, table, cursor, ids);
      }
    }
    assertThat(ids)
        .isEqualTo(LongStream.range(0, 400).filter(id -> id < 370 || id >= 390).boxed().toList());
  }

  private static String read(TableReader from, SourceTable table, String cursor, List<Object> ids) {
    TableReader.RowRange range = from.read(table, cursor, 300);
    range.rows().forEach(row -> ids.add(row.get("id")));
    return range.next();
  }

  private List<SourceTable> definitions() {
    return PostgresStreamFixture.only(SourceEvent.TableDefined.class, fixture.open().drain())
        .stream()
        .map(SourceEvent.TableDefined::definition)
        .toList();
  }

  /** {@code a: IN (1)} makes a partition of t. */
  private void run(String schema, String sql) {
    db.execute(
        "CREATE SCHEMA IF NOT EXISTS %s; SET search_path = %1$s".formatted(schema),
        sql.replaceAll("\\b(\\w+): ", "CREATE TABLE $1 PARTITION OF t FOR VALUES "));
  }

  private List<Long> ids(String table) {
    return db.query("SELECT id FROM " + table + " ORDER BY 1").stream().map(Long::valueOf).toList();
  }
}
