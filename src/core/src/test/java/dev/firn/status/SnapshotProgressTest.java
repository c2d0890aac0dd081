package dev.firn.status;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.change.TableSnapshot;
import dev.firn.status.TableStatus.SnapshotProgress;
import java.time.Instant;
import org.junit.jupiter.api.Test;

class SnapshotProgressTest {
  /** It has read rows of 50 bytes, so many a second. */
  private static TableSnapshot snapshot(long endSeq, long rows, long rate) {
    return new TableSnapshot(
        1, 0, endSeq, null, rows, 1000, Instant.EPOCH, 50 * rows, 1000 * rows / rate);
  }

  @Test
  void theSlowerOfReadingAndLandingSetsTheTimeLeft() {
    assertThat(SnapshotProgress.of(snapshot(0, 400, 100), 300, 10))
        .isEqualTo(new SnapshotProgress(100, 5000, 1000, 90L));
    assertThat(SnapshotProgress.of(snapshot(0, 400, 10), 0, 100))
        .isEqualTo(new SnapshotProgress(400, 20000, 1000, 60L));
  }

  @Test
  void itGoesOnOnceTheSourceHasBeenRead() {
    assertThat(SnapshotProgress.of(snapshot(9, 900, 100), 300, 10))
        .isEqualTo(new SnapshotProgress(600, 30000, 900, 30L));
  }

  @Test
  void noTimeIsGivenWhileLandingStandsOrPastTheEstimate() {
    assertThat(SnapshotProgress.of(snapshot(0, 400, 100), 400, 0))
        .isEqualTo(new SnapshotProgress(0, 0, 1000, null));
    assertThat(SnapshotProgress.of(snapshot(0, 1200, 100), 100, 10))
        .isEqualTo(new SnapshotProgress(1100, 55000, 1200, null));
  }
}
