package dev.firn.ops;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.change.Snapshot;
import dev.firn.ops.TableStatus.Progress;
import java.time.Instant;
import org.junit.jupiter.api.Test;

class ProgressTest {
  private static Snapshot snapshot(long endSeq, long rows) {
    return new Snapshot(1, 0, endSeq, null, rows, 1000, Instant.EPOCH);
  }

  @Test
  void theSlowerOfReadingAndLandingSetsTheTimeLeft() {
    assertThat(Progress.of(snapshot(0, 400), 100, 300, 10)).isEqualTo(new Progress(100, 1000, 90L));
    assertThat(Progress.of(snapshot(0, 400), 10, 0, 100)).isEqualTo(new Progress(400, 1000, 60L));
  }

  @Test
  void itGoesOnOnceTheSourceHasBeenRead() {
    assertThat(Progress.of(snapshot(9, 900), 0, 300, 10)).isEqualTo(new Progress(600, 900, 30L));
  }

  @Test
  void noTimeIsGivenWhileLandingStandsOrPastTheEstimate() {
    assertThat(Progress.of(snapshot(0, 400), 100, 400, 0)).isEqualTo(new Progress(0, 1000, null));
    assertThat(Progress.of(snapshot(0, 1200), 100, 100, 10))
        .isEqualTo(new Progress(1100, 1200, null));
  }
}
