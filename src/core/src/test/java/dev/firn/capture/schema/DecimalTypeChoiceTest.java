package dev.firn.capture.schema;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.change.Column;
import dev.firn.change.ValueType;
import dev.firn.change.ValueType.Kind;
import dev.firn.source.SourceColumn;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DecimalTypeChoiceTest {

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          decimal(65,30) | decimal(65,30) | true  | false | TEXT
          decimal(60,30) | decimal(65,30) | true  | false | TEXT
          amount         | amount         | true  | false | TEXT
          amount         | renamed_domain | false | false | TEXT
          varchar(80)    | decimal(65,30) | true  | false | DECIMAL
          decimal(65,30) | decimal(65,30) | false | true  | DECIMAL
          """)
  void aTextColumnStaysTextWhileItsSourceHoldsDecimals(
      String was, String is, boolean rewritten, boolean replacesText, Kind kind) {
    Column former = new Column(1, "a", ValueType.of(Kind.TEXT), was);
    SourceColumn now = new SourceColumn("a", ValueType.decimal(65, 30), is, true);

    assertThat(new DecimalTypeChoice(rewritten, replacesText).typeOf(former, now).kind())
        .isEqualTo(kind);
  }
}
