package dev.firn.source.postgres.log;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ReplicationStallDetectorTest {

  @Test
  void aLongDecodeIsNoHangOrGetsLongerEachTime() {
    ReplicationStallDetector stalls = new ReplicationStallDetector(3);
    assertThat(IntStream.range(0, 20))
        .noneMatch(look -> stalls.isStalled(0, 7, look % 2 == 0 ? "ReorderBufferRead" : ""));

    assertThat(looksUntilStalled(stalls, 7)).isEqualTo(3);
    assertThat(looksUntilStalled(stalls, 7)).isEqualTo(6);
    assertThat(looksUntilStalled(stalls, 7)).isEqualTo(12);
    assertThat(looksUntilStalled(stalls, 8)).isEqualTo(3);
  }

  private static int looksUntilStalled(ReplicationStallDetector stalls, long received) {
    stalls.restart();
    int looks = 1;
    while (!stalls.isStalled(0, received, "")) {
      looks++;
    }
    return looks;
  }
}
