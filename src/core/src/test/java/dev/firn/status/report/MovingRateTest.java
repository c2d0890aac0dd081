package dev.firn.status.report;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.function.LongUnaryOperator;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class MovingRateTest {
  private static List<Long> rates(Duration window, LongUnaryOperator countAtSecond) {
    MovingRate rate = new MovingRate(window, Instant.EPOCH);
    return LongStream.rangeClosed(1, 100)
        .mapToObj(n -> rate.next(Instant.ofEpochSecond(2 * n), countAtSecond.applyAsLong(2 * n)))
        .toList();
  }

  @Test
  void aLoaderThatLandsAFileEveryTwentySecondsHasARateBetweenThem() {
    assertThat(rates(Duration.ofMinutes(1), second -> second / 20 * 2000).subList(40, 100))
        .containsOnly(100L);
  }

  @Test
  void withoutAStretchItIsThatSinceTheLastReading() {
    assertThat(rates(Duration.ZERO, second -> Math.min(second, 4) * 10)).startsWith(10L, 10L, 0L);
  }
}
