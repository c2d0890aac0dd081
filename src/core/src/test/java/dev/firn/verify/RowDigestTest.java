package dev.firn.verify;

import static dev.firn.verify.ComparisonFixtures.column;
import static dev.firn.verify.ComparisonFixtures.people;
import static dev.firn.verify.ComparisonFixtures.row;
import static dev.firn.verify.ComparisonFixtures.table;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.change.ValueType;
import java.math.BigInteger;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RowDigestTest {
  private static final ValueType TEXT = ValueType.of(ValueType.Kind.TEXT);

  /** What Snowflake's MD5_NUMBER_LOWER64 gives. */
  private static long md5(String text) throws NoSuchAlgorithmException {
    return new BigInteger(MessageDigest.getInstance("MD5").digest(text.getBytes(UTF_8)))
        .longValue();
  }

  private static long hash(ValueType type, @Nullable Object value) {
    return new RowDigest(table(List.of(), column("a", type)), 1).hash(row(value));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      textBlock =
          """
      TEXT;      a|b;                    a\\|b|
      TEXT;      ;                       \\N|
      TIME;      13:14:00;               13:14:00.000000|
      INSTANT;   2024-02-29T13:14:15.5Z; 2024-02-29T13:14:15.500000Z|
      INSTANT;   infinity;               infinity|
      JSON;      {"b": 1, "a": 2};       {"a":2,"b":1}|
      """)
  void aValueIsHashedAsSnowflakeSpellsIt(ValueType.Kind kind, String value, String text)
      throws Exception {
    assertThat(hash(ValueType.of(kind), value)).isEqualTo(md5(text));
  }

  @Test
  void aDecimalIsHashedWithItsOverflow() throws Exception {
    ValueType money = ValueType.decimal(5, 2);

    assertThat(hash(money, "1.5")).isEqualTo(md5("1.50|"));
    assertThat(hash(money, "1.235")).isEqualTo(md5("1.24\\X1.235|"));
    assertThat(hash(money, "12345")).isEqualTo(md5("\\N\\X12345|"));
  }

  @Test
  void aFloatIsHashedByItsBits() throws Exception {
    assertThat(hash(ValueType.of(ValueType.Kind.FLOAT), -2.5))
        .isEqualTo(md5("-2:140737488355328:0|"));
  }

  @Test
  void differentRowsHaveDifferentHashes() {
    RowDigest digest = new RowDigest(table(List.of(), column("a", TEXT), column("b", TEXT)), 1);
    List<@Nullable Object> values = row(null, "", "|", "\\", "\\|", "\\N", "\\X", "a", "a|");

    assertThat(values.stream().flatMap(a -> values.stream().map(b -> digest.hash(row(a, b)))))
        .hasSize(81)
        .doesNotHaveDuplicates();
  }

  @Test
  void aRowsRangeDependsOnItsKeyAlone() throws Exception {
    RowDigest digest = new RowDigest(people(true), 20_000);

    assertThat(List.of(digest.range(row(7L, "Ada")), digest.range(row(7L, "Eve"))))
        .containsOnly((int) Long.remainderUnsigned(md5("7|"), 100));
    assertThat(digest.rangeSql()).contains("\"ID\"").doesNotContain("NAME").endsWith(", 100)");
  }
}
