package dev.firn.source.mysql.value;

import static com.github.shyiko.mysql.binlog.event.deserialization.AbstractRowsEventDataDeserializer.asBigDecimal;
import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.change.TextBuffer;
import java.util.Random;
import org.junit.jupiter.api.Test;

class BinlogDecimalsTest {
  @Test
  void printsEveryPrecisionAndScaleAsTheBinlogClientReadsIt() {
    Random random = new Random(16);
    for (int round = 0; round < 10_000; round++) {
      int precision = random.nextInt(1, 66);
      int scale = random.nextInt(Math.min(30, precision) + 1);
      byte[] stored = randomDecimal(precision - scale, scale, random);
      assertThat(BinlogDecimals.size(precision, scale)).isEqualTo(stored.length);

      TextBuffer out = new TextBuffer();
      BinlogDecimals.print(new BinlogBytes(stored), precision, scale, out);
      assertThat(out).hasToString(asBigDecimal(precision, scale, stored).toPlainString());
    }
  }

  private static byte[] randomDecimal(int whole, int scale, Random random) {
    TextBuffer groups = new TextBuffer();
    addGroup(whole % 9, groups, random);
    for (int i = 0; i < whole / 9 + scale / 9; i++) {
      addGroup(9, groups, random);
    }
    addGroup(scale % 9, groups, random);
    byte[] stored = groups.take();
    stored[0] = (byte) (stored[0] ^ 0x80);
    int sign = random.nextBoolean() ? 0xFF : 0;
    for (int i = 0; i < stored.length; i++) {
      stored[i] = (byte) (stored[i] ^ sign);
    }
    return stored;
  }

  private static void addGroup(int digits, TextBuffer groups, Random random) {
    int group = random.nextInt((int) Math.pow(10, digits)) >> random.nextInt(32);
    for (int size = Math.min(4, (digits + 1) / 2); size > 0; size--) {
      groups.write(group >> (8 * (size - 1)));
    }
  }
}
