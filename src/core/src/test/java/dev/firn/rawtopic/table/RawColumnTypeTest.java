package dev.firn.rawtopic.table;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.firn.buffer.format.UnreadableException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RawColumnTypeTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          NUMBER(5,2)      | 123.450                      | 123.45
          NUMBER(5,2)      | "-0.5"                       | -0.5
          NUMBER(5,2)      | 1.005                        |
          NUMBER(5,2)      | 1000                         |
          NUMBER(38,0)     | "007"                        |
          NUMBER(38,0)     | 1e999999999                  |
          NUMBER(38,0)     | [1]                          |
          FLOAT            | 0.1                          | 0.1
          FLOAT            | "-Infinity"                  | -inf
          FLOAT            | 9007199254740993             |
          BOOLEAN          | 1                            |
          VARCHAR(2)       | "😀😀"                       | 😀😀
          VARCHAR(2)       | 100                          |
          BINARY(8)        | "CAFE"                       | CAFE
          BINARY(8)        | "no"                         |
          DATE             | "2023-02-29"                 |
          DATE             | 19782                        |
          TIME(3)          | "01:02:03.0001"              |
          TIMESTAMP_NTZ(9) | "2024-02-29 01:02:03Z"       | 2024-02-29T01:02:03
          TIMESTAMP_NTZ(9) | "2024-02-29T01:02:03+01:00"  |
          TIMESTAMP_TZ(6)  | "2024-02-29T01:02:03+01:00"  | 2024-02-29T01:02:03+01:00
          TIMESTAMP_TZ(6)  | "2024-02-29T01:02:03"        |
          """)
  void aColumnTakesOnlyWhatItHoldsUnchanged(String type, String json, String sent) {
    JsonNode fitted = RawColumnType.parse(type).fit(VariantJson.forVariant(VariantJson.read(json)));
    assertThat(fitted == null ? null : VariantJson.text(fitted)).isEqualTo(sent);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      NUMBER(5,2)   | -1.005                                      | -1.01
      NUMBER(5,2)   | 999.995                                     |
      NUMBER(5,2)   | "NaN"                                       |
      NUMBER(38,18) | 1.1234567890123456789012345678901234567890  | 1.123456789012345679
      NUMBER(38,9)  | 1.234567890123456789012e-50                 | 0
      FLOAT         | 9007199254740993                            | 9.007199254740992E15
      BOOLEAN       | 1                                           |
      """)
  void aNumberThatDoesNotFitIsRoundedWhereThatHelps(String type, String json, String sent) {
    JsonNode rounded =
        RawColumnType.parse(type).round(VariantJson.forVariant(VariantJson.read(json)));
    assertThat(rounded == null ? null : VariantJson.text(rounded)).isEqualTo(sent);
  }

  @ParameterizedTest
  @CsvSource({"10, 2, '(38,2)'", "0, 4, '(38,4)'", "65, 30, '(38,18)'", "5, -2, '(38,0)'"})
  void aDeclaredDecimalIsANumber(int precision, int scale, String size) {
    assertThat(TypedRowMapper.decimal(precision, scale)).isEqualTo("NUMBER" + size);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          {"a":1,"a":2} | a name twice
          {} {}         | not JSON
          "\\ud800"     | surrogate
          NaN           | not JSON
          """)
  void whatAVariantWouldChangeOrRefuseIsUnreadable(String json, String cause) {
    assertThatThrownBy(() -> VariantJson.forVariant(VariantJson.read(json)))
        .isInstanceOf(UnreadableException.class)
        .hasMessageContaining(cause);
  }
}
