package dev.firn.capture;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.change.CapturePhase;
import dev.firn.change.Op;
import dev.firn.source.SourceTable;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Keys, and their changes. */
class ChangeSequencerTest extends CaptureFixture {

  private static final SourceTable WHOLE_ROWS = table(SourceTable.RowImage.WHOLE_ROWS, "id", "v");

  @Test
  void aChangeOfKeyIsADeleteAndACreate() {
    startStreaming(TABLE);
    log(Op.UPDATE, key(1), row(2, "a"));
    poll();
    assertThat(committed()).containsExactly("t d {id=1}", "t c {id=2, v=a}");
  }

  @Test
  void anUpdateWithoutAKeyIsADeleteAndACreate() {
    startStreaming(WHOLE_ROWS.withKey(List.of()));
    log(Op.UPDATE, row(1, "a"), row(1, "b"));
    poll();
    assertThat(committed()).containsExactly("t d {id=1, v=a}", "t c {id=1, v=b}");
  }

  @Test
  void aKeyThatTheNewRowOmitsComesFromTheOldOne() {
    startStreaming(TABLE);
    log(Op.UPDATE, key(1), Map.of("v", "b"));
    poll();
    assertThat(committed()).containsExactly("t u {id=1, v=b}");
  }

  @Test
  void aChangeThatNamesNoRowCallsForASnapshot() {
    startStreaming(TABLE);
    log(Op.DELETE, Map.of(), null);
    poll();
    assertThat(committed()).isEmpty();
    assertThat(stored().phase()).isEqualTo(CapturePhase.REPAIRING);
    assertThat(stored().note()).contains("did not say which row");
  }

  @Test
  void shiftingAChosenKeyLosesNoRow() {
    settings.putAll(Map.of("table.t.match", "shop.public.t", "table.t.key", "id"));
    startStreaming(WHOLE_ROWS.withKey(List.of()));
    log(Op.UPDATE, row(1, "a"), row(2, "a"));
    log(Op.UPDATE, row(2, "b"), row(3, "b"));
    poll();
    assertThat(committed())
        .containsExactly(
            "t d {id=1, v=a}", "t c {id=2, v=a}", "t u {id=2, v=a}", "t c {id=3, v=b}");
    assertThat(stored().phase()).isEqualTo(CapturePhase.STREAMING);
  }
}
