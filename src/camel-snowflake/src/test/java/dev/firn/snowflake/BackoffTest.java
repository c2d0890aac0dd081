package dev.firn.snowflake;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class BackoffTest {
  private static final Backoff FIRST = Backoff.doubling(ofMillis(500), ofSeconds(3));

  @Test
  void doublesUpToTheMaximum() {
    assertThat(Stream.iterate(FIRST, Backoff::next).limit(5).map(step -> step.delay().toMillis()))
        .containsExactly(500L, 1000L, 2000L, 3000L, 3000L);
  }

  @Test
  void aStepMayHaveItsOwnMaximum() {
    Backoff longer = FIRST.next().next().next(ofSeconds(60));

    assertThat(longer.delay()).isEqualTo(ofSeconds(4));
    assertThat(longer.next().delay()).isEqualTo(ofSeconds(3));
  }

  @Test
  void jitterTakesOffAtMostHalf() {
    assertThat(Stream.generate(FIRST::jitteredDelay).limit(100))
        .allSatisfy(delay -> assertThat(delay).isBetween(ofMillis(250), ofMillis(500)));
  }
}
