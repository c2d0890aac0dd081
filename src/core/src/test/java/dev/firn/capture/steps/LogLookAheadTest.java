package dev.firn.capture.steps;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.firn.change.ChangeOrigin;
import dev.firn.change.Op;
import dev.firn.change.TableId;
import dev.firn.source.ChangeStream;
import dev.firn.source.LogBatch;
import dev.firn.source.SourceEvent;
import dev.firn.source.SourceException;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import org.junit.jupiter.api.Test;

class LogLookAheadTest {
  private final Queue<LogBatch> batches = new ArrayDeque<>();
  private final List<String> confirmed = new ArrayList<>();
  private final LogLookAhead log = new LogLookAhead(new QueuedStream());

  @Test
  void whatWasSeenAheadIsDeliveredOnceAndConfirmedOnlyInItsTurn() {
    add("1", "", true, 0);
    add("2", "", true, 0);
    add("3", "", true, 0);
    add("4", "", false, 0);
    add("5", "", true, 1);
    log.poll();

    LogLookAhead.View view = log.look();
    assertThat(view.reachesNow()).isTrue();
    assertThat(view.events()).hasSize(5);
    log.confirm();
    assertThat(log.poll().events()).hasSize(2);
    log.confirm();
    assertThat(log.poll().passedMark()).isOne();
    log.confirm();
    assertThat(confirmed).containsExactly("1", "3", "all");
  }

  @Test
  void itDoesNotReadAWholeBacklog() {
    String large = "x".repeat(1024 * 1024);
    for (int i = 0; i < 100; i++) {
      add("n", large, true, 0);
    }
    assertThat(log.look().reachesNow()).isFalse();
    assertThat(batches).hasSizeGreaterThan(80);
  }

  @Test
  void aGapAheadComesOnlyAfterTheBatchesBeforeIt() {
    add("1", "", true, 0);
    assertThat(log.look().reachesNow()).isFalse();
    assertThat(log.poll().events()).hasSize(1);
    add("after the gap", "", true, 0);
    assertThatThrownBy(log::poll).hasMessage("a gap");
  }

  private void add(String position, String value, boolean whole, long mark) {
    SourceEvent event =
        new SourceEvent.RowChanged(
            new TableId("src", "public", "t"),
            Op.CREATE,
            ChangeOrigin.readAt(Instant.EPOCH),
            null,
            Map.of("v", value));
    batches.add(new LogBatch(List.of(event), Map.of("position", position), whole, null, mark));
  }

  private final class QueuedStream implements ChangeStream {
    @Override
    public LogBatch poll() {
      if (batches.isEmpty()) {
        throw new SourceException(SourceException.Kind.GAP, "a gap");
      }
      return batches.remove();
    }

    @Override
    public void confirm() {
      confirmed.add("all");
    }

    @Override
    public void confirmThrough(LogBatch last) {
      confirmed.add(last.sourceState().get("position"));
    }

    @Override
    public long mark() {
      return 1;
    }

    @Override
    public long markAfterCatalog() {
      return 1;
    }

    @Override
    public void close() {}
  }
}
