package dev.firn.verify;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.change.ApproximateValue;
import dev.firn.change.MissingValue;
import dev.firn.change.ValueType;
import java.math.BigInteger;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

class TargetTableReaderTest {
  private static final ValueType MONEY = ValueType.decimal(5, 2);

  private static @Nullable Object cell(
      ValueType.Kind kind, @Nullable String text, @Nullable String overflow) {
    return TargetTableReader.cell(ValueType.of(kind), text, overflow);
  }

  @Test
  void snowflakesTextBecomesTheFormThatTheSourceGives() {
    assertThat(cell(ValueType.Kind.INTEGER, "7", null)).isEqualTo(BigInteger.valueOf(7));
    assertThat(cell(ValueType.Kind.FLOAT, "-201326592:0:0", null)).isEqualTo(-1.5);
    assertThat(cell(ValueType.Kind.TIME, "13:14:00.000000", null)).isEqualTo("13:14:00");
    assertThat(cell(ValueType.Kind.INSTANT, "2024-02-29T13:14:15.500000Z", null))
        .isEqualTo("2024-02-29T13:14:15.5Z");
    assertThat(cell(ValueType.Kind.TEXT, null, null)).isNull();
  }

  @Test
  void anOverflowStandsForTheValueIfItsColumnHasWhatFirnWrites() {
    assertThat(cell(ValueType.Kind.DATE, null, "infinity")).isEqualTo("infinity");
    assertThat(TargetTableReader.cell(MONEY, "1.24", "1.235")).isEqualTo("1.235");
    assertThat(TargetTableReader.cell(MONEY, null, "12345.6")).isEqualTo("12345.6");
  }

  @Test
  void aColumnThatWasChangedBesideItsOverflowDoesNotPassForTheValue() {
    assertThat(TargetTableReader.cell(MONEY, "9.99", "1.235"))
        .isEqualTo(new ApproximateValue("9.99", "1.235"));
    assertThat(cell(ValueType.Kind.DATE, "2024-01-01", "infinity"))
        .isEqualTo(new ApproximateValue("2024-01-01", "infinity"));
  }

  @Test
  void aValueThatWasLeftOutStaysMissing() {
    MissingValue missing = MissingValue.tooLarge(9, "Kafka");

    assertThat(cell(ValueType.Kind.TEXT, null, missing.text())).isEqualTo(missing);
  }
}
