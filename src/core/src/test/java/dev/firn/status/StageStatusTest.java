package dev.firn.status;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.buffer.control.StageReport;
import java.time.Instant;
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
}
