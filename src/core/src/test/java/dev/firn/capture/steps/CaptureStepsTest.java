package dev.firn.capture.steps;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.firn.buffer.DeadLetter;
import dev.firn.capture.CaptureFixture;
import dev.firn.change.Change;
import dev.firn.change.ChangeOrigin;
import dev.firn.change.Op;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.camel.Processor;
import org.apache.camel.builder.RouteBuilder;
import org.apache.camel.model.RouteDefinition;
import org.apache.commons.lang3.exception.ExceptionUtils;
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
    CaptureBatch.Sequenced batch = new CaptureBatch.Sequenced(new ArrayList<>(List.of(create(1))));
    batch.append(create(2), TABLE, true);
    assertThat(steps.completion().complete(batch))
        .extracting(CaptureFixture::describe)
        .containsExactly("t c {id=1}", "t c {id=2, v=b}");
  }

  @Test
  void beforeKafkaAloneLeavesATableWithoutStepsAsItIs() {
    List<Change> changes = List.of(create(1));
    assertThat(
            steps
                .transformer()
                .transform(new CaptureBatch.Completed(new CaptureBatch.Sequenced(changes))))
        .containsExactlyElementsOf(changes);
  }

  @Test
  void commitToKafkaAloneWritesAndCountsWhatItIsGiven() {
    DeadLetter failed = new DeadLetter("topic", -1, 8, ID, 8, null, "a cause", Instant.EPOCH, null);
    steps
        .committer()
        .commit(new CaptureBatch.Transformed(List.of(create(7)), List.of(), List.of(failed)));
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
  void aBranchOfAMulticastMayCommit() throws Exception {
    afterBeforeKafka(own -> own.multicast().process(step("commitToKafka")).log("done"));
    poll();
    assertThat(committed()).hasSize(1);
    assertThat(database.confirmedOffset).isOne();
  }

  @Test
  void twoBranchesCannotBothCommit() throws Exception {
    afterBeforeKafka(
        own -> own.multicast().process(step("commitToKafka")).process(step("commitToKafka")));
    assertThatThrownBy(this::poll).hasMessageContaining("once each");
    assertThat(committed()).hasSize(1);
  }

  @Test
  void aPartOfASplitIsNotCommittedWithThePositionOfTheWhole() throws Exception {
    log(Op.CREATE, null, row(2, "b"));
    afterBeforeKafka(own -> own.split().simple("${collate(1)}").process(step("commitToKafka")));
    assertThatThrownBy(this::poll).hasMessageContaining("inside a split");
    assertThat(committed()).isEmpty();
    assertThat(database.confirmedOffset).isZero();
  }

  @Test
  void aFailedCommitIsNotRetriedWithWhatIsLeftOfItsState() throws Exception {
    kafka.failsToCommit = true;
    afterBeforeKafka(
        own ->
            own.doTry()
                .process(step("commitToKafka"))
                .doCatch(RuntimeException.class)
                .process(exchange -> kafka.failsToCommit = false)
                .process(step("commitToKafka")));
    assertThatThrownBy(this::poll).hasMessage("Kafka is down");
    assertThat(committed()).isEmpty();
    assertThat(database.confirmedOffset).isZero();
  }

  @ParameterizedTest
  @ValueSource(strings = {"stop", "filter", "catch"})
  void aRouteThatEndsQuietlyWithoutItsCommitConfirmsNothing(String how) throws Exception {
    kafka.failsToCommit = how.equals("catch");
    afterBeforeKafka(
        own -> {
          switch (how) {
            case "stop" -> own.stop().process(step("commitToKafka"));
            case "filter" -> own.filter(exchange -> false).process(step("commitToKafka"));
            default ->
                own.doTry().process(step("commitToKafka")).doCatch(Exception.class).log("lost");
          }
        });
    assertThatThrownBy(this::poll).hasMessageContaining("ended without commitToKafka");
    assertThat(database.confirmedOffset).isZero();
  }

  @Test
  void aRowInPlaceOfTheBatchIsRefusedWithoutItsValues() {
    route.add(1, exchange -> exchange.getMessage().setBody(row(1, "SECRET")));
    assertThat(catchThrowable(this::poll))
        .extracting(ExceptionUtils::getStackTrace)
        .asString()
        .doesNotContain("SECRET");
    assertThat(database.confirmedOffset).isZero();
  }

  @Test
  void theRouteNeedsNoPropertyButFirnBatch() {
    route.add(1, exchange -> exchange.removeProperties("*", "FirnBatch"));
    poll();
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

  /** Has a real route take the place of {@code commitToKafka}. */
  private void afterBeforeKafka(Consumer<RouteDefinition> own) throws Exception {
    RouteBuilder.addRoutes(camel, builder -> own.accept(builder.from("direct:own")));
    camel.start();
    route.set(2, exchange -> camel.createProducerTemplate().send("direct:own", exchange));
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
