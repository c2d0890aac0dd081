package dev.firn.kafka;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.errors.ProducerFencedException;
import org.junit.jupiter.api.Test;

class BackgroundSenderTest {
  private final List<ProducerRecord<byte[], byte[]>> sent = new ArrayList<>();

  @Test
  void theProducerHasEveryRecordInOrderAfterEachDrain() {
    Random random = new Random(16);
    Set<Thread> threads = new HashSet<>();
    List<ProducerRecord<byte[], byte[]>> given = new ArrayList<>();
    try (BackgroundSender sender =
        new BackgroundSender(
            "test",
            record -> {
              sent.add(record);
              threads.add(Thread.currentThread());
            })) {
      for (int batch = 0; batch < 20; batch++) {
        for (int left = random.nextInt(60); left > 0; left--) {
          given.add(record(random.nextInt(40_000)));
          sender.send(given.get(given.size() - 1));
        }
        sender.drain();
        assertThat(sent).isEqualTo(given);
      }
    }
    assertThat(threads).hasSize(2);
  }

  @Test
  void aFailureReachesTheCallerAndNothingFollowsIt() {
    ProducerFencedException fenced = new ProducerFencedException("another has taken over");
    try (BackgroundSender sender =
        new BackgroundSender(
            "test",
            record -> {
              sent.add(record);
              throw fenced;
            })) {
      sender.send(record(1 << 20));
      sender.send(record(1));
      assertThatThrownBy(sender::drain).isSameAs(fenced);
      assertThatThrownBy(sender::drain).isSameAs(fenced);
    }
    assertThat(sent).hasSize(1);
  }

  private static ProducerRecord<byte[], byte[]> record(int bytes) {
    return new ProducerRecord<>("t", new byte[bytes]);
  }
}
