package dev.firn.standin.api;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import org.junit.jupiter.api.Test;

class ChannelRateTest {
  private final ChannelRate rate = new ChannelRate();

  private boolean admits(long millis, long bytes) {
    return rate.admits(Instant.ofEpochMilli(millis), bytes);
  }

  @Test
  void takesTenRequestsInAnySecond() {
    for (int i = 0; i < 10; i++) {
      assertThat(admits(50L * i, 1)).isTrue();
    }
    assertThat(admits(999, 1)).isFalse();
    assertThat(admits(1000, 1)).isTrue();
    assertThat(admits(1049, 1)).isFalse();
  }

  @Test
  void takesTwentyMegabytesASecond() {
    assertThat(admits(0, 15_000_000)).isTrue();
    assertThat(admits(500, 5_000_001)).isFalse();
    assertThat(admits(500, 5_000_000)).isTrue();
    assertThat(admits(1500, 60_000_000)).isTrue();
    assertThat(admits(4499, 1)).isFalse();
    assertThat(admits(4500, 1)).isTrue();
  }
}
