package dev.firn.status.cost;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.buffer.control.InMemoryControlTopic;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class CreditMeterTest {
  private final InMemoryControlTopic journal = new InMemoryControlTopic();
  private Instant now = Instant.parse("2025-06-01T12:00:00Z");

  private CreditMeter process() {
    return new CreditMeter(() -> now, Optional.empty());
  }

  private void stream(CreditMeter meter, long bytes) {
    meter.streamed(bytes);
    meter.post(journal);
  }

  @Test
  void theBytesOfAllProcessesGiveARateAndFadeAfterADay() {
    CreditMeter one = process();
    stream(one, 100);
    stream(one, 200);
    stream(process(), 700);
    assertThat(process().streamedPerDay(journal)).isEqualTo(1_000);

    now = now.plus(Duration.ofHours(2));
    assertThat(process().streamedPerDay(journal)).isEqualTo(12_000);

    now = now.plus(Duration.ofDays(1));
    stream(one, 50);
    assertThat(process().streamedPerDay(journal)).isEqualTo(50);
  }
}
