package dev.firn.source.mysql;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.source.ModelCopy;
import dev.firn.source.SourceEvent;
import dev.firn.source.TableReader;
import dev.firn.testing.Servers;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.Test;

/** A partition's rows go by its bounds at that place in the binlog, whatever has followed. */
class MySqlPartitionsIT {
  private static final String RANGES =
      table(
          "int", "RANGE (k) (a < (10), b < (20), c < (30), d < MAXVALUE)", "-1, 9, 10, 19, 20, 30");

  /** With dates that only a lax sql_mode lets in. */
  private static final String DATES =
      "'0000-00-00', '2022-12-31', '2023-00-00', '2023-01-00', '2023-01-01', '2023-02-28', '2023-02-29', '2023-02-30', '2023-03-01', '2023-03-02', '2023-04-00', '2023-04-31', '2023-05-01', '2023-12-31', '2024-00-15'";

  private static final String YEARS =
      table("date", "RANGE (YEAR(k)) (a < (2023), b < (2024), c < (2025))", DATES);
  private static final String DAYS =
      table(
          "datetime",
          "RANGE (TO_DAYS(k)) (a < (TO_DAYS('2023-01-01')), b < (TO_DAYS('2023-03-02')), c < (TO_DAYS('2023-05-01')), d < MAXVALUE)",
          DATES);
  private static final String COLUMNS =
      table(
          "date",
          "RANGE COLUMNS (k) (a < ('2023-01-01'), b < ('2023-03-01'), c < (MAXVALUE))",
          DATES);
  private static final String LISTS =
      table("bigint", "LIST (k) (a = (1, -9007199254740993), b = (2))", "1, 2, -9007199254740993");
  private static final String TEXTS =
      table("char(1)", "LIST COLUMNS (k) (a = ('a'), b = ('b'))", "'a', 'A', 'b'");
  private static final String OTHER =
      "CREATE TABLE _t LIKE t; ALTER TABLE _t REMOVE PARTITIONING; INSERT INTO _t VALUES (50, %s); ALTER TABLE t EXCHANGE PARTITION b WITH TABLE _t; DROP TABLE _t;";

  /**
   * @param reads as {@link ModelCopy#reads} has them
   */
  private record Case(String table, String change, String reads) {}

  private static final List<Case> CASES =
      List.of(
          new Case(RANGES, "ALTER TABLE t DROP PARTITION a", ""),
          new Case(
              RANGES, "ALTER TABLE t TRUNCATE PARTITION D, b; INSERT INTO t VALUES (50, 11)", ""),
          new Case(
              RANGES, "ALTER TABLE t TRUNCATE PARTITION ALL; INSERT INTO t VALUES (50, 11)", ""),
          new Case(
              RANGES,
              "ALTER TABLE t DROP PARTITION a, b; INSERT INTO t VALUES (50, 0); CREATE UNIQUE INDEX i ON t (k, id); ALTER TABLE t DROP PARTITION c",
              ""),
          new Case(
              RANGES,
              "ALTER TABLE t REORGANIZE PARTITION d INTO (e < (40), d < MAXVALUE); ALTER TABLE t DROP PARTITION c",
              ""),
          new Case(
              RANGES,
              "ALTER TABLE t REORGANIZE PARTITION b INTO (e < (15), b < (20)); ALTER TABLE t DROP PARTITION b; INSERT INTO t VALUES (50, 16); ALTER TABLE t DROP PARTITION c",
              "keys keys"),
          new Case(RANGES, OTHER.formatted(15), "[50]"),
          new Case(
              RANGES,
              "ALTER TABLE t DROP PARTITION b, c, d; ALTER TABLE t ADD PARTITION (b < (12), c < (20)); INSERT INTO t VALUES (40, 9), (41, 11), (42, 12);"
                  + OTHER.formatted(10),
              "[50]"),
          new Case(
              RANGES,
              "ALTER TABLE t DROP PARTITION d; ALTER TABLE t ADD PARTITION (d < (20 + 20)); ALTER TABLE t ADD PARTITION (e < (50)); INSERT INTO t VALUES (40, 39), (41, 40); ALTER TABLE t TRUNCATE PARTITION e",
              "keys"),
          new Case(
              RANGES,
              OTHER.formatted(15)
                  + "ALTER TABLE t REORGANIZE PARTITION b INTO (b < (12), e < (20))",
              "[50]"),
          new Case(RANGES, OTHER.formatted(15) + "ALTER TABLE t DROP PARTITION b", "[5]"),
          new Case(
              table("int", "LIST (k) (a = (1), b = (2, 4), c = (3))", "1, 2, 3"),
              OTHER.formatted(2) + "ALTER TABLE t DROP PARTITION b",
              "[1]"),
          new Case(
              COLUMNS,
              "ALTER TABLE t REORGANIZE PARTITION b INTO (e < ('2023-02-01'), b < ('2023-03-01'));"
                  + OTHER.formatted("'2023-02-02'")
                  + "ALTER TABLE t DROP PARTITION a",
              "[50]"),
          new Case(
              RANGES,
              "ALTER TABLE t REORGANIZE PARTITION b INTO (b < (20));"
                  + OTHER.formatted(15)
                  + "ALTER TABLE t DROP PARTITION a",
              "whole"),
          new Case(
              RANGES,
              "SET sql_log_bin = 0; ALTER TABLE t DROP PARTITION a; SET sql_log_bin = 1",
              "whole"),
          new Case(YEARS, "ALTER TABLE t DROP PARTITION a", ""),
          new Case(YEARS, "ALTER TABLE t DROP PARTITION b", ""),
          new Case(DAYS, "ALTER TABLE t DROP PARTITION a", ""),
          new Case(DAYS, "ALTER TABLE t DROP PARTITION b", ""),
          new Case(DAYS, "ALTER TABLE t DROP PARTITION c", ""),
          new Case(DAYS, "ALTER TABLE t DROP PARTITION d", ""),
          new Case(COLUMNS, "ALTER TABLE t DROP PARTITION a", ""),
          new Case(COLUMNS, "ALTER TABLE t DROP PARTITION b", ""),
          new Case(
              table(
                  "timestamp",
                  "RANGE (UNIX_TIMESTAMP(k)) (a < (UNIX_TIMESTAMP('2024-01-01')), b < MAXVALUE)",
                  "'0000-00-00', '2023-12-31 23:59:59', '2024-01-01'"),
              "ALTER TABLE t DROP PARTITION a",
              ""),
          new Case(
              table(
                  "int",
                  "RANGE COLUMNS (k, id) (a < (1, 3), b < (2, MAXVALUE), c < (MAXVALUE, MAXVALUE))",
                  "0, 1, 1, 2, 3"),
              "ALTER TABLE t DROP PARTITION b",
              ""),
          new Case(LISTS, "ALTER TABLE t DROP PARTITION a", ""),
          new Case(LISTS, "ALTER TABLE t REORGANIZE PARTITION a INTO (a = (1, 3))", "keys"),
          new Case(
              LISTS,
              "ALTER TABLE t REORGANIZE PARTITION a, b INTO (c = (2, 1), d = (-9007199254740993))",
              ""),
          new Case(TEXTS, "ALTER TABLE t REORGANIZE PARTITION a INTO (a = ('c', 'a'))", ""),
          new Case(
              table(
                  "int",
                  "LIST (k) (a = (0), b = (%s))"
                      .formatted(
                          IntStream.range(1, 300).mapToObj(String::valueOf).collect(joining(","))),
                  "0, 299"),
              "ALTER TABLE t DROP PARTITION b",
              "keys"),
          new Case(
              table("int", "LIST COLUMNS (k, id) (a = ((1, 1), (2, 3)), b = ((1, 2)))", "1, 1, 2"),
              "ALTER TABLE t DROP PARTITION a",
              ""),
          new Case(TEXTS, "ALTER TABLE t DROP PARTITION a", "keys"),
          new Case(TEXTS, OTHER.formatted("'b'"), "keys [50]"),
          new Case(
              table("int", "RANGE (k DIV 2) (a < (1), b < (9))", "1, 2"),
              "ALTER TABLE t DROP PARTITION a",
              "keys"),
          new Case(
              table("int", "HASH (k) PARTITIONS 2", "1, 2"),
              "ALTER TABLE t TRUNCATE PARTITION p0",
              "keys"),
          new Case(
              table(
                  "int",
                  "RANGE (k) SUBPARTITION BY HASH (id) SUBPARTITIONS 2 (a < (5), b < (9))",
                  "1, 1, 5, 5"),
              // MariaDB cannot name a subpartition there.
              "ALTER TABLE t TRUNCATE PARTITION a"
                  + (Servers.MARIADB_FOR_MYSQL ? "" : "; ALTER TABLE t TRUNCATE PARTITION bsp0"),
              Servers.MARIADB_FOR_MYSQL ? "" : "keys"));

  private static String table(String type, String partitions, String values) {
    return "CREATE TABLE t (id int AUTO_INCREMENT, k %s, PRIMARY KEY (id, k)) PARTITION BY %s; INSERT INTO t (k) VALUES (%s)"
        .formatted(type, partitions, values.replace(", ", "), ("));
  }

  @Test
  void rowsAreReadOnlyWhereNoFilterCanPickThem() throws Exception {
    try (MySqlTestDatabase db =
            new MySqlTestDatabase(Servers.mysql()).set("exclude-tables", "*._*");
        TableReader reader = db.source().reader()) {
      db.run("SET sql_mode = 'ALLOW_INVALID_DATES', time_zone = '+05:45'");
      for (int i = 0; i < CASES.size(); i++) {
        db.run(spelt(CASES.get(i).table(), i));
      }
      BinlogTail first = db.tail();
      Map<String, String> stored = first.stop();
      Map<String, ModelCopy> copies = new HashMap<>();
      for (SourceEvent event : first.first) {
        copies.put(
            event.table().table(),
            new ModelCopy(reader, ((SourceEvent.TableDefined) event).definition()));
      }
      for (int i = 0; i < CASES.size(); i++) {
        db.run(spelt(CASES.get(i).change(), i));
      }

      try (BinlogTail tail = new BinlogTail(db.source(), stored)) {
        List<SourceEvent> events = tail.catchUp();
        SoftAssertions softly = new SoftAssertions();
        for (int i = 0; i < CASES.size(); i++) {
          ModelCopy copy = copies.get("t" + i);
          copy.apply(events);
          String name = i + ": " + CASES.get(i).change();
          softly
              .assertThat(copy.ids())
              .as(name)
              .hasToString(
                  db.text(
                      "SELECT CONCAT('[', GROUP_CONCAT(id ORDER BY id SEPARATOR ', '), ']') FROM t"
                          + i));
          softly.assertThat(copy.reads()).as(name).isEqualTo(CASES.get(i).reads());
        }
        softly.assertAll();

        // A look at the server that no DDL overtakes tells the bounds of the new partitions.
        assertThat(tail.catchUp()).isEmpty();
        db.run("ALTER TABLE t4 DROP PARTITION e");
        assertThat(tail.eventLines()).containsExactly("BulkChanged t4");
      }
    }
  }

  /** {@code a < (1)} and {@code a = (1)} are partitions. */
  private static String spelt(String sql, int number) {
    return sql.replaceAll("\\bt\\b", "t" + number)
        .replaceAll("\\b([a-e]) < ", "PARTITION $1 VALUES LESS THAN ")
        .replaceAll("\\b([a-e]) = ", "PARTITION $1 VALUES IN ");
  }
}
