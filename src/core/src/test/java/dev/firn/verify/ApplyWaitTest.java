package dev.firn.verify;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.buffer.state.AppliedTable;
import dev.firn.buffer.state.HoldCause;
import dev.firn.change.Checkpoint;
import dev.firn.change.Phase;
import dev.firn.change.TableId;
import dev.firn.change.TableState;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

class ApplyWaitTest {
  private static final TableId ID = new TableId("shop", "public", "orders");

  /** Capture has written 5 records, and has asked for an apply at 100. */
  private static ApplyWait.Result after(Phase phase, long watermark, @Nullable String held) {
    TableState captured =
        new TableState(
            ID, "t", phase, null, 1, 1, 5, List.of(), null, null, true, List.of(), null, null);
    AppliedTable applied =
        new AppliedTable(
            ID, List.of(), Map.of(), watermark, 4, null, 0, held, null, false, false, null, null);
    return ApplyWait.judge(
        new Checkpoint(0, 110, Instant.EPOCH, 100, Map.of(), Map.of(ID, captured)),
        Map.of(ID.key(), applied),
        table -> true);
  }

  @Test
  void aTableThatTheRoundLeftOutHasNotCaughtUp() {
    assertThat(after(Phase.STREAMING, 90, null).inTime()).isFalse();
    assertThat(after(Phase.STREAMING, 100, null)).isEqualTo(ApplyWait.Result.NONE);
  }

  @Test
  void aTableThatWaitsForAPersonIsNamedAndNotWaitedFor() {
    assertThat(after(Phase.HELD, 90, null).blocked()).containsEntry(ID, "is held");
    assertThat(after(Phase.STREAMING, 90, "a gap").blocked()).containsEntry(ID, "is held");
    ApplyWait.Result paused = after(Phase.STREAMING, 90, HoldCause.PAUSE_MESSAGE);
    assertThat(paused.blocked()).containsEntry(ID, "is paused");
    assertThat(paused.inTime()).isTrue();
  }
}
