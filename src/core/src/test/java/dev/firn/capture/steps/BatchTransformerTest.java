package dev.firn.capture.steps;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.firn.capture.CaptureFixture;
import dev.firn.change.CapturePhase;
import dev.firn.change.Change;
import dev.firn.change.Op;
import dev.firn.change.TableId;
import dev.firn.change.TableState;
import dev.firn.config.properties.SettingsException;
import dev.firn.source.SourceTable;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The step beforeKafka, with real routes from the hook. */
class BatchTransformerTest extends CaptureFixture {

  private static final SourceTable WHOLE_ROWS = table(SourceTable.RowImage.WHOLE_ROWS, "id", "v");

  @Test
  void aMaskedValueReachesKafkaInNeitherRow() throws Exception {
    mask("shop.public.t");
    startStreaming(WHOLE_ROWS);
    log(Op.UPDATE, row(1, "secret 1"), row(1, "secret 2"));
    poll();
    assertThat(committed()).containsExactly("t u {id=1, v=***2}");
    assertThat(kafka.changes.get(0).before()).isEqualTo(row(1, "***1"));
  }

  @Test
  void aRouteCannotCommitTheChangesFromBeforeTheSteps() throws Exception {
    mask("shop.public.t");
    startStreaming(TABLE);
    route.add(1, exchange -> exchange.setProperty("saved", exchange.getMessage().getBody()));
    route.add(3, exchange -> exchange.getMessage().setBody(exchange.getProperty("saved")));
    log(Op.CREATE, null, row(1, "secret"));
    assertThatThrownBy(this::poll).hasMessageContaining("your steps would be skipped");
    assertThat(committed()).isEmpty();
  }

  @Test
  void aMaskedTableThatHasLostItsStepsStopsTheStart() throws Exception {
    mask("shop.public.t");
    startStreaming(TABLE);
    removeSteps();
    assertThatThrownBy(this::restart).hasMessageContaining("kept v out of Kafka, and now has none");
  }

  @Test
  void aPatternWithAMisspeltSourceIsRefusedDespiteItsWildcard() {
    assertThatThrownBy(() -> mask("shpo*.public.t"))
        .isInstanceOf(SettingsException.class)
        .hasMessageContaining("before-kafka:shpo*.public.t can match no table");
  }

  @Test
  void aRowThatLeavesAFilterIsDeletedAndOneThatEntersItIsCreated() throws Exception {
    beforeKafka(
        "shop.public.t",
        steps ->
            steps.process(
                action("filter", "language", "simple", "condition", "${body[v]} == 'in'")));
    startStreaming(WHOLE_ROWS);
    log(Op.UPDATE, row(1, "in"), row(1, "out"));
    log(Op.UPDATE, row(2, "out"), row(2, "in"));
    log(Op.CREATE, null, row(3, "out"));
    poll();
    assertThat(committed()).containsExactly("t d {id=1, v=in}", "t c {id=2, v=in}");
    assertThat(stored().records()).isEqualTo(2);
  }

  @Test
  void aChildTableIsReadWithItsParentAndLosesTheElementsThatHaveGone() throws Exception {
    beforeKafka(
        "shop.public.t",
        steps ->
            steps.process(action("unroll", "column", "v", "table", "child", "type", "integer")));
    database.rows.add(row(1, "[7,8]"));
    start(WHOLE_ROWS);
    pollUntilStreaming();
    log(Op.UPDATE, row(1, "[7,8]"), row(1, "[9]"));
    poll();

    assertThat(committed())
        .containsExactly(
            "t r {id=1, v=[7,8]}",
            "child r {id=1, position=0, value=7}",
            "child r {id=1, position=1, value=8}",
            "t u {id=1, v=[9]}",
            "child u {id=1, position=0, value=9}",
            "child d {id=1, position=1, value=8}");
    assertThat(kafka.changes).extracting(Change::seq).isSorted().doesNotHaveDuplicates();
    TableState child = kafka.tables.get(new TableId("shop", "public", "child")).state();
    assertThat(child.records()).isEqualTo(4);
    assertThat(child.baseline().endSeq()).isEqualTo(stored().baseline().endSeq());
  }

  @Test
  void aFailedRowIsADeadLetterAndTooManyHoldTheTable() throws Exception {
    beforeKafka(
        "shop.public.t", steps -> steps.process(action("cast", "columns", "v", "type", "boolean")));
    startStreaming(TABLE);
    log(Op.CREATE, null, row(1, "secret"));
    log(Op.CREATE, null, row(2, "Yes"));
    log(Op.CREATE, null, row(3, "0"));
    poll();
    assertThat(committed()).containsExactly("t c {id=2, v=true}", "t c {id=3, v=false}");
    assertThat(kafka.deadLetters)
        .extracting(each -> each.key() + " " + each.cause())
        .containsExactly("{\"id\":1} its value in v cannot become boolean");

    IntStream.rangeClosed(0, 1000).forEach(id -> log(Op.CREATE, null, row(id, "secret")));
    poll();
    assertThat(stored().phase()).isEqualTo(CapturePhase.HELD);
    assertThat(kafka.deadLetters).hasSize(1);
  }

  private void mask(String tables) throws Exception {
    beforeKafka(
        tables,
        steps -> steps.process(action("mask", "columns", "v", "with", "***", "keepLast", "1")));
  }
}
