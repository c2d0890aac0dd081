package dev.firn.status;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.buffer.control.LastError;
import dev.firn.buffer.control.StageReport;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class StageStatusTest {
  private static final Instant NOW = Instant.parse("2024-06-01T12:00:00Z");

  @ParameterizedTest
  @CsvSource({
    "1, true, , running, false",
    "1, true, away, waiting, true",
    "60, true, , silent, true",
    "60, false, , stopped, false"
  })
  void onlyAStageThatRunsOrWasStoppedIsFine(
      int age, boolean running, String problem, String state, boolean faulty) {
    StageStatus status =
        StageStatus.of(
            PipelineStage.LOAD,
            new StageReport(NOW.minusSeconds(age), running, 0, problem, false),
            NOW);
    assertThat(status.state()).hasToString(state);
    assertThat(status.isFaulty()).isEqualTo(faulty);
  }

  @Test
  void anErrorIsShownOnlyUntilItIsCured() {
    Instant now = Instant.now();
    LastError error = new LastError(now, "Snowflake is away.");
    StageReport failing = new StageReport(now, true, 0, error.message(), false);
    StageReport cured = new StageReport(now, true, 0, null, false);

    assertThat(StageStatus.of(PipelineStage.LOAD, failing, now).with(error, 0L, 0L).lastError())
        .isEqualTo(error);
    assertThat(StageStatus.of(PipelineStage.LOAD, cured, now).with(error, 0L, 0L).lastError())
        .isNull();
  }
}
