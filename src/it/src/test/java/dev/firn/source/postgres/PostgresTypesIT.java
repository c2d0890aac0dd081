package dev.firn.source.postgres;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.firn.change.ApproximateValue;
import dev.firn.change.Column;
import dev.firn.change.ColumnErasure;
import dev.firn.change.TableSchema;
import dev.firn.demo.database.LocalEngine;
import dev.firn.source.SourceEvent.RowChanged;
import dev.firn.source.SourceEvent.TableDefined;
import dev.firn.source.SourceInspector;
import dev.firn.source.SourceTable;
import dev.firn.source.TableReader;
import dev.firn.testing.Database;
import dev.firn.warehouse.chunk.Chunk;
import dev.firn.warehouse.chunk.ChunkWriter;
import java.io.IOException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Each value through the log, a snapshot and the inspector. */
public class PostgresTypesIT {
  private static final ObjectMapper JSON =
      new ObjectMapper().enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS);

  /** Column type; literal; kind; value. */
  private static final String CASES =
      """
      bigint; -9223372036854775808; INTEGER; -9223372036854775808
      int DEFAULT 7; NULL; INTEGER; null
      numeric(38,10); -0.0000000001; DECIMAL; -0.0000000001
      numeric(5,2); 'NaN'; DECIMAL; NaN
      numeric(39,0); 1e38; TEXT; 100000000000000000000000000000000000000
      numeric; 1.500; DECIMAL; 1.500
      price; 12.3; DECIMAL; 12.30
      money; -1234567.89; DECIMAL; -1234567.89
      real; 0.1; FLOAT; 0.1
      real; '-Infinity'; FLOAT; -Infinity
      double precision; 0.30000000000000004; FLOAT; 0.30000000000000004
      boolean; false; BOOLEAN; false
      text; E'tab\\there \\\\N 雪'; TEXT; tab\there \\N 雪
      text; '__debezium_unavailable_value'; TEXT; __debezium_unavailable_value
      char(4); 'ab'; TEXT; ab\s\s
      bytea; '\\x00ff10'; BINARY; AP8Q
      date; '1582-10-10'; DATE; 1582-10-10
      date; '0044-03-15 BC'; DATE; 0044-03-15 BC
      time; '24:00'; TIME; 24:00:00
      time; '01:02:03.500'; TIME; 01:02:03.5
      timetz; '01:02:03+05:45'; TEXT; 01:02:03+05:45
      timestamp; '2024-03-10 02:30:00.000001'; TIMESTAMP; 2024-03-10T02:30:00.000001
      timestamp; '12000-01-01'; TIMESTAMP; 12000-01-01 00:00:00
      timestamptz; '1900-01-01 12:00:00.12+02'; INSTANT; 1900-01-01T10:00:00.12Z
      timestamptz; '-infinity'; INSTANT; -infinity
      timestamptz; '0001-01-01 00:00:00+01'; INSTANT; 0001-12-31 23:00:00+00 BC
      interval; '-1 year 3 days 04:05:06.5'; TEXT; P-1Y3DT4H5M6.5S
      inet; '10.0.0.1'; TEXT; 10.0.0.1
      bit(3); B'010'; TEXT; 010
      point; '(1,2.5)'; TEXT; (1,2.5)
      tstzrange; '[2024-01-01 12:00+02,)'; TEXT; ["2024-01-01 10:00:00+00",)
      mood; 'on edge'; TEXT; on edge
      jsonb; 'null'; JSON; null
      json; '{"b": 1, "a": [2]}'; JSON; {"b":1,"a":[2]}
      hstore; 'a=>NULL, "q\\"x"=>"NULL"'; JSON; {"a":null,"q\\"x":"NULL"}
      int[]; '[0:1][1:2]={{1,NULL},{3,4}}'; JSON; [[1,null],[3,4]]
      text[]; ARRAY['a,b', 'NULL', NULL, '', '{"x\\}']; JSON; ["a,b","NULL",null,"","{\\"x\\\\}"]
      float8[]; '{NaN,1.5}'; JSON; ["NaN",1.5]
      box[]; ARRAY['(1,1),(0,0)'::box, '(2,2),(0,0)']; JSON; ["(1,1),(0,0)","(2,2),(0,0)"]
      timestamptz[]; '{"2024-01-01 12:00+02"}'; JSON; ["2024-01-01T10:00:00+00:00"]
      place; ROW('', NULL, NULL); JSON; {"city":"","floors":null,"info":null}
      place[]; ARRAY[ROW('Bern, "CH"', '{1,2}', '{"k": [null]}')::place, NULL]; JSON; [{"city":"Bern, \\"CH\\"","floors":[1,2],"info":{"k":[null]}},null]
      """;

  private static final String TYPES =
      """
      CREATE EXTENSION hstore; CREATE TYPE mood AS ENUM ('calm', 'on edge');
      CREATE DOMAIN amount AS numeric(8,2); CREATE DOMAIN price AS amount;
      CREATE TYPE place AS (city text, floors int[], info jsonb)""";

  @Test
  void everyTypeHasOneValueHoweverItIsRead() throws IOException {
    List<String[]> cases = CASES.lines().map(line -> line.split("; ", -1)).toList();
    try (Database db = Database.of(LocalEngine.POSTGRES);
        PostgresStreamFixture fixture = new PostgresStreamFixture(db)) {
      db.execute(
          TYPES,
          "ALTER DATABASE %s SET DateStyle = 'German'; ALTER DATABASE %1$s SET bytea_output = 'escape'"
              .formatted(db.name()));
      db.execute(
          IntStream.range(0, cases.size())
              .mapToObj(i -> "c" + i + " " + cases.get(i)[0])
              .collect(joining(", ", "CREATE TABLE t (id int PRIMARY KEY, ", ")")));
      SourceTable table =
          PostgresStreamFixture.only(TableDefined.class, fixture.open().drain())
              .get(0)
              .definition();
      db.execute(
          cases.stream()
              .map(each -> each[1])
              .collect(joining(", ", "INSERT INTO t VALUES (1, ", ")")));

      List<Map<String, Object>> readings = readings(fixture, table);
      assertThat(readings).hasSize(3);
      for (int i = 0; i < cases.size(); i++) {
        String[] each = cases.get(i);
        assertThat(table.columns().get(i + 1).type().kind()).as(each[0]).hasToString(each[2]);
        for (Map<String, Object> row : readings) {
          String value = String.valueOf(row.get("c" + i));
          assertThat(each[2].equals("JSON") ? JSON.readTree(value).toString() : value)
              .as(each[0])
              .isEqualTo(each[3]);
        }
      }
    }
  }

  @Test
  void nestedTextSurvivesAnyQuoting() throws SQLException, IOException {
    Random random = new Random(3);
    List<String> bits =
        List.of(
            "\"", "\\", ",", "(", ")", "{", "}", " ", "NULL", "=>", "é", "\n", "\t", "'", "a", "");
    Supplier<String> text =
        () ->
            random.nextInt(8) == 0
                ? null
                : random
                    .ints(random.nextInt(5), 0, bits.size())
                    .mapToObj(bits::get)
                    .collect(joining());
    try (Database db = Database.of(LocalEngine.POSTGRES);
        PostgresStreamFixture fixture = new PostgresStreamFixture(db);
        Connection connection = db.connect()) {
      db.execute(
          "CREATE EXTENSION hstore; CREATE TYPE inside AS (a text, list text[], pairs hstore); CREATE TYPE outside AS (b text, insides inside[])",
          "CREATE TABLE t (id int PRIMARY KEY, v outside[])");
      SourceTable table =
          PostgresStreamFixture.only(TableDefined.class, fixture.open().drain())
              .get(0)
              .definition();
      int rows = 200;
      try (PreparedStatement insert =
          connection.prepareStatement(
              "INSERT INTO t VALUES (?, ARRAY[ROW(?, ARRAY[ROW(?, ARRAY[?, ?], hstore(coalesce(?, 'k'), ?))::inside])::outside])")) {
        for (int id = 0; id < rows; id++) {
          insert.setInt(1, id);
          for (int place = 2; place <= 7; place++) {
            insert.setString(place, text.get());
          }
          insert.execute();
        }
      }
      List<String> expected = db.query("SELECT to_json(v) FROM t ORDER BY id");
      List<Map<String, Object>> readings = readings(fixture, table);
      assertThat(readings).hasSize(3 * rows);
      for (Map<String, Object> row : readings) {
        assertThat(JSON.readTree((String) row.get("v")))
            .isEqualTo(JSON.readTree(expected.get(((Long) row.get("id")).intValue())));
      }
    }
  }

  @Test
  void unusualBoundsAreKeptBesideTheArrayAtAnyDepth() {
    try (Database db = Database.of(LocalEngine.POSTGRES);
        PostgresStreamFixture fixture = new PostgresStreamFixture(db)) {
      db.execute(
          "CREATE DOMAIN row_of AS int[]; CREATE TYPE holder AS (list int[])",
          "CREATE TABLE t (a int[] PRIMARY KEY, b row_of[], c holder[], d text[])");
      SourceTable table =
          PostgresStreamFixture.only(TableDefined.class, fixture.open().drain())
              .get(0)
              .definition();
      db.execute(
          "INSERT INTO t VALUES ('[1:1][0:1]={{7,8}}', ARRAY['[2:2]={1}'::row_of], ARRAY[ROW('[0:0]={5}')::holder], ARRAY['[0:0]={5}'])");
      Map<String, Object> expected =
          Map.of(
              "a", new ApproximateValue("[[7,8]]", "[1:1][0:1]={{7,8}}"),
              "b", new ApproximateValue("[[1]]", "{\"[2:2]={1}\"}"),
              "c", new ApproximateValue("[{\"list\":[5]}]", "{\"([0:0]={5})\"}"),
              "d", "[\"[0:0]={5}\"]");
      assertThat(readings(fixture, table)).containsExactly(expected, expected, expected);
      try (TableReader reader = fixture.source.reader()) {
        assertThat(reader.readByKey(table, List.of(Map.of("a", expected.get("a")))))
            .containsExactly(expected);
      }
    }
  }

  @Test
  void awkwardValuesGiveTheSameChunkFromBytes() {
    try (Database db = Database.of(LocalEngine.POSTGRES);
        PostgresStreamFixture fixture = new PostgresStreamFixture(db)) {
      db.execute(
          """
          CREATE TABLE t (v text, j json, b bytea, at timestamp, instant timestamptz, n numeric, f float8, last text);
          CREATE CAST (bytea AS text) WITHOUT FUNCTION; SELECT setseed(0.5);
          INSERT INTO t SELECT v, to_json(v), substr(sha256(n::text::bytea), 1, n % 9), at, at, (n - 250) / 7.0, (n - 250) * 10.0 ^ (n % 30 - 15), v
          FROM generate_series(1, 500) n,
            LATERAL (SELECT string_agg((ARRAY['\\', 'N', E'\\t', E'\\n', E'\\r', E'\\b', chr(1), chr(11), chr(12), '"', ',', 'é', '😀', chr(65279), 'plain text', ''])[1 + floor(random() * 16)], '') AS v
              FROM generate_series(1, n % 12)) texts,
            LATERAL (SELECT (ARRAY['infinity', '0001-01-01 BC', '10000-01-01', '2024-02-29 01:02:03.45', '0001-01-01', NULL]::timestamp[])[1 + n % 6] AS at) times;
          INSERT INTO t (v, j) VALUES ('\\x61e9'::bytea::text, '{"a": 1, "a": 2}'), (repeat('é', 600000), NULL)""");
      SourceTable table =
          PostgresStreamFixture.only(TableDefined.class, fixture.open().drain())
              .get(0)
              .definition();
      List<Map<String, Object>> readings = readings(fixture, table);
      assertThat(readings).hasSize(2 * 502);
      assertThat(readings.subList(0, 500)).isEqualTo(readings.subList(502, 1002));
    }
  }

  private static void assertBytesGiveTheSameChunk(
      PostgresStreamFixture fixture, SourceTable table) {
    List<Column> columns = new ArrayList<>();
    table
        .columns()
        .forEach(each -> columns.add(new Column(columns.size() + 1, each.name(), each.type(), "")));
    TableSchema schema =
        new TableSchema(table.id(), 1, 1, columns, List.of(), List.of(), ColumnErasure.NONE);
    try (TableReader reader = fixture.source.reader();
        ChunkWriter ofBytes = new ChunkWriter(schema, 1 << 22);
        ChunkWriter ofMaps = new ChunkWriter(schema, 1 << 22)) {
      reader.read(table, null, Integer.MAX_VALUE, ofBytes);
      reader
          .read(table, null, Integer.MAX_VALUE)
          .rows()
          .forEach(row -> ofMaps.row(schema.columnNames(), row));
      assertThat(ofBytes.takeChunks())
          .extracting(Chunk::file)
          .containsExactlyElementsOf(ofMaps.takeChunks().stream().map(Chunk::file).toList());
      assertThat(ofBytes.takeRowsApart()).isEqualTo(ofMaps.takeRowsApart());
    }
  }

  /** What the log has had since the last look, then a snapshot, then the inspector. */
  public static List<Map<String, Object>> readings(
      PostgresStreamFixture fixture, SourceTable table) {
    List<Map<String, Object>> rows = new ArrayList<>();
    PostgresStreamFixture.only(RowChanged.class, fixture.drain())
        .forEach(change -> rows.add(change.after()));
    assertBytesGiveTheSameChunk(fixture, table);
    try (TableReader reader = fixture.source.reader();
        TableReader.ConsistentRead consistent = reader.openConsistentRead(table);
        SourceInspector inspector = fixture.source.inspector()) {
      rows.addAll(consistent.next(Integer.MAX_VALUE).rows());
      inspector.scan(
          table,
          values -> {
            Map<String, Object> row = new HashMap<>();
            IntStream.range(0, values.size())
                .forEach(i -> row.put(table.columns().get(i).name(), values.get(i)));
            rows.add(row);
          });
    }
    return rows;
  }
}
