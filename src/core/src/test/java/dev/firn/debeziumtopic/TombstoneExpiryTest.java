package dev.firn.debeziumtopic;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;

class TombstoneExpiryTest {

  @Test
  void onlyACompactedTopicLosesDeletesAndOnlyPastItsRetention() {
    TombstoneExpiry expiry =
        new TombstoneExpiry(
            topic -> Optional.of(Duration.ofDays(1)).filter(day -> topic.equals("kept")));
    Instant recently = Instant.now().minus(Duration.ofHours(23));
    Instant longAgo = Instant.now().minus(Duration.ofHours(25));

    assertThat(expiry.mayHaveRemovedOne(new TopicPartition("kept", 0), 5, recently)).isFalse();
    assertThat(expiry.mayHaveRemovedOne(new TopicPartition("kept", 0), 5, longAgo)).isTrue();
    assertThat(expiry.mayHaveRemovedOne(new TopicPartition("plain", 0), 5, longAgo)).isFalse();
  }
}
