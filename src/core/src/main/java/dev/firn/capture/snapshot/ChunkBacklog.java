package dev.firn.capture.snapshot;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toMap;

import dev.firn.buffer.control.ChunkReaders;
import dev.firn.capture.state.CaptureStore;
import dev.firn.capture.state.CapturedTable;
import dev.firn.change.ChunkTally;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the chunks in Kafka and on the stage within a bound: it makes readers wait while too many
 * are not loaded, and deletes those that every destination and kamelet has.
 */
public final class ChunkBacklog {
  private static final Duration LOOK_EVERY = Duration.ofMillis(100);
  private static final Duration ASK_KAFKA_EVERY = Duration.ofSeconds(10);

  /** One that takes nothing for so long is not waited for while another goes on. */
  private static final Duration READER_SILENCE = Duration.ofMinutes(10);

  private record Behind(String reader, long bytes, boolean isActive) {}

  private final CaptureStore store;
  private final ChunkReaders readers;
  private final long limit;
  private final InstantSource clock;
  private List<ChunkReaders.Progress> progress = List.of();
  private Instant nextLook = Instant.MIN;
  private Instant nextQuestion = Instant.MIN;
  private long oldest;

  /** By seq, since the offsets begin anew in a topic that was made again. */
  private long releasedSeq;

  /** The chunks that go next, as each table's last. */
  private @Nullable Map<CapturedTable, ChunkTally> due;

  private Behind awaited = new Behind("", 0, true);

  public ChunkBacklog(CaptureStore store, long limit, InstantSource clock) {
    this.store = store;
    this.readers = new ChunkReaders(store.controlTopic());
    this.limit = limit;
    this.clock = clock;
  }

  /** Between batches, when Kafka has all that the tables have counted. */
  public void update(Collection<CapturedTable> tables, long epoch) {
    Instant now = clock.instant();
    if (now.isAfter(nextQuestion) && !kept(tables).isEmpty()) {
      oldest = store.oldestChunk();
      nextQuestion = now.plus(ASK_KAFKA_EVERY);
    }
    Map<CapturedTable, ChunkTally> kept = kept(tables);
    if (!kept.isEmpty() && !now.isBefore(nextLook)) {
      nextLook = now.plus(LOOK_EVERY);
      progress = readers.all();
      if (!progress.isEmpty()) {
        release(progress, kept, epoch);
      }
    }
    // After every batch, since many chunks can be written between two looks.
    setAwaited(slowest(progress, kept, epoch, now));
  }

  /** The tables of which Kafka may still have chunks. */
  private Map<CapturedTable, ChunkTally> kept(Collection<CapturedTable> tables) {
    return tables.stream()
        .filter(table -> table.chunks().offset() >= oldest && table.chunks().seq() > releasedSeq)
        .collect(toMap(table -> table, CapturedTable::chunks));
  }

  private static Behind slowest(
      List<ChunkReaders.Progress> all,
      Map<CapturedTable, ChunkTally> kept,
      long epoch,
      Instant now) {
    List<Behind> lags =
        all.stream()
            .map(
                reader ->
                    new Behind(
                        reader.reader(),
                        outstanding(reader, kept, epoch),
                        now.isBefore(reader.lastSeen().plus(READER_SILENCE))))
            .toList();
    Comparator<Behind> byBytes = Comparator.comparingLong(Behind::bytes);
    return lags.stream()
        .filter(Behind::isActive)
        .max(byBytes)
        .or(() -> lags.stream().min(byBytes))
        .orElseGet(
            () ->
                new Behind(
                    ChunkReaders.destination(Optional.empty()),
                    kept.values().stream().mapToLong(ChunkTally::bytes).sum(),
                    false));
  }

  private static long outstanding(
      ChunkReaders.Progress reader, Map<CapturedTable, ChunkTally> tallies, long epoch) {
    return tallies.entrySet().stream()
        .mapToLong(
            each ->
                each.getValue()
                    .bytesAfter(
                        reader.of(each.getKey().topic(), each.getKey().partitions()), epoch))
        .sum();
  }

  /** Readers take each table's chunks in order, but the tables in any. */
  private void release(
      List<ChunkReaders.Progress> all, Map<CapturedTable, ChunkTally> kept, long epoch) {
    Map<CapturedTable, ChunkTally> next = new HashMap<>(requireNonNullElse(due, kept));
    next.values().removeIf(tally -> tally.offset() < oldest);
    due = next.isEmpty() ? null : next;
    if (due != null && all.stream().allMatch(reader -> outstanding(reader, next, epoch) == 0)) {
      // Within a batch, the order of offsets need not be that of seqs.
      store.releaseChunks(greatest(next, ChunkTally::offset) + 1);
      releasedSeq = greatest(next, ChunkTally::seq);
      due = null;
    }
  }

  private static long greatest(
      Map<CapturedTable, ChunkTally> tallies, ToLongFunction<ChunkTally> part) {
    return tallies.values().stream().mapToLong(part).max().orElseThrow();
  }

  private synchronized void setAwaited(Behind slowest) {
    if (slowest.bytes < awaited.bytes) {
      notifyAll();
    }
    awaited = slowest;
  }

  /** The reader for which further chunks wait, if they do. */
  synchronized Optional<String> awaitedReader() {
    return awaited.bytes < limit ? Optional.empty() : Optional.of(awaited.reader);
  }

  /**
   * Waits until another chunk may be read. For any thread.
   *
   * @return false if no chunk was loaded for so long
   */
  synchronized boolean awaitRoom(Duration patience) throws InterruptedException {
    long bytes = awaited.bytes;
    long since = System.nanoTime();
    while (awaited.bytes >= limit) {
      if (awaited.bytes < bytes) {
        since = System.nanoTime();
      }
      bytes = awaited.bytes;
      long left = patience.toNanos() - (System.nanoTime() - since);
      if (left <= 0) {
        return false;
      }
      TimeUnit.NANOSECONDS.timedWait(this, left);
    }
    return true;
  }
}
