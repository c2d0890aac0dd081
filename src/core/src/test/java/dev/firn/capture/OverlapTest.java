package dev.firn.capture;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.change.Change;
import dev.firn.change.Op;
import dev.firn.change.Origin;
import dev.firn.change.TableId;
import dev.firn.change.TableSchema;
import dev.firn.source.TableReader;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class OverlapTest {
  private static final TableSchema KEYLESS =
      new TableSchema(new TableId("s", "public", "t"), 1, 1, List.of(), List.of(), List.of());
  private static final String MEGABYTE = "x".repeat(1 << 20);

  private final Overlap overlap = new Overlap(List.of());

  @Test
  void keepsNoRowsWhileTheReadWaitsToBegin() {
    IntStream.range(0, 100).forEach(i -> assertThat(overlap.admit(change("old"))).isFalse());
    assertThat(overlap.isTooLarge()).isFalse();
    assertThat(overlap.beforeRead().origins()).containsExactly(change("old").origin());
  }

  @Test
  void whatItWithholdsIsBoundedInBytes() {
    overlap.beforeRead();
    IntStream.range(0, 100).forEach(i -> overlap.admit(change("new")));
    assertThat(overlap.isTooLarge()).isTrue();
  }

  @Test
  void onlyChangesThatTheFrozenReadLacksFlowAndInOrder() {
    overlap.beforeRead();
    overlap.admit(change("old"));
    overlap.admit(change("new 1"));
    overlap.frozeAt(
        new TableReader.FrozenTable() {
          @Override
          public TableReader.Range next(int maxBytes) {
            throw new UnsupportedOperationException();
          }

          @Override
          public boolean includes(Origin change) {
            return change.transaction().equals("old");
          }

          @Override
          public void close() {}
        });
    assertThat(overlap.admit(change("new 2"))).isFalse();
    assertThat(overlap.release())
        .extracting(change -> change.origin().transaction())
        .containsExactly("new 1", "new 2");
    assertThat(overlap.admit(change("old"))).isFalse();
    assertThat(overlap.admit(change("new 3"))).isTrue();
  }

  @Test
  void aRowThatWasReadNeverUndoesAChangeMadeSince() {
    Overlap keyed = new Overlap(List.of("v"));
    Piece first = readAfter(keyed.beforeRead());
    keyed.admit(change("meanwhile"));
    Piece second = readAfter(keyed.beforeRead());

    assertThat(keyed.supersedes(first, Map.of("v", MEGABYTE))).isTrue();
    assertThat(keyed.supersedes(first, Map.of("v", "another row"))).isFalse();
    assertThat(keyed.supersedes(second, Map.of("v", MEGABYTE))).isFalse();
  }

  private static Piece readAfter(Overlap.Seen seen) {
    return new Piece(List.of(), List.of(), null, false, 0, Instant.EPOCH, seen.count(), 0);
  }

  private static Change change(String transaction) {
    return new Change(
        KEYLESS,
        2,
        Op.CREATE,
        new Origin(Instant.EPOCH, transaction, null),
        null,
        Map.of("v", MEGABYTE));
  }
}
