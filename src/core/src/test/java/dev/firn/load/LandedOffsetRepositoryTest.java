package dev.firn.load;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.control.ControlTopic;
import dev.firn.buffer.control.InMemoryControlTopic;
import dev.firn.buffer.control.LandedOffset;
import dev.firn.buffer.control.RewindRequest;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LandedOffsetRepositoryTest {
  private static final String TOPIC = "firn.shop.public.people";
  private static final String KEY = TOPIC + "/0";

  private final ControlTopic controlTopic = new InMemoryControlTopic();
  private final LandedOffsetRepository landedOffsets =
      new LandedOffsetRepository(controlTopic, topic -> Map.of(topic, "id"));

  /** Sends two rows that end at this offset, whose seq is 100 more, and returns their commit. */
  private CompletableFuture<Void> send(long offset) {
    landedOffsets.getState(KEY);
    CompletableFuture<Void> commit = new CompletableFuture<>();
    landedOffsets.track(
        new LoadRecord(new ConsumerRecord<>(TOPIC, 0, offset, null, null), 100 + offset, null),
        2,
        commit);
    return commit;
  }

  private @Nullable LandedOffset published() {
    landedOffsets.publish();
    return controlTopic.get(ControlEntry.LANDED, KEY);
  }

  @Test
  void onlyWhatSnowflakeHasCommittedIsPosted() {
    CompletableFuture<Void> first = send(5);
    CompletableFuture<Void> second = send(7);
    assertThat(published()).isNull();

    first.complete(null);
    assertThat(published()).isEqualTo(new LandedOffset("id", 5, 105, 0));
    second.complete(null);
    assertThat(published()).isEqualTo(new LandedOffset("id", 7, 107, 0));
    assertThat(landedOffsets.rows()).isEqualTo(4);
  }

  @Test
  void aPartitionWaitsForItsCopies() {
    CompletableFuture<Void> copies = new CompletableFuture<>();
    landedOffsets.alsoAwait(new TopicPartition(TOPIC, 0), copies);

    send(5).complete(null);
    assertThat(published()).isNull();
    copies.complete(null);
    assertThat(published()).isEqualTo(new LandedOffset("id", 5, 105, 0));
  }

  @Test
  void anotherLoadersProgressIsNeverUndone() {
    LandedOffset further = new LandedOffset("id", 9, 109, 0);
    controlTopic.post(ControlEntry.LANDED, KEY, further);

    send(5).complete(null);

    assertThat(published()).isEqualTo(further);
  }

  @Test
  void aFailureCountsOnlyAgainstTheAttemptThatSentTheRows() {
    Exception refused = new IllegalStateException("refused");
    CompletableFuture<Void> cutShort = send(3);
    landedOffsets.beginAttempt();

    cutShort.completeExceptionally(new IllegalStateException("stopped"));
    assertThat(landedOffsets.failure()).isNull();
    send(5).completeExceptionally(refused);
    assertThat(landedOffsets.failure()).isSameAs(refused);
    assertThat(published()).isNull();
  }

  @ParameterizedTest
  @CsvSource({"id, 0, 9", "an earlier topic's, 0, -1", "id, 1, -1"})
  void theConsumerResumesOnlyInTheSameTopicAndGeneration(
      String topicId, long generation, String offset) {
    controlTopic.post(ControlEntry.LANDED, KEY, new LandedOffset(topicId, 9, 109, generation));

    assertThat(landedOffsets.getState(KEY)).isEqualTo(offset);
  }

  @Test
  void aRewindAsksForARestartAndBeginsANewStream() {
    TopicPartition partition = new TopicPartition(TOPIC, 0);
    assertThat(landedOffsets.stream(partition)).isEqualTo("seq0");

    controlTopic.post(ControlEntry.REWINDS, "people", new RewindRequest(TOPIC, 1, 0));
    assertThat(landedOffsets.restartRequested()).isTrue();
    assertThat(landedOffsets.stream(partition)).isEqualTo("seq0");

    landedOffsets.beginAttempt();
    assertThat(landedOffsets.stream(partition)).isEqualTo("seq1");
    assertThat(landedOffsets.restartRequested()).isFalse();
  }
}
