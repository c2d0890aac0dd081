package dev.firn.verify;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.change.ApproximateValue;
import dev.firn.change.ValueType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CanonicalValuesTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      DECIMAL | 12.500                         | 12.5
      DECIMAL | 100.00                         | 100
      INTEGER | 100                            | 100
      FLOAT   | -0.0                           | 0.0
      TEXT    | 1.50                           | 1.50
      JSON    | { "b": [1.0, null], "a": "x" } | {"a":"x","b":[1,null]}
      JSON    | 1e2                            | 100
      JSON    | 1.0000000000000002e0           | 1
      JSON    | 1.0000000000000002             | 1.0000000000000002
      JSON    | 1e400                          | 1E+400
      JSON    | {"a": 1, "a": 2}               | {"a": 1, "a": 2}
      JSON    | [1] 2                          | [1] 2
      """)
  void eachValueHasOneSpelling(ValueType.Kind kind, String value, String canonical) {
    assertThat(CanonicalValues.of(ValueType.of(kind), value)).isEqualTo(canonical);
  }

  @Test
  void anApproximationIsItsValueAndItsExactText() {
    ValueType type = ValueType.decimal(10, 2);

    assertThat(CanonicalValues.of(type, new ApproximateValue("1.50", "1.499")))
        .isEqualTo("1.5" + '\0' + "1.499");
  }
}
