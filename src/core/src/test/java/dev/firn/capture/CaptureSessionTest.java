package dev.firn.capture;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.firn.buffer.control.ControlEntry;
import dev.firn.change.CapturePhase;
import dev.firn.change.CaptureRequest;
import dev.firn.change.Change;
import dev.firn.change.Op;
import dev.firn.change.TableState;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Numbering, checkpoints and restarts. */
class CaptureSessionTest extends CaptureFixture {

  @Test
  void numbersChangesInTheOrderOfTheLogAndCountsThem() {
    startStreaming(TABLE);
    long last = kafka.position.seq();
    log(Op.CREATE, null, row(1, "a"));
    log(Op.UPDATE, null, row(1, "b"));
    log(Op.DELETE, key(1), null);
    poll();

    assertThat(committed()).containsExactly("t c {id=1, v=a}", "t u {id=1, v=b}", "t d {id=1}");
    assertThat(kafka.changes).extracting(Change::seq).containsExactly(last + 1, last + 2, last + 3);
    assertThat(stored().records()).isEqualTo(3);
    assertThat(stored().lastSeqs()).containsExactly(last + 3);
    assertThat(kafka.position.checkpointSeq()).isEqualTo(last + 3);
    assertThat(database.confirmedOffset).isEqualTo(3);
  }

  @Test
  void theCheckpointWaitsForTheEndOfATransactionEvenAcrossARestart() {
    startStreaming(TABLE);
    long checkpoint = kafka.position.checkpointSeq();
    database.insideTransaction = true;
    log(Op.CREATE, null, row(1, "a"));
    poll();
    assertThat(kafka.position.seq()).isEqualTo(checkpoint + 1);
    assertThat(kafka.position.checkpointSeq()).isEqualTo(checkpoint);
    assertThat(stored().records()).isZero();

    database.insideTransaction = false;
    database.lastPassableMark = database.marks.get();
    restart();
    assertThat(kafka.position.checkpointSeq()).isEqualTo(checkpoint);

    log(Op.CREATE, null, row(2, "b"));
    database.lastPassableMark = Long.MAX_VALUE;
    poll();
    assertThat(kafka.position.checkpointSeq()).isEqualTo(checkpoint + 2);
    assertThat(stored().records()).isEqualTo(2);
  }

  @Test
  void aBatchThatKafkaRefusesIsNotConfirmedAndComesAgainWithTheSameNumbers() {
    startStreaming(TABLE);
    long last = kafka.position.seq();
    log(Op.CREATE, null, row(1, "a"));
    kafka.failsToCommit = true;
    assertThatThrownBy(this::poll).hasMessage("Kafka is down");
    assertThat(database.confirmedOffset).isZero();

    kafka.failsToCommit = false;
    restart();
    poll();
    assertThat(kafka.changes).extracting(Change::seq).containsExactly(last + 1);
    assertThat(stored().records()).isOne();
  }

  @Test
  void aRestartReadsNothingAgain() {
    database.rows.add(row(1, "a"));
    startStreaming(TABLE);
    TableState before = stored();
    restart();
    poll();

    assertThat(stored()).isEqualTo(before);
    assertThat(kafka.schemas).hasSize(1);
    assertThat(committed()).isEmpty();
  }

  @Test
  void aGapStopsCaptureUntilSomeoneAsksForASnapshot() {
    database.rows.add(row(1, "a"));
    startStreaming(TABLE);
    database.hasGap = true;
    assertThatThrownBy(this::restart).hasMessage("The log has a gap.");

    kafka.post(
        ControlEntry.REQUESTS,
        "all",
        new CaptureRequest(
            "all", CaptureRequest.Kind.SNAPSHOT, List.of(), List.of(), "me", Instant.EPOCH));
    restart();
    pollUntilStreaming();
    assertThat(committed()).containsExactly("t r {id=1, v=a}");
    assertThat(stored().lostVersions().reason()).isEqualTo("a gap in the source's log");
  }

  @Test
  void aCatchUpIsAnsweredAfterAllThatCameBeforeIt() {
    startStreaming(TABLE);
    log(Op.CREATE, null, row(1, "a"));
    CaptureRequest request = CaptureRequest.of(CaptureRequest.Kind.CATCH_UP, List.of(), "me");
    request(request);

    assertThat(kafka.position.answers().get(request.id()))
        .isGreaterThan(kafka.changes.get(0).seq());
    assertThat(kafka.position.urgentSeq()).isEqualTo(kafka.position.seq());
  }

  @Test
  void aTableThatTheStreamNoLongerDefinesIsGone() {
    startStreaming(TABLE);
    database.tables.clear();
    restart();
    assertThat(stored().phase()).isEqualTo(CapturePhase.GONE);
  }
}
