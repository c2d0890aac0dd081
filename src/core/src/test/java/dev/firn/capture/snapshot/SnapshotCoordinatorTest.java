package dev.firn.capture.snapshot;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.capture.CaptureFixture;
import dev.firn.change.CapturePhase;
import dev.firn.change.CaptureRequest;
import dev.firn.change.Change;
import dev.firn.change.ChangeOrigin;
import dev.firn.change.Op;
import dev.firn.change.TableSnapshot;
import dev.firn.source.SourceEvent;
import dev.firn.source.SourceTable;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A snapshot's order against the stream. */
class SnapshotCoordinatorTest extends CaptureFixture {

  @BeforeEach
  void twoRowsAndAStreamThatLags() {
    database.rows.addAll(List.of(row(1, "a"), row(2, "b")));
    database.lastPassableMark = 0;
  }

  @Test
  void rowsWaitForTheStreamAndNeverUndoALaterChange() {
    startAndRead(TABLE, 2);
    log(Op.UPDATE, null, row(1, "newer"));
    poll();
    assertThat(committed()).containsExactly("t u {id=1, v=newer}");
    assertThat(stored().phase()).isEqualTo(CapturePhase.LOADING);

    finish();
    assertThat(committed()).containsExactly("t u {id=1, v=newer}", "t r {id=2, v=b}");
    assertThat(kafka.changes)
        .extracting(Change::seq)
        .allMatch(
            seq -> seq > stored().baseline().startSeq() && seq < stored().baseline().endSeq());
  }

  @Test
  void rowsNeverComeInsideATransaction() {
    startAndRead(TABLE, 2);
    database.insideTransaction = true;
    database.lastPassableMark = Long.MAX_VALUE;
    log(Op.CREATE, null, row(3, "c"));
    poll();
    log(Op.CREATE, null, row(4, "d"));
    database.insideTransaction = false;
    finish();
    assertThat(kafka.changes)
        .extracting(change -> change.row().get("id"))
        .containsExactly(3L, 4L, 1L, 2L);
  }

  @Test
  void rowsThatWereReadBeforeATruncationDoNotFollowIt() {
    startAndRead(TABLE, 2);
    database.rows.clear();
    database.log.add(new SourceEvent.Truncated(ID, ChangeOrigin.readAt(Instant.EPOCH)));
    finish();
    assertThat(committed()).containsExactly("t t {}");
  }

  @Test
  void aRestartGoesOnFromTheLastRangeThatKafkaHas() {
    startAndRead(TABLE, 2);
    database.lastPassableMark = 1;
    pollUntil(() -> !committed().isEmpty());
    long startSeq = stored().running().startSeq();
    restart();
    finish();
    assertThat(committed()).containsExactly("t r {id=1, v=a}", "t r {id=2, v=b}");
    assertThat(stored().baseline().startSeq()).isEqualTo(startSeq);
    assertThat(stored().baseline().rows()).isEqualTo(2);
  }

  @Test
  void withoutAKeyOnlyChangesThatTheReadLacksFlow() {
    startAndRead(table(SourceTable.RowImage.WHOLE_ROWS, "id", "v").withKey(List.of()), 1);
    log("before the read", Op.CREATE, null, row(2, "b"));
    log("after the read", Op.CREATE, null, row(3, "c"));
    finish();
    assertThat(committed())
        .containsExactly("t c {id=3, v=c}", "t r {id=1, v=a}", "t r {id=2, v=b}");
  }

  @Test
  void aRereadSendsTheRowsThatExistAndDeletesTheOthers() {
    database.lastPassableMark = Long.MAX_VALUE;
    startStreaming(TABLE);
    TableSnapshot baseline = stored().baseline();
    request(CaptureRequest.reread(ID, List.of(key(2), key(9)), "me"));
    assertThat(committed()).containsExactly("t r {id=2, v=b}", "t d {id=9}");
    assertThat(stored().baseline()).isEqualTo(baseline);
  }

  @Test
  void snapshotNeverTakesOnlyChanges() {
    snapshotsFirst = false;
    start(TABLE);
    assertThat(stored().phase()).isEqualTo(CapturePhase.STREAMING);
    assertThat(stored().baseline()).isNull();
  }

  private void startAndRead(SourceTable table, int marks) {
    start(table);
    pollUntil(() -> database.marks.get() == marks);
    assertThat(committed()).isEmpty();
  }

  private void finish() {
    database.lastPassableMark = Long.MAX_VALUE;
    pollUntilStreaming();
  }

  @Test
  void aSnapshotThatAReplicasLagKeepsEndingSaysSo() {
    PausingReplica replica = new PausingReplica();
    replica.paused = true;
    database.replica = replica;
    start(
        new SourceTable(
            ID, TABLE.columns(), List.of(), List.of(), SourceTable.RowImage.WHOLE_ROWS, null));
    pollUntil(() -> String.valueOf(stored().note()).endsWith("It is paused."));
    String megabyte = "x".repeat(1 << 20);
    for (long bytes = 0; bytes < SnapshotWindow.MOST_BYTES; bytes += megabyte.length()) {
      log(Op.CREATE, null, row(1, megabyte));
    }

    pollUntil(() -> String.valueOf(stored().note()).matches(".*It is paused.*larger heap."));
  }
}
