package dev.firn.buffer.format;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Random;
import java.util.function.Function;
import org.junit.jupiter.api.Test;

class PlainTemporalsTest {
  private static final long DAY = 86_400_000_000L;

  @Test
  void readsAllOrdinaryValuesAndNothingThatPrintsOtherwise() {
    Random random = new Random(16);
    for (int round = 0; round < 5_000; round++) {
      // The years 0 to 9999.
      long day = random.nextLong(-719_528, 2_932_897);
      long unit = (long) Math.pow(10, random.nextInt(9));
      long time = random.nextLong(DAY) / unit * unit;
      long stamp = day * DAY + time;
      check("date", day, PlainTemporals::date, random);
      check("time-micros", time, PlainTemporals::time, random);
      check("timestamp-micros", stamp, text -> PlainTemporals.timestamp(text, "Z"), random);
      check("local-timestamp-micros", stamp, text -> PlainTemporals.timestamp(text, ""), random);
    }
  }

  private static void check(String type, long value, Function<String, Long> read, Random random) {
    String text = AvroLogicalTypes.temporal(type, value);
    assertThat(read.apply(text)).as(text).isEqualTo(value);

    int at = random.nextInt(text.length() + 1);
    String garbled =
        text.substring(0, at)
            + "00123456789.:-TZ ".charAt(random.nextInt(17))
            + text.substring(Math.min(text.length(), at + random.nextInt(3)));
    Long number = read.apply(garbled);
    if (number != null) {
      assertThat(AvroLogicalTypes.temporal(type, number)).isEqualTo(garbled);
    }
  }
}
