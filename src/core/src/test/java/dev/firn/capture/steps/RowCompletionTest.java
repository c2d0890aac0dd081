package dev.firn.capture.steps;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.capture.CaptureFixture;
import dev.firn.change.MissingValue;
import dev.firn.change.Op;
import java.util.ArrayList;
import java.util.List;
import org.apache.camel.Processor;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class RowCompletionTest extends CaptureFixture {

  @BeforeEach
  void startEmpty() {
    startStreaming(TABLE);
  }

  @Test
  void anUpdateMayOmitWhatTheWarehouseHas() {
    database.rows.add(row(1, "large"));
    log(Op.UPDATE, null, key(1));
    poll();
    assertThat(committed()).containsExactly("t u {id=1}");
  }

  @Test
  void theStepReadsWhatARowLacksUnderItsNewKey() {
    List<String> seen = new ArrayList<>();
    Processor look =
        exchange -> seen.add(describe(exchange.getMessage().getBody(CaptureBatch.class).get(1)));
    route.add(0, look);
    route.add(2, look);
    database.rows.add(row(2, "large"));
    log(Op.UPDATE, key(1), key(2));
    poll();
    assertThat(seen).containsExactly("t c {id=2}", "t c {id=2, v=large}");
  }

  @Test
  void aValueThatTheSourceNoLongerHasIsMarked() {
    log(Op.UPDATE, key(1), key(2));
    poll();
    assertThat(kafka.changes.get(1).row().get("v"))
        .isEqualTo(new MissingValue("the log omits this value, and the source no longer had it"));
  }

  @Test
  void aValueThatChangedAfterTheBatchIsNotTakenForTheEarlierOne() {
    database.rows.add(row(2, "later"));
    log(Op.UPDATE, key(1), key(2));
    route.add(0, exchange -> log(Op.UPDATE, null, row(2, "later")));
    poll();
    assertThat(kafka.changes.get(1).row().get("v"))
        .isEqualTo(
            new MissingValue(
                "the log omits this value, and it may have changed again before it was read"));
    assertThat(database.confirmedOffset).as("what was only seen ahead").isZero();

    route.remove(0);
    poll();
    assertThat(committed()).hasSize(3).last().isEqualTo("t u {id=2, v=later}");
  }
}
