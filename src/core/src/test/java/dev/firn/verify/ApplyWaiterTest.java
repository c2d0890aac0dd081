package dev.firn.verify;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.buffer.control.AppliedTable;
import dev.firn.buffer.control.HoldCause;
import dev.firn.change.CapturePhase;
import dev.firn.change.Checkpoint;
import dev.firn.change.ChunkTally;
import dev.firn.change.TableId;
import dev.firn.change.TableState;
import dev.firn.change.TableState.PartialReadProgress;
import dev.firn.change.TableState.RecentBulkChanges;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

class ApplyWaiterTest {
  private static final TableId ID = new TableId("shop", "public", "orders");

  /** Capture has written 5 records, and has asked for an apply at 100. */
  private static ApplyWaiter.Result after(
      CapturePhase phase, long watermark, @Nullable String held) {
    TableState captured =
        new TableState(
            ID,
            "t",
            phase,
            null,
            1,
            1,
            5,
            List.of(),
            null,
            null,
            true,
            List.of(),
            null,
            null,
            ChunkTally.NONE,
            PartialReadProgress.NONE,
            RecentBulkChanges.NONE);
    AppliedTable applied =
        new AppliedTable(
            ID, List.of(), Map.of(), watermark, 4, null, 0, held, null, false, false, null, null);
    return ApplyWaiter.evaluate(
        new Checkpoint(0, 110, Instant.EPOCH, 100, Map.of(), Map.of(ID, captured)),
        Map.of(ID.key(), applied),
        table -> true);
  }

  @Test
  void aTableThatTheRoundLeftOutHasNotCaughtUp() {
    assertThat(after(CapturePhase.STREAMING, 90, null).inTime()).isFalse();
    assertThat(after(CapturePhase.STREAMING, 100, null)).isEqualTo(ApplyWaiter.Result.NONE);
  }

  @Test
  void aTableThatWaitsForAPersonIsNamedAndNotWaitedFor() {
    assertThat(after(CapturePhase.HELD, 90, null).blocked()).containsEntry(ID, "is held");
    assertThat(after(CapturePhase.STREAMING, 90, "a gap").blocked()).containsEntry(ID, "is held");
    ApplyWaiter.Result paused = after(CapturePhase.STREAMING, 90, HoldCause.PAUSE_MESSAGE);
    assertThat(paused.blocked()).containsEntry(ID, "is paused");
    assertThat(paused.inTime()).isTrue();
  }
}
