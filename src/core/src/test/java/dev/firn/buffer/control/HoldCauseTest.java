package dev.firn.buffer.control;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.buffer.format.RecordFormat;
import java.util.List;
import org.junit.jupiter.api.Test;

class HoldCauseTest {

  @Test
  void aHoldThatWasStoredWithoutACauseGetsOne() {
    assertThat(stored("\"It is paused. `firn resume` lets it go on.\"").isPaused()).isTrue();
    assertThat(stored("\"It has a gap.\"").holdCause()).isEqualTo(HoldCause.FAULT);
    assertThat(stored("null").holdCause()).isNull();
  }

  @Test
  void aStoredCauseCountsWhateverTheMessageSays() {
    assertThat(stored("\"Other words.\", \"holdCause\": " + json(HoldCause.PAUSE)).isPaused())
        .isTrue();

    HoldCause consent = HoldCause.erasureConsent(List.of("NAME"));
    AppliedTable held = stored("\"Other words.\", \"holdCause\": " + json(consent));
    assertThat(held.isHeldByFault()).isTrue();
    assertThat(RecordFormat.read(json(held), AppliedTable.class).holdCause()).isEqualTo(consent);
  }

  private static AppliedTable stored(String held) {
    return RecordFormat.read("{\"held\": " + held + "}", AppliedTable.class);
  }

  private static String json(Object value) {
    return RecordFormat.JSON.valueToTree(value).toString();
  }
}
