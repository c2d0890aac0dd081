package dev.firn.warehouse.kind;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Test;

class ApplyTaskTest {

  @Test
  void afterAQuietWeekTheHistoryIsAskedOnlyForWhatItHas() {
    Instant lastRun = Instant.parse("2024-03-01T12:00:00Z");
    ApplyTask task = ApplyTask.of("firn", "shop");
    assertThat(task.history("DB", lastRun, lastRun.plus(Duration.ofDays(6))))
        .contains("'2024-03-01T12:00:00Z'");
    assertThat(task.history("DB", lastRun, lastRun.plus(Duration.ofDays(17))))
        .contains("'2024-03-11T13:00:00Z'");
  }
}
