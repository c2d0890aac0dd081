package dev.firn.load;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.buffer.state.Board;
import dev.firn.buffer.state.InMemoryControlTopic;
import dev.firn.buffer.state.Landed;
import dev.firn.buffer.state.Rewind;
import dev.firn.buffer.state.Section;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LandingsTest {
  private static final String TOPIC = "firn.shop.public.people";
  private static final String KEY = TOPIC + "/0";

  private final Board board = new InMemoryControlTopic();
  private final Landings landings = new Landings(board, topic -> Map.of(topic, "id"));

  /** Sends two rows that end at this offset, whose seq is 100 more, and returns their commit. */
  private CompletableFuture<Void> send(long offset) {
    landings.getState(KEY);
    CompletableFuture<Void> commit = new CompletableFuture<>();
    landings.track(
        new LoadRecord(new ConsumerRecord<>(TOPIC, 0, offset, null, null), 100 + offset, null),
        2,
        commit);
    return commit;
  }

  private @Nullable Landed published() {
    landings.publish();
    return board.get(Section.LANDED, KEY);
  }

  @Test
  void onlyWhatSnowflakeHasCommittedIsPosted() {
    CompletableFuture<Void> first = send(5);
    CompletableFuture<Void> second = send(7);
    assertThat(published()).isNull();

    first.complete(null);
    assertThat(published()).isEqualTo(new Landed("id", 5, 105, 0));
    second.complete(null);
    assertThat(published()).isEqualTo(new Landed("id", 7, 107, 0));
    assertThat(landings.rows()).isEqualTo(4);
  }

  @Test
  void aPartitionWaitsForItsCopies() {
    CompletableFuture<Void> copies = new CompletableFuture<>();
    landings.trackCopies(new TopicPartition(TOPIC, 0), copies);

    send(5).complete(null);
    assertThat(published()).isNull();
    copies.complete(null);
    assertThat(published()).isEqualTo(new Landed("id", 5, 105, 0));
  }

  @Test
  void anotherLoadersProgressIsNeverUndone() {
    Landed further = new Landed("id", 9, 109, 0);
    board.post(Section.LANDED, KEY, further);

    send(5).complete(null);

    assertThat(published()).isEqualTo(further);
  }

  @Test
  void aFailureCountsOnlyAgainstTheAttemptThatSentTheRows() {
    Exception refused = new IllegalStateException("refused");
    CompletableFuture<Void> cutShort = send(3);
    landings.beginAttempt();

    cutShort.completeExceptionally(new IllegalStateException("stopped"));
    assertThat(landings.failure()).isNull();
    send(5).completeExceptionally(refused);
    assertThat(landings.failure()).isSameAs(refused);
    assertThat(published()).isNull();
  }

  @ParameterizedTest
  @CsvSource({"id, 0, 9", "an earlier topic's, 0, -1", "id, 1, -1"})
  void theConsumerResumesOnlyInTheSameTopicAndGeneration(
      String topicId, long generation, String offset) {
    board.post(Section.LANDED, KEY, new Landed(topicId, 9, 109, generation));

    assertThat(landings.getState(KEY)).isEqualTo(offset);
  }

  @Test
  void aRewindAsksForARestartAndBeginsANewStream() {
    TopicPartition partition = new TopicPartition(TOPIC, 0);
    assertThat(landings.stream(partition)).isEqualTo("seq0");

    board.post(Section.REWINDS, "people", new Rewind(TOPIC, 1, 0));
    assertThat(landings.restartAsked()).isTrue();
    assertThat(landings.stream(partition)).isEqualTo("seq0");

    landings.beginAttempt();
    assertThat(landings.stream(partition)).isEqualTo("seq1");
    assertThat(landings.restartAsked()).isFalse();
  }
}
