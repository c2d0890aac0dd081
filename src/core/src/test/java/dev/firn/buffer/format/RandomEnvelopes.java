package dev.firn.buffer.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.firn.change.ApproximateValue;
import dev.firn.change.Change;
import dev.firn.change.ChangeOrigin;
import dev.firn.change.Column;
import dev.firn.change.ColumnErasure;
import dev.firn.change.MissingValue;
import dev.firn.change.Op;
import dev.firn.change.TableId;
import dev.firn.change.TableSchema;
import dev.firn.change.TextBuffer;
import dev.firn.change.ValueType;
import dev.firn.change.ValueType.Kind;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;

/** Makes a random table's records: most as capture writes them, and some damaged. */
public final class RandomEnvelopes {
  private static final List<String> NAMES =
      List.of("a", "aa", "na me", "é\"\\", "op", "after", "🧊");
  private static final byte[] NOISE = "{}[],:\"\\-+.001eEun \n\0".getBytes(UTF_8);

  private final Random random;
  private final TableSchema schema;

  public RandomEnvelopes(long seed, TableId table, long version) {
    random = new Random(seed * 7919);
    List<String> names = new ArrayList<>(NAMES);
    Collections.shuffle(names, random);
    List<Column> columns = new ArrayList<>();
    for (String name : names.subList(0, 2 + random.nextInt(names.size() - 1))) {
      Kind kind = pick(Kind.values());
      ValueType type = kind == Kind.DECIMAL ? ValueType.decimal(6, 2) : ValueType.of(kind);
      columns.add(new Column(1 + 300 * NAMES.indexOf(name), name, type, ""));
    }
    List<String> key = names.subList(0, random.nextInt(3));
    schema = new TableSchema(table, version, version, columns, key, key, ColumnErasure.NONE);
  }

  public TableSchema schema() {
    return schema;
  }

  public byte[] next() throws IOException {
    Op op = rarely() ? Op.TRUNCATE : pick(Op.CREATE, Op.UPDATE, Op.DELETE, Op.READ);
    Instant time =
        Instant.ofEpochSecond(
            1_800_000_000 + random.nextInt(2), pick(0, 1_000, 20_000_000, 123_456_000));
    ChangeOrigin origin = new ChangeOrigin(time, pick(null, "7", "a\"é"), pick(null, "0/1A"));
    Map<String, Object> before = op == Op.DELETE || random.nextBoolean() ? row() : null;
    Change change =
        new Change(schema, 1, op, origin, before, op == Op.DELETE || rarely() ? null : row());
    byte[] value =
        random.nextInt(3) == 0
            ? AvroEnvelope.of(schema).write(change, 1, new TextBuffer())
            : new ChangeEncoder(Integer.MAX_VALUE, null).encode(change, "t", 1).value();
    if (random.nextInt(3) == 0) {
      value[random.nextInt(value.length)] =
          random.nextBoolean() ? NOISE[random.nextInt(NOISE.length)] : (byte) random.nextInt();
    }
    return rarely() ? Arrays.copyOf(value, random.nextInt(value.length)) : value;
  }

  private Map<String, Object> row() {
    Map<String, Object> row = new HashMap<>();
    for (Column column : schema.columns()) {
      if (!rarely()) {
        row.put(column.name(), rarely() ? oddValue() : usualValue(column.type().kind()));
      }
    }
    return row;
  }

  private Object usualValue(Kind kind) {
    return random.nextInt(8) == 0
        ? null
        : switch (kind) {
          case INTEGER -> pick(0L, random.nextLong(), -10L, BigInteger.TEN.pow(37));
          case DECIMAL ->
              pick("1.5", BigDecimal.valueOf(random.nextInt(-9999, 9999), 2).toString());
          case FLOAT ->
              pick(
                  -0.0,
                  3.0,
                  random.nextInt(1_000_000) / 1000.0,
                  random.nextGaussian(),
                  random.nextInt(1000) * Math.pow(10, random.nextInt(-8, 10)));
          case BOOLEAN -> random.nextBoolean();
          case TEXT ->
              pick("", "null", "a\"b\\c\n\1", "é€", "🧊", "long enough for its key to be a hash");
          case BINARY -> pick("", "AP8Q", "/w==");
          case DATE -> pick("2024-02-29", "0001-01-01");
          case TIME -> pick("00:00:00", "23:59:59.00012", "01:02:03.5");
          case TIMESTAMP -> pick("1969-12-31T23:59:59.999999", "2024-02-29T00:00:00");
          case INSTANT -> pick("1815-12-10T10:00:00.25Z", "2024-02-29T00:00:00Z");
          case JSON -> pick("null", "{\"a\": [1.50, \"\\\"🧊\\u00e9\"],\n\"b\": {}}", "\"text\"");
        };
  }

  private Object oddValue() {
    return pick(
        usualValue(pick(Kind.values())),
        "infinity",
        "1.005",
        "12000-01-01",
        "{\"a\": 1, \"a\": 2}",
        "half of \ud83e",
        Double.NaN,
        BigInteger.TEN.pow(38),
        new BigDecimal(pick("1.50", "12345678.5", "0.0005", "1E+400", "0.10000000000000001")),
        new ApproximateValue("1.00", "1.001"),
        new MissingValue("lost"));
  }

  private boolean rarely() {
    return random.nextInt(16) == 0;
  }

  @SafeVarargs
  private <T> T pick(T... choices) {
    return choices[random.nextInt(choices.length)];
  }
}
