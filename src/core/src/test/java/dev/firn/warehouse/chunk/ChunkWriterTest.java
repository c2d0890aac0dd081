package dev.firn.warehouse.chunk;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.change.ApproximateValue;
import dev.firn.change.Column;
import dev.firn.change.ColumnErasure;
import dev.firn.change.MissingValue;
import dev.firn.change.TableId;
import dev.firn.change.TableSchema;
import dev.firn.change.ValueType;
import dev.firn.change.ValueType.Kind;
import dev.firn.warehouse.changelog.RowKeyBuilder;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ChunkWriterTest {
  private static final Map<ValueType, List<Object>> VALUES = new LinkedHashMap<>();

  static {
    VALUES.put(
        ValueType.of(Kind.TEXT),
        List.of(
            "",
            " ",
            "a,b",
            "\"",
            "\"\"",
            "a\nb",
            "\r\n",
            "\r",
            "\\N",
            "\\",
            "null",
            "\0",
            "\uFEFFa",
            "#",
            " a ",
            "é😀",
            "x".repeat(40),
            new ApproximateValue("a?", "\\x61ff"),
            new MissingValue("lost")));
    VALUES.put(
        ValueType.of(Kind.INTEGER),
        List.of(0L, Long.MIN_VALUE, BigInteger.TWO.pow(64), BigInteger.TEN.pow(40)));
    VALUES.put(ValueType.decimal(5, 2), List.of("1.50", "-0.01", "1.005", "1000.00", "NaN"));
    VALUES.put(
        ValueType.of(Kind.FLOAT), List.of(1.0, -0.0, 1e300, Double.NaN, Double.NEGATIVE_INFINITY));
    VALUES.put(ValueType.of(Kind.BOOLEAN), List.of(true, false));
    VALUES.put(ValueType.of(Kind.BINARY), List.of("", "AAE="));
    VALUES.put(
        ValueType.of(Kind.DATE), List.of("2024-02-29", "2023-02-29", "infinity", "0000-00-00"));
    VALUES.put(ValueType.of(Kind.TIME), List.of("13:14:15.5", "24:00:00", "-838:59:59"));
    VALUES.put(ValueType.of(Kind.INSTANT), List.of("2024-02-29T13:14:15.123456Z", "-infinity"));
    VALUES.put(
        ValueType.of(Kind.JSON),
        List.of(
            "{\"a\": [1, \"x,\\n\"]}",
            "null",
            "{\"a\":1,\"a\":2}",
            new ApproximateValue("[1]", "[0:0]={1}"),
            new ApproximateValue("[1e999]", "[0:0]={1e999}")));
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void everyRowComesBackAsItWasWhetherGivenAsBytesOrAsValues(boolean keyed) {
    TableSchema schema = schema(keyed);
    List<Map<String, Object>> rows = rows(schema, 2_000);
    List<Chunk> ofValues;
    try (ChunkWriter writer = new ChunkWriter(schema, 20_000)) {
      rows.forEach(row -> writer.row(schema.columnNames(), row));
      ofValues = writer.takeChunks();
      List<Map<String, Object>> apart = writer.takeRowsApart();

      assertThat(apart)
          .isNotEmpty()
          .allMatch(
              row ->
                  row.containsValue(BigInteger.TEN.pow(40))
                      || row.containsValue(new ApproximateValue("[1e999]", "[0:0]={1e999}")));
      assertThat(ofValues).hasSizeGreaterThan(3).allMatch(chunk -> chunk.textBytes() <= 20_000);
      assertThat(apart).isEqualTo(rows.stream().filter(apart::contains).toList());
      rows.removeAll(apart);
      assertThat(read(schema, ofValues)).isEqualTo(rows);
    }
    try (ChunkWriter writer = new ChunkWriter(schema, 20_000)) {
      for (Map<String, Object> row : rows) {
        for (Object value : row.values()) {
          if (value instanceof String || value instanceof Long) {
            byte[] padded = ("<" + value + ">").getBytes(UTF_8);
            writer.text(padded, 1, padded.length - 1);
          } else {
            writer.value(value);
          }
        }
        writer.endRow();
      }
      assertThat(writer.takeChunks())
          .extracting(Chunk::file)
          .containsExactlyElementsOf(ofValues.stream().map(Chunk::file).toList());
    }
  }

  @Test
  void aChunkLosesExactlyTheRowsOfTheGivenKeys() {
    TableSchema schema = schema(true);
    try (ChunkWriter writer = new ChunkWriter(schema, 1 << 20)) {
      rows(schema, 300).forEach(row -> writer.row(schema.columnNames(), row));
      Chunk whole = writer.takeChunks().get(0);
      List<Map<String, Object>> rows = read(schema, List.of(whole));
      RowKeyBuilder keys = new RowKeyBuilder(schema);
      Set<String> changed = rows.stream().limit(20).map(keys::keyOf).collect(toSet());

      assertThat(read(schema, List.of(whole.without(changed))))
          .isNotEmpty()
          .isEqualTo(rows.stream().filter(row -> !changed.contains(keys.keyOf(row))).toList());
      assertThat(whole.without(Set.of("7:no such"))).isSameAs(whole);
    }
  }

  @Test
  void keysThatOnlyShareAHashStay() {
    TableSchema schema =
        new TableSchema(
            new TableId("s", "p", "t"),
            1,
            1,
            List.of(new Column(1, "k", ValueType.of(Kind.TEXT), "")),
            List.of("k"),
            List.of("k"),
            ColumnErasure.NONE);
    try (ChunkWriter writer = new ChunkWriter(schema, 1 << 20)) {
      List.of("Aa", "BB").forEach(key -> writer.row(List.of("k"), Map.of("k", key)));
      assertThat(read(schema, List.of(writer.takeChunks().get(0).without(Set.of("2:Aa")))))
          .containsExactly(Map.of("k", "BB"));
    }
  }

  @Test
  void aRowThatIsTooLargeIsKeptApartWhole() {
    TableSchema schema = schema(false);
    Map<String, Object> large = rows(schema, 1).get(0);
    large.put("c0", "y".repeat(6_000));
    try (ChunkWriter writer = new ChunkWriter(schema, 20_000)) {
      writer.row(schema.columnNames(), large);
      assertThat(writer.takeChunks()).isEmpty();
      assertThat(writer.takeRowsApart()).containsExactly(large);
    }
  }

  private static TableSchema schema(boolean keyed) {
    List<Column> columns = new ArrayList<>();
    VALUES
        .keySet()
        .forEach(
            type -> columns.add(new Column(20 - columns.size(), "c" + columns.size(), type, "")));
    List<String> key = keyed ? List.of("c0", "c2", "c3") : List.of();
    return new TableSchema(new TableId("s", "p", "t"), 1, 1, columns, key, key, ColumnErasure.NONE);
  }

  private static List<Map<String, Object>> rows(TableSchema schema, int count) {
    Random random = new Random(16);
    List<Map<String, Object>> rows = new ArrayList<>();
    while (rows.size() < count) {
      Map<String, Object> row = new LinkedHashMap<>();
      for (Column column : schema.columns()) {
        List<Object> values = VALUES.get(column.type());
        row.put(
            column.name(),
            random.nextInt(6) == 0 ? null : values.get(random.nextInt(values.size())));
      }
      rows.add(row);
    }
    return rows;
  }

  private static List<Map<String, Object>> read(TableSchema schema, List<Chunk> chunks) {
    List<Map<String, Object>> rows = new ArrayList<>();
    chunks.forEach(chunk -> ChunkRows.of(schema, chunk.file()).forEachRemaining(rows::add));
    return rows;
  }
}
