package dev.firn.source.mysql;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.source.SourceEvent;
import dev.firn.source.SourceTable;
import dev.firn.testing.Servers;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.Test;

/** Each value must be the same from the binlog, from a read and from the inspector. */
class MySqlTypesIT {

  /** A column's type, and pairs of a literal and the value that must arrive. */
  private record Case(String type, List<Object> pairs) {}

  private static Case of(String type, Object... pairs) {
    return new Case(type, Arrays.asList(pairs));
  }

  private static final BigInteger LARGEST = new BigInteger("18446744073709551615");
  private static final String POINT =
      "{\"wkb\":\"0101000000000000000000f03f0000000000000040\",\"srid\":%d}";

  private static final List<Case> CASES =
      Stream.of(
              of("tinyint(1)", "7", 7L, "-128", -128L),
              of("bool DEFAULT TRUE", "TRUE", 1L),
              of("tinyint unsigned", "255", 255L),
              of("smallint unsigned", "65535", 65535L),
              of("mediumint", "-8388608", -8388608L),
              of("mediumint unsigned", "16777215", 16777215L),
              of("int(8) zerofill DEFAULT 5", "4294967295", 4294967295L, "12", 12L),
              of("int8", "-9223372036854775808", Long.MIN_VALUE),
              of("bigint unsigned", "18446744073709551615", LARGEST, "0", 0L),
              of(
                  "decimal(20,4)",
                  "-1234567890123456.7891",
                  "-1234567890123456.7891",
                  "0",
                  "0.0000",
                  "-0.0001",
                  "-0.0001"),
              of("numeric", "9999999999", "9999999999"),
              of("decimal(6,2) zerofill", "1.5", "1.50", "0", "0.00"),
              of("decimal(2,2) zerofill", "0.05", "0.05"),
              of("decimal(4) zerofill", "0", "0", "100", "100"),
              of(
                  "decimal(30,30)",
                  "0.000000000000000000000000000001",
                  "0.000000000000000000000000000001"),
              of("decimal(65,2)", "9".repeat(63) + ".67", "9".repeat(63) + ".67"),
              of(
                  "float",
                  "0.1",
                  0.1,
                  "16777216",
                  16777216.0,
                  "1.2345678",
                  1.2345678,
                  "3.4028234e38",
                  3.4028235e38,
                  "1e-45",
                  1.4e-45),
              of("float(7,3)", "1.2346", 1.235),
              of("float(40)", "0.123456789012", 0.123456789012),
              of(
                  "double precision",
                  "1.7976931348623157e308",
                  Double.MAX_VALUE,
                  "5e-324",
                  Double.MIN_VALUE,
                  // Only some versions of MariaDB keep the sign.
                  Servers.MARIADB_FOR_MYSQL ? "0e0" : "-0e0",
                  Servers.MARIADB_FOR_MYSQL ? 0.0 : -0.0),
              of("bit", "1", true, "0", false),
              of("bit(12)", "b'100000000001'", 2049L, "b'10'", 2L),
              of("bit(64)", "18446744073709551615", LARGEST),
              of("year", "1901", 1901L, "2155", 2155L, "0", 0L),
              of(
                  "date DEFAULT '2000-01-01'",
                  "'1000-01-01'",
                  "1000-01-01",
                  "'1582-10-10'",
                  "1582-10-10",
                  "'0001-01-01'",
                  "0001-01-01",
                  "'0000-00-00'",
                  "0000-00-00",
                  "'2024-00-15'",
                  "2024-00-15",
                  "'2023-02-31'",
                  "2023-02-31"),
              of(
                  "time",
                  "'-838:59:59'",
                  "-838:59:59",
                  "'00:00:00'",
                  "00:00:00",
                  "'10:00:10'",
                  "10:00:10"),
              of("time(1)", "'-00:00:00.1'", "-00:00:00.1", "'-00:00:01.9'", "-00:00:01.9"),
              of("time(4)", "'-01:02:03.0004'", "-01:02:03.0004", "'-01:02:00'", "-01:02:00"),
              of(
                  "time(6)",
                  "'13:14:15.000016'",
                  "13:14:15.000016",
                  "'838:59:59'",
                  "838:59:59",
                  "'-100:00:00.5'",
                  "-100:00:00.5"),
              of(
                  "datetime",
                  "'0001-01-01 00:00:00'",
                  "0001-01-01T00:00:00",
                  "'2024-03-00 10:00:00'",
                  "2024-03-00 10:00:00",
                  "'2023-02-31 10:00:00'",
                  "2023-02-31 10:00:00"),
              of(
                  "datetime(6)",
                  "'2024-03-10 02:30:00.000001'",
                  "2024-03-10T02:30:00.000001",
                  "'9999-12-31 23:59:59'",
                  "9999-12-31T23:59:59",
                  "0",
                  "0000-00-00 00:00:00"),
              of(
                  "timestamp(3) NULL DEFAULT CURRENT_TIMESTAMP(3)",
                  "'2024-06-01 10:00:00.120'",
                  "2024-06-01T10:00:00.12Z",
                  "'1970-01-01 00:00:01'",
                  "1970-01-01T00:00:01Z",
                  "0",
                  "0000-00-00 00:00:00"),
              of(
                  "varchar(20) DEFAULT 'x'",
                  "'雪 🧊 '",
                  "雪 🧊 ",
                  "''",
                  "",
                  "CONCAT('a', CHAR(0 USING utf8mb4))",
                  "a\0"),
              of("varchar(300)", "REPEAT('é', 300)", "é".repeat(300)),
              of("char(255)", "' a\t  '", " a\t", "REPEAT('🧊', 255)", "🧊".repeat(255)),
              of("national char varying(5)", "'雪'", "雪"),
              of("longtext", "REPEAT('x', 70000)", "x".repeat(70000)),
              of("text CHARACTER SET latin1", "'café €5'", "café €5", "_latin1 x'81'", "\u0081"),
              of("varchar(9) DEFAULT 'x' COLLATE cp1251_bin", "'Снег'", "Снег"),
              of("varchar(9) CHARSET swe7", "'åÖ'", "åÖ"),
              of("varchar(9) CHARSET sjis", "'雪〜ｱa\\\\'", "雪〜ｱa\\"),
              of("varchar(9) CHARSET ujis", "'雪ｱ丂'", "雪ｱ丂"),
              of("varchar(9) CHARSET gb18030", "'雪🧊€a'", "雪🧊€a"),
              of("char(9) CHARSET ucs2", "'雪 '", "雪"),
              of("char(9) CHARSET utf16le", "'🧊 '", "🧊"),
              of("char(9) CHARSET utf32", "'🧊 '", "🧊"),
              of(
                  "enum('small', 'it''s big', 'a,b', 'c\\\\d', '雪 ') DEFAULT 'small'",
                  "2",
                  "it's big",
                  "3",
                  "a,b",
                  "4",
                  "c\\d",
                  "5",
                  "雪",
                  "'none'",
                  ""),
              of("enum('2', '1', 'é') CHARSET latin1", "'1'", "1", "'é'", "é"),
              of("set('red', 'green', 'blue')", "'blue,red'", "red,blue", "''", ""),
              of("set('', 'a')", "3", "a"),
              of("binary(4)", "x'ff01'", "/wEAAA==", "x'20202020'", "ICAgIA=="),
              of("varchar(4) CHARACTER SET binary", "x'ff00'", "/wA=", "''", ""),
              of("blob", "x'00ff'", "AP8="),
              of(
                  "json",
                  "'{\"b\": {\"c\": \"é\\\\n\\\\u0001\\\\\"\"}, \"a\": [1, 2.5, null, true, -70000, 4294967296]}'",
                  "{\"a\": [1, 2.5, null, true, -70000, 4294967296], \"b\": {\"c\": \"é\\n\\u0001\\\"\"}}",
                  "'null'",
                  "null",
                  "'[18446744073709551615, 1.0, 1e15, 1e14, 1e-7, -0.0, 5e-324]'",
                  "[18446744073709551615, 1.0, 1e15, 100000000000000.0, 0.0000001, -0.0, 5e-324]",
                  "JSON_ARRAY(1.50, DATE '2024-02-29', TIME '-01:02:03.5', TIMESTAMP '2024-02-29 01:02:03', x'ff')",
                  "[1.50, \"2024-02-29\", \"-01:02:03.500000\", \"2024-02-29 01:02:03.000000\", \"base64:type15:/w==\"]",
                  "JSON_OBJECT('a', REPEAT('x', 70000), 'b', 70000)",
                  "{\"a\": \"" + "x".repeat(70000) + "\", \"b\": 70000}"),
              of("geometry", "POINT(1, 2)", POINT.formatted(0)),
              of("point SRID 4326", "ST_SRID(POINT(1, 2), 4326)", POINT.formatted(4326)))
          .filter(
              each -> !Servers.MARIADB_FOR_MYSQL || !each.type().matches("json|.*(gb18030|SRID).*"))
          .toList();

  @Test
  void tablesFromTheCatalog() throws Exception {
    try (MySqlTestDatabase db = new MySqlTestDatabase(Servers.mysql())) {
      db.run(create());
      try (BinlogTail tail = db.tail()) {
        check(db, tail);
      }
    }
  }

  @Test
  void tablesFromTheBinlog() throws Exception {
    try (MySqlTestDatabase db = new MySqlTestDatabase(Servers.mysqlWithoutGtids());
        BinlogTail tail = db.tail()) {
      db.run(create());
      assertThat(tail.catchUp())
          .singleElement()
          .extracting(event -> ((SourceEvent.TableDefined) event).definition())
          .isEqualTo(db.table("t"));
      assertThat(tail.eventLines()).as("corrections from the server's catalog").isEmpty();
      check(db, tail);
    }
  }

  @Test
  void jsonNumbersAreSpeltAsTheServerSpellsThem() throws Exception {
    Random random = new Random(1);
    String numbers =
        IntStream.range(0, 2000)
            .mapToObj(
                i ->
                    (i % 2 == 0 ? random.nextGaussian() : random.nextInt(1000))
                        * Math.pow(10, random.nextInt(60) - 30))
            .map(Object::toString)
            .collect(Collectors.joining(",", "[", "]"));
    try (MySqlTestDatabase db = new MySqlTestDatabase(Servers.mysql());
        BinlogTail tail = db.tail()) {
      db.run("CREATE TABLE t (v json); INSERT INTO t VALUES ('" + numbers + "')");
      assertThat(tail.rows().get(0).after().get("v").toString().split(", ", -1))
          .containsExactly(db.text("SELECT v FROM t").split(", ", -1));
    }
  }

  @Test
  void labelsThatTheCatalogCannotShowAreLookedUp() throws Exception {
    try (MySqlTestDatabase db = new MySqlTestDatabase(Servers.mysql())) {
      db.run("CREATE TABLE t (id int PRIMARY KEY, v enum('ice', '🧊'))");
      try (BinlogTail tail = db.tail()) {
        db.run("INSERT INTO t VALUES (1, 'ice'), (2, '🧊')");
        assertThat(tail.eventLines()).containsExactly("c t {id=1, v=ice}", "c t {id=2, v=🧊}");
        assertThat(db.read(db.table("t"), 1000)).last().isEqualTo(Map.of("id", 2L, "v", "🧊"));
      }
    }
  }

  private static String create() {
    return IntStream.range(0, CASES.size())
        .mapToObj(i -> "c" + i + " " + CASES.get(i).type())
        .collect(Collectors.joining(", ", "CREATE TABLE t (id int PRIMARY KEY, ", ")"));
  }

  /** Row n has each case's nth value. The last row is all NULL. */
  private static void check(MySqlTestDatabase db, BinlogTail tail) {
    int rows = CASES.stream().mapToInt(each -> each.pairs().size() / 2).max().orElseThrow() + 1;
    db.run("SET sql_mode = 'ALLOW_INVALID_DATES'");
    for (int row = 0; row < rows; row++) {
      int index = 2 * row;
      db.run(
          CASES.stream()
              .map(each -> String.valueOf(at(each, index)))
              .collect(Collectors.joining(", ", "INSERT INTO t VALUES (" + row + ", ", ")")));
    }
    SourceTable table = db.table("t");
    Map<String, List<Map<String, Object>>> ways = new LinkedHashMap<>();
    ways.put("inserted", tail.rows().stream().map(SourceEvent.RowChanged::after).toList());
    ways.put("read", db.read(table, 1000));
    ways.put("inspected", db.inspect(table));
    db.assertChunksHold(table, ways.get("inserted"));
    db.run("DELETE FROM t");
    ways.put("deleted", tail.rows().stream().map(SourceEvent.RowChanged::before).toList());
    SoftAssertions softly = new SoftAssertions();
    ways.forEach(
        (way, found) -> {
          assertThat(found).as(way).hasSize(rows);
          for (int row = 0; row < rows; row++) {
            for (int i = 0; i < CASES.size(); i++) {
              softly
                  .assertThat(found.get(row).getOrDefault("c" + i, "absent"))
                  .as("%s, %s", CASES.get(i).type(), way)
                  .isEqualTo(at(CASES.get(i), 2 * row + 1));
            }
          }
        });
    softly.assertAll();
  }

  private static Object at(Case each, int index) {
    return index < each.pairs().size() ? each.pairs().get(index) : null;
  }
}
