package dev.firn.verify;

import static dev.firn.verify.ComparisonFixtures.column;
import static dev.firn.verify.ComparisonFixtures.row;
import static dev.firn.verify.ComparisonFixtures.table;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.change.ValueType;
import dev.firn.source.InspectedRow;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RowTextTest {
  private static final ValueType TEXT = ValueType.of(ValueType.Kind.TEXT);

  private static String text(ComparedTable table, List<@Nullable Object> row) {
    return new RowText(table, table.identity()).of(row).toString();
  }

  private static String text(ValueType type, @Nullable Object value) {
    return text(table(List.of(), column("a", type)), row(value));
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
      TIMESTAMP; 0000-00-00 00:00:00;    0000-00-00 00:00:00|
      JSON;      {"b": 1, "a": 2};       {"a":2,"b":1}|
      """)
  void aValueIsSpeltAsInSnowflake(ValueType.Kind kind, String value, String text) {
    assertThat(text(ValueType.of(kind), value)).isEqualTo(text);
  }

  @Test
  void aDecimalIsSpeltWithItsOverflow() {
    ValueType money = ValueType.decimal(5, 2);

    assertThat(text(money, "1.5")).isEqualTo("1.50|");
    assertThat(text(money, "-999")).isEqualTo("-999.00|");
    assertThat(text(money, "1.500")).isEqualTo("1.50|");
    assertThat(text(money, "NaN")).isEqualTo("\\N\\XNaN|");
    assertThat(text(money, "1.235")).isEqualTo("1.24\\X1.235|");
    assertThat(text(money, "12345")).isEqualTo("\\N\\X12345|");
  }

  @Test
  void aFloatIsSpeltByItsBits() {
    assertThat(text(ValueType.of(ValueType.Kind.FLOAT), -2.5)).isEqualTo("-2:140737488355328:0|");
  }

  @Test
  void differentRowsHaveDifferentTexts() {
    ComparedTable table = table(List.of(), column("a", TEXT), column("b", TEXT));
    List<@Nullable Object> values = row(null, "", "|", "\\", "\\|", "\\N", "\\X", "a", "a|");

    assertThat(values.stream().flatMap(a -> values.stream().map(b -> text(table, row(a, b)))))
        .hasSize(81)
        .doesNotHaveDuplicates();
  }

  @Test
  void theSourcesBytesAreSpeltAsTheirValuesAre() {
    ValueType.Kind[] kinds = {ValueType.Kind.FLOAT, ValueType.Kind.TEXT};
    ComparedTable table = table(List.of(), column("a", ValueType.of(kinds[0])), column("b", TEXT));
    Object[] printed = {"-25e-1".getBytes(UTF_8), "é|".getBytes(UTF_8)};

    assertThat(text(table, new InspectedRow(kinds, printed)))
        .isEqualTo(text(table, row(-2.5, "é|")));
  }
}
