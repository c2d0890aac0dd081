package dev.firn.warehouse.changelog;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.change.ValueType;
import dev.firn.change.ValueType.Kind;
import dev.firn.warehouse.SnowflakeTypes;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ChangeLogCellTest {

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      DATE      | 2024-02-29                     | true
      DATE      | 0001-01-01                     | true
      DATE      | 1582-10-10                     | true
      DATE      | 2023-02-29                     | false
      DATE      | 0000-01-01                     | false
      DATE      | 2024-00-10                     | false
      DATE      | 12000-01-01                    | false
      DATE      | 0044-03-15 BC                  | false
      DATE      | infinity                       | false
      TIME      | 23:59:59.999999                | true
      TIME      | 00:00:00                       | true
      TIME      | 24:00:00                       | false
      TIME      | -1:30:00                       | false
      TIME      | 838:59:59                      | false
      TIME      | 10:00:00.1234567               | false
      TIMESTAMP | 9999-12-31T23:59:59.999999     | true
      TIMESTAMP | 0000-00-00 00:00:00            | false
      TIMESTAMP | 2024-01-01T00:00:00Z           | false
      INSTANT   | 1970-01-01T00:00:01Z           | true
      INSTANT   | 1970-01-01T00:00:01            | false
      INSTANT   | -infinity                      | false
      BINARY    | AP8Q                           | true
      BINARY    | ``                             | true
      BINARY    | AP8                            | false
      BOOLEAN   | maybe                          | false
      INTEGER   | 18446744073709551615           | true
      INTEGER   | 1.5                            | false
      JSON      | {"a": [1, null, {"B": "x"}]}   | true
      JSON      | null                           | true
      JSON      | 12345678901234567890123456789  | true
      JSON      | 2e23                           | true
      JSON      | 1e400                          | false
      JSON      | 1.23456789012345678901e5       | false
      JSON      | 0.123456789012345678901234567890123456789 | false
      JSON      | {"a": 1, "a": 2}               | false
      JSON      | "\\ud83e\\uddca"               | true
      JSON      | "\\ud83e"                      | false
      JSON      | [1,]                           | false
      JSON      | "open                          | false
      JSON      | 1 2                            | false
      JSON      | ``                             | false
      """)
  void fitsOnlyWhatItsColumnHoldsUnchanged(Kind kind, String text, boolean fits) {
    assertThat(ChangeLogCell.of(ValueType.of(kind), text)).isEqualTo(new ChangeLogCell(text, fits));
  }

  @Test
  void aDecimalFitsExactlyWhenNoDigitWouldBeLost() {
    Random random = new Random(1);
    for (int i = 0; i < 20_000; i++) {
      int precision = 1 + random.nextInt(38);
      int scale = random.nextInt(Math.min(precision, 37) + 1);
      BigDecimal value =
          new BigDecimal(new BigInteger(random.nextInt(130), random), random.nextInt(44) - 4);
      value =
          (random.nextBoolean() ? value : value.negate())
              .setScale(Math.max(0, value.scale()) + random.nextInt(3));
      boolean fits =
          value.stripTrailingZeros().scale() <= scale
              && value.abs().compareTo(BigDecimal.TEN.pow(precision - scale)) < 0;

      assertThat(
              ChangeLogCell.of(ValueType.decimal(precision, scale), value.toPlainString()).fits())
          .as("%s in (%d,%d)", value, precision, scale)
          .isEqualTo(fits);
    }
  }

  /** The stored hash of a row without a key depends on it, and Java 17 would print more digits. */
  @Test
  void aFloatHasItsShortestDigitsOnAnyJava() {
    assertThat(ChangeLogCell.of(ValueType.of(Kind.FLOAT), Double.valueOf("2e23")).text())
        .isEqualTo("2.0E23");
  }

  @Test
  void floatsAreSpeltAsSnowflakeReadsThem() {
    assertThat(
            Stream.of(0.1, Double.NaN, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY)
                .map(value -> ChangeLogCell.of(ValueType.of(Kind.FLOAT), value)))
        .containsExactly(
            new ChangeLogCell("0.1", true),
            new ChangeLogCell("NaN", true),
            new ChangeLogCell("inf", true),
            new ChangeLogCell("-inf", true));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      38 | 10  | NUMBER(38,10)
      3  | -2  | NUMBER(5,0)
      3  | 5   | NUMBER(5,5)
      38 | 38  | NUMBER(38,37)
      65 | 30  | NUMBER(38,18)
      40 | 2   | NUMBER(38,2)
      5  | 50  | NUMBER(38,18)
      41 | 2   | VARCHAR
      3  | -36 | VARCHAR
      """)
  void aDecimalIsANumberUnlessItHasTooManyWholeDigits(int precision, int scale, String type) {
    assertThat(SnowflakeTypes.of(ValueType.decimal(precision, scale))).isEqualTo(type);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      1.2300000 | true  |
      1.235     | false | 1.24
      -1.235    | false | -1.24
      -0.001    | false | 0.00
      99.994    | false | 99.99
      99.995    | false |
      100       | false |
      NaN       | false |
      -Infinity | false |
      1e9999999 | false |
      """)
  void aDecimalIsRoundedWhereThatMakesItFit(String text, boolean fits, String rounded) {
    assertThat(ChangeLogCell.of(ValueType.decimal(4, 2), text))
        .isEqualTo(new ChangeLogCell(text, fits, rounded));
  }
}
