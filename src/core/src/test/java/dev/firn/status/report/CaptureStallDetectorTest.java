package dev.firn.status.report;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.buffer.state.CapturePosition;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

class CaptureStallDetectorTest {
  private Instant now = Instant.parse("2025-01-01T00:00:00Z");
  private Instant sourceTime = now;
  private long seq;
  private long captured;
  private boolean paused;
  private @Nullable String named;
  private final CaptureStallDetector detector =
      new CaptureStallDetector(
          "shop", this::position, () -> captured, () -> paused, () -> named, () -> now);

  private Optional<CapturePosition> position() {
    return Optional.of(new CapturePosition(0, seq, 0, sourceTime, 0, Map.of(), null, null));
  }

  private @Nullable String afterAMinute(Runnable meanwhile) {
    for (int second = 0; second <= 60; second++) {
      meanwhile.run();
      detector.check();
      now = now.plusSeconds(1);
    }
    return detector.problem();
  }

  @Test
  void aTimeThatStandsStillIsAProblemUntilItMoves() {
    // Answers to requests take numbers, and say nothing of the source.
    assertThat(afterAMinute(() -> seq++)).contains("stood still since 2025-01-01T00:00:00Z");
    named = "The source is down.";
    assertThat(detector.problem()).isEqualTo(named);
    named = null;
    assertThat(afterAMinute(() -> sourceTime = now)).isNull();
  }

  /** The time moves only at the end of a transaction, or of all of Debezium's topics. */
  @Test
  void aLargeTransactionOrABacklogIsNoStallWhileItFlows() {
    assertThat(afterAMinute(() -> captured++)).isNull();
    assertThat(afterAMinute(() -> {})).isNotNull();
  }

  @Test
  void aPauseIsNoStall() {
    paused = true;
    assertThat(afterAMinute(() -> {})).isNull();
  }

  @Test
  void aLookThatNeverReturnsIsAStall() {
    detector.check();
    now = now.plusSeconds(60);
    assertThat(detector.problem()).isNotNull();
  }
}
