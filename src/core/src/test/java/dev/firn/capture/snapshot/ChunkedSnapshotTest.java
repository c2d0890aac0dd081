package dev.firn.capture.snapshot;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.buffer.control.ChunkReaders;
import dev.firn.capture.CaptureFixture;
import dev.firn.capture.state.PendingCaptureState;
import dev.firn.change.CapturePhase;
import dev.firn.change.Change;
import dev.firn.change.Op;
import dev.firn.config.SnapshotRecords;
import dev.firn.config.SnapshotSettings;
import java.time.Duration;
import java.time.InstantSource;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Snapshots in chunks, of one row each. */
class ChunkedSnapshotTest extends CaptureFixture {
  private static final String APPLY = ChunkReaders.destination(Optional.empty());
  private static final String GROUP = ChunkReaders.kameletGroup("g");
  private static final int ROWS = 12;

  private final ChunkReaders readers = new ChunkReaders(kafka);

  @BeforeEach
  void rows() {
    LongStream.rangeClosed(1, ROWS).forEach(id -> database.rows.add(row(id, "a")));
    snapshots = new SnapshotSettings(SnapshotRecords.CHUNKS, true, 2, 3, 1_000_000, 0);
  }

  @Test
  void aTableBelowTheThresholdGoesAsRows() {
    database.rows.subList(1, ROWS).clear();
    start(TABLE);
    pollUntilStreaming();

    assertThat(committed()).containsExactly("t r {id=1, v=a}");
    assertThat(kafka.chunks).isEmpty();
  }

  @Test
  void aChunkLosesTheRowsThatChangedSinceTheyWereRead() {
    snapshots = new SnapshotSettings(SnapshotRecords.CHUNKS, true, 2, 1, 1_000_000, 0);
    database.lastPassableMark = 0;
    start(TABLE);
    pollUntil(() -> database.marks.get() >= 2);
    log(Op.UPDATE, null, row(1, "newer"));
    log(Op.DELETE, key(2), null);
    database.lastPassableMark = Long.MAX_VALUE;
    pollUntilStreaming();

    assertThat(committed()).startsWith("t u {id=1, v=newer}", "t d {id=2}", "t r {id=3, v=a}");
    assertThat(stored().chunks().rows()).isEqualTo(ROWS - 2);
    assertThat(stored().records()).isEqualTo(ROWS);
  }

  @Test
  void severalReadersGoOnFromTheirCursorsAfterEachRestart() {
    database.lastPassableMark = 0;
    start(TABLE);
    for (int chunks = 1; chunks <= 3; chunks++) {
      pollUntilAnotherChunk();
      assertThat(SnapshotParts.parse(stored().running().cursor())).hasSizeGreaterThan(1);
      restart();
    }
    database.lastPassableMark = Long.MAX_VALUE;
    pollUntilStreaming();

    assertThat(kafka.changes.stream().map(change -> change.row().get("id")))
        .hasSize(ROWS)
        .doesNotHaveDuplicates();
    assertThat(kafka.changes).extracting(Change::seq).isSorted();
  }

  @Test
  void aCapThatIsSetInTheMiddleLeavesOneReader() {
    database.lastPassableMark = 0;
    start(TABLE);
    pollUntilAnotherChunk();
    // Every reader now waits for memory, and so has no read under way.
    pollUntil(() -> database.marks.get() == kafka.chunks.size() + 4);
    snapshots = new SnapshotSettings(SnapshotRecords.CHUNKS, true, 2, 3, 1_000_000, 1000);
    database.mostReaders = 1;
    restart();
    database.lastPassableMark = Long.MAX_VALUE;
    pollUntilStreaming();

    assertThat(database.refusals).hasValue(0);
    assertThat(committed()).hasSize(ROWS).doesNotHaveDuplicates();
  }

  @Test
  void oneReaderGoesOnWhereTheServerRefusesMore() {
    database.lastPassableMark = 0;
    start(TABLE);
    pollUntil(() -> database.openReaders.size() > 1 && database.marks.get() == 4);
    database.mostReaders = 1;
    database.lastPassableMark = Long.MAX_VALUE;
    pollUntilStreaming();

    assertThat(database.refusals).hasPositiveValue();
    assertThat(committed()).hasSize(ROWS).doesNotHaveDuplicates();
  }

  @Test
  void readersWaitForTheSlowestWhileChangesFlowAndChunksGoOnceAllHaveThem() {
    startWithAFullBuffer();
    log(Op.CREATE, null, row(99, "new"));
    poll();
    assertThat(committed()).contains("t c {id=99, v=new}");

    pollUntil(() -> finishes(APPLY) && stored().note() != null && stored().note().contains(GROUP));
    assertThat(stored().phase()).isEqualTo(CapturePhase.LOADING);
    assertThat(kafka.oldestChunk).isZero();

    pollUntil(() -> finishes(APPLY) && finishes(GROUP) && kafka.oldestChunk == ROWS);
    assertThat(stored().phase()).isEqualTo(CapturePhase.STREAMING);
    assertThat(stored().note()).isNull();
  }

  @Test
  void aFullBufferStopsEvenTheFastestReaderAfterWhatItHasInHand() {
    snapshots = new SnapshotSettings(SnapshotRecords.CHUNKS, true, 2, 1, 1, 0);
    start(TABLE);
    pollUntil(() -> String.valueOf(stored().note()).contains("waits"));
    IntStream.range(0, ROWS).forEach(more -> poll());

    assertThat(kafka.chunks).hasSizeLessThan(ROWS);
  }

  @Test
  void aReaderThatHasLongTakenNothingIsWaitedForOnlyIfAllAreBehind() {
    startWithAFullBuffer();
    InstantSource later = InstantSource.offset(InstantSource.system(), Duration.ofMinutes(11));
    assertThat(awaitedAt(later)).isPresent();

    finishes(APPLY);

    assertThat(awaitedAt(InstantSource.system())).contains(GROUP);
    assertThat(awaitedAt(later)).isEmpty();
    assertThat(kafka.oldestChunk).as("they stay for it").isZero();
  }

  /** With one chunk in Kafka. */
  private void startWithAFullBuffer() {
    snapshots = new SnapshotSettings(SnapshotRecords.CHUNKS, true, 2, 1, 1, 0);
    readers.register(APPLY);
    readers.register(GROUP);
    database.lastPassableMark = 1;
    start(TABLE);
    pollUntil(() -> String.valueOf(stored().note()).contains("waits"));
    database.lastPassableMark = Long.MAX_VALUE;
  }

  private Optional<String> awaitedAt(InstantSource clock) {
    PendingCaptureState state = steps.committer().state();
    ChunkBacklog backlog = new ChunkBacklog(kafka, 1, clock);
    backlog.update(state.tables(), state.epoch());
    return backlog.awaitedReader();
  }

  private boolean finishes(String reader) {
    readers.finish(reader, stored().topic(), IntStream.of(0), stored().chunks());
    return true;
  }

  /** Readers need not queue their reads in the order of their marks. */
  private void pollUntilAnotherChunk() {
    int before = kafka.chunks.size();
    pollUntil(
        () -> {
          database.lastPassableMark = Math.min(database.lastPassableMark + 1, database.marks.get());
          return kafka.chunks.size() > before;
        });
  }
}
