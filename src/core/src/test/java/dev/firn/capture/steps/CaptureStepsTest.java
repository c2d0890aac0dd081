package dev.firn.capture.steps;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.firn.buffer.DeadLetter;
import dev.firn.capture.CaptureFixture;
import dev.firn.change.Change;
import dev.firn.change.ChangeOrigin;
import dev.firn.change.Op;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.camel.Processor;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CaptureStepsTest extends CaptureFixture {

  @BeforeEach
  void oneChangeWaits() {
    startStreaming(TABLE);
    log(Op.CREATE, null, row(1, "a"));
  }

  @Test
  void theBodyIsTheBatchInEachOfItsPhases() {
    List<String> seen = new ArrayList<>();
    Processor look =
        exchange -> {
          CaptureBatch batch = exchange.getMessage().getBody(CaptureBatch.class);
          seen.add(
              batch.getClass().getSimpleName() + " " + batch.size() + "/" + committed().size());
        };
    List.of(3, 2, 1, 0).forEach(place -> route.add(place, look));
    poll();
    assertThat(seen)
        .containsExactly("Sequenced 1/0", "Completed 1/0", "Transformed 1/0", "Committed 1/1");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "beforeKafka commitToKafka",
        "completeRows commitToKafka",
        "completeRows beforeKafka",
        "beforeKafka completeRows commitToKafka"
      })
  void aRouteThatSkipsAStepCommitsAndConfirmsNothing(String steps) {
    route.clear();
    Stream.of(steps.split(" ")).map(CaptureFixture::step).forEach(route::add);
    assertThatThrownBy(this::poll).hasMessageStartingWith("The capture route ");
    assertThat(committed()).isEmpty();
    assertThat(database.confirmedOffset).isZero();
  }

  @Test
  void completeRowsAloneFillsInOnlyTheRowsThatItsBatchLists() {
    database.log.clear();
    database.rows.addAll(List.of(row(1, "a"), row(2, "b")));
    CaptureBatch.Sequenced batch = new CaptureBatch.Sequenced(List.of(create(1), create(2)));
    batch.incompleteRows.addIfIncomplete(batch.get(1), TABLE, true);
    assertThat(steps.completion().complete(batch))
        .extracting(CaptureFixture::describe)
        .containsExactly("t c {id=1}", "t c {id=2, v=b}");
  }

  @Test
  void beforeKafkaAloneLeavesATableWithoutStepsAsItIs() {
    List<Change> changes = List.of(create(1));
    assertThat(steps.transformer().transform(new CaptureBatch.Completed(changes, Set.of())))
        .containsExactlyElementsOf(changes);
  }

  @Test
  void commitToKafkaAloneWritesAndCountsWhatItIsGiven() {
    DeadLetter failed = new DeadLetter("topic", -1, 8, ID, 8, null, "a cause", Instant.EPOCH, null);
    steps.committer().commit(new CaptureBatch.Transformed(List.of(create(7)), List.of(failed)));
    assertThat(committed()).containsExactly("t c {id=7}");
    assertThat(stored().lastSeqs()).containsExactly(7L);
    assertThat(kafka.deadLetters).containsExactly(failed);
  }

  @Test
  void aBatchIsCommittedOnlyOnce() {
    route.add(step("commitToKafka"));
    assertThatThrownBy(this::poll).hasMessageContaining("once each");
    assertThat(committed()).hasSize(1);
  }

  @Test
  void aSourceKameletCommitsThePositionWithoutTheRows() {
    route.add(2, exchange -> exchange.getMessage().setBody(List.of()));
    poll();
    assertThat(committed()).isEmpty();
    assertThat(stored().records()).isZero();
    assertThat(database.confirmedOffset).isOne();
  }

  /** A row that has only its key, which is also its number. */
  private Change create(long id) {
    return new Change(
        kafka.schemas.get(0),
        id,
        Op.CREATE,
        ChangeOrigin.readAt(Instant.EPOCH),
        null,
        new HashMap<>(key(id)));
  }
}
