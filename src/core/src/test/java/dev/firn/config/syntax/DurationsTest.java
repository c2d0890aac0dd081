package dev.firn.config.syntax;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DurationsTest {
  @Test
  void partsAddUpWhateverTheirSpacingAndCase() {
    List<String> units = List.of("d", "h", "m", "s", "ms");
    long[] millis = {86_400_000, 3_600_000, 60_000, 1000, 1};
    Random random = new Random(6);
    for (int round = 0; round < 1000; round++) {
      StringBuilder text = new StringBuilder();
      long total = 0;
      for (int unit = random.nextInt(5); unit < 5; unit += 1 + random.nextInt(5)) {
        int count = random.nextInt(1_000_000_000) >> random.nextInt(30);
        total += count * millis[unit];
        text.append(count)
            .append(" ".repeat(random.nextInt(2)))
            .append(units.get(unit))
            .append(" ".repeat(random.nextInt(2)));
      }
      String written =
          random.nextBoolean() ? text.toString() : text.toString().toUpperCase(Locale.ROOT);
      assertThat(Durations.parse(written)).as(written).contains(Duration.ofMillis(total));
    }
  }

  @Test
  void onlyZeroNeedsNoUnit() {
    assertThat(Durations.parse("0")).contains(Duration.ZERO);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"", "5", "m", "-5m", "1.5h", "1,5h", "5 months", "5m30", "99999999999999999999d"})
  void refusesWhatItWouldHaveToGuess(String text) {
    assertThat(Durations.parse(text)).isEmpty();
  }
}
