package dev.firn.capture;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.firn.change.Op;
import java.util.ArrayList;
import java.util.List;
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
}
