package dev.firn.capture.snapshot;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.change.Change;
import dev.firn.change.ChangeOrigin;
import dev.firn.change.Column;
import dev.firn.change.ColumnErasure;
import dev.firn.change.Op;
import dev.firn.change.TableId;
import dev.firn.change.TableSchema;
import dev.firn.change.ValueType;
import dev.firn.source.SourceTable;
import dev.firn.source.TableReader;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class SnapshotWindowTest {
  private static final TableSchema KEYLESS =
      new TableSchema(
          new TableId("s", "public", "t"),
          1,
          1,
          List.of(),
          List.of(),
          List.of(),
          ColumnErasure.NONE);
  private static final TableSchema KEYED =
      new TableSchema(
          KEYLESS.table(),
          1,
          1,
          List.of(new Column(1, "v", ValueType.of(ValueType.Kind.TEXT), "text")),
          List.of("v"),
          List.of("v"),
          ColumnErasure.NONE);
  private static final String MEGABYTE = "x".repeat(1 << 20);

  private final SnapshotWindow window = new SnapshotWindow(KEYLESS);

  @Test
  void keepsNoRowsWhileTheReadWaitsToBegin() {
    IntStream.range(0, 100).forEach(i -> assertThat(window.admit(change("old"))).isFalse());
    assertThat(window.isTooLarge()).isFalse();
    assertThat(window.beforeRead().origins()).containsExactly(change("old").origin());
  }

  @Test
  void whatItWithholdsIsBoundedInBytes() {
    window.beforeRead();
    for (long bytes = 0; bytes < SnapshotWindow.MOST_BYTES; bytes += MEGABYTE.length()) {
      window.admit(change("new"));
    }
    assertThat(window.isTooLarge()).isTrue();
  }

  @Test
  void onlyChangesThatTheFrozenReadLacksFlowAndInOrder() {
    window.beforeRead();
    window.admit(change("old"));
    window.admit(change("new 1"));
    window.frozeAt(
        new TableReader.ConsistentRead() {
          @Override
          public TableReader.RowRange next(int maxBytes) {
            throw new UnsupportedOperationException();
          }

          @Override
          public boolean includes(ChangeOrigin change) {
            return change.transaction().equals("old");
          }

          @Override
          public void close() {}
        });
    assertThat(window.admit(change("new 2"))).isFalse();
    assertThat(window.release())
        .extracting(change -> change.origin().transaction())
        .containsExactly("new 1", "new 2");
    assertThat(window.admit(change("old"))).isFalse();
    assertThat(window.admit(change("new 3"))).isTrue();
  }

  @Test
  void aRowThatWasReadNeverUndoesAChangeMadeSince() {
    SnapshotWindow keyed = new SnapshotWindow(KEYED);
    SnapshotRead first = readAfter(keyed.beforeRead());
    keyed.admit(change("meanwhile"));
    SnapshotRead second = readAfter(keyed.beforeRead());

    assertThat(keyed.isAmong(keyed.supersededIn(first), Map.of("v", MEGABYTE))).isTrue();
    assertThat(keyed.isAmong(keyed.supersededIn(first), Map.of("v", "another row"))).isFalse();
    assertThat(keyed.supersededIn(second)).isEmpty();
  }

  @Test
  void aChangeIsRememberedUntilAReplicaHasReplayedIt() {
    SnapshotWindow keyed = new SnapshotWindow(KEYED);
    PausingReplica replica = new PausingReplica();
    SourceTable table =
        new SourceTable(
            KEYED.table(), List.of(), KEYED.key(), KEYED.key(), SourceTable.RowImage.KEYS, null);
    ReplicaProgress progress = new ReplicaProgress(replica, table, keyed, awaited -> {});
    replica.paused = true;
    keyed.admit(change("not replayed"));
    for (int i = 0; i < 3; i++) {
      SnapshotRead stale = readAfter(new SnapshotWindow.Seen(List.of(), progress.beforeRead()));
      assertThat(keyed.supersededIn(stale)).hasSize(1);
      keyed.passed(stale);
    }
    replica.paused = false;
    SnapshotRead fresh = readAfter(new SnapshotWindow.Seen(List.of(), progress.beforeRead()));
    assertThat(keyed.supersededIn(fresh)).isEmpty();
    keyed.passed(fresh);
    assertThat(keyed.supersededIn(readAfter(new SnapshotWindow.Seen(List.of(), 0)))).isEmpty();
  }

  @Test
  void aChangeIsRememberedForAnOlderReadThatANewerOneOvertakes() {
    SnapshotWindow keyed = new SnapshotWindow(KEYED);
    SnapshotRead slow = readAfter(keyed.beforeRead());
    keyed.admit(change("meanwhile"));
    keyed.passed(readAfter(keyed.beforeRead()));

    assertThat(keyed.supersededIn(slow)).hasSize(1);
    keyed.passed(slow);
    assertThat(keyed.supersededIn(slow)).isEmpty();
  }

  private static SnapshotRead readAfter(SnapshotWindow.Seen seen) {
    return new SnapshotRead(
        0,
        new TableReader.RowRange(List.of(), null, Instant.EPOCH),
        List.of(),
        List.of(),
        seen.count(),
        0);
  }

  private static Change change(String transaction) {
    return new Change(
        KEYLESS,
        2,
        Op.CREATE,
        new ChangeOrigin(Instant.EPOCH, transaction, null),
        null,
        Map.of("v", MEGABYTE));
  }
}
