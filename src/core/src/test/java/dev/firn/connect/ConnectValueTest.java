package dev.firn.connect;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.DecimalNode;
import dev.firn.change.ValueType;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.Random;
import org.junit.jupiter.api.Test;

class ConnectValueTest {
  @Test
  void aNumberBecomesADoubleOnlyIfThatKeepsItsDigits() {
    Random random = new Random(1);
    for (int round = 0; round < 5000; round++) {
      long digits = random.nextLong() % (long) Math.pow(10, 13 + random.nextInt(6));
      BigDecimal sent = BigDecimal.valueOf(digits, random.nextInt(700) - 350);
      Object value =
          ConnectValue.inferred(new DecimalNode(sent)).as(ValueType.of(ValueType.Kind.FLOAT));
      if (value instanceof Double real) {
        MathContext asSent = new MathContext(sent.stripTrailingZeros().precision());
        assertThat(
                sent.compareTo(BigDecimal.valueOf(real)) == 0
                    || sent.compareTo(new BigDecimal(real).round(asSent)) == 0)
            .as("%s", sent)
            .isTrue();
      } else {
        assertThat(value).isEqualTo(sent.toPlainString());
      }
    }
  }
}
