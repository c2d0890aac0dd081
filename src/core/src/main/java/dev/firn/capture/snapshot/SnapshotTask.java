package dev.firn.capture.snapshot;

import dev.firn.capture.state.CaptureContext;
import dev.firn.capture.state.CaptureInput;
import dev.firn.capture.state.KeyValues;
import dev.firn.source.ChangeStream;
import dev.firn.source.SourceTable;
import dev.firn.source.TableReader;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Reads one table on a thread of its own, a few chunks ahead of the stream. */
final class SnapshotTask {

  /** What to read. */
  sealed interface Scope {}

  /** Range by range, each under a new database snapshot, so that it can go on after a restart. */
  record Ranges(@Nullable String cursor) implements Scope {}

  /** All rows as of one moment. */
  record AtOnce() implements Scope {}

  /** Only some rows. */
  record Rows(String request, List<KeyValues> keys) implements Scope {}

  private static final Duration LONG_WAIT = Duration.ofSeconds(5);

  /** Each chunk costs a look at the catalog and a Kafka transaction. */
  private static final int CHUNK_BYTES =
      (int) Math.min(4 * 1024 * 1024, Runtime.getRuntime().maxMemory() / 100);

  private static final int THROTTLED_CHUNK_BYTES = 64 * 1024;

  private final CaptureContext context;
  private final ChangeStream stream;

  /** One permit for each chunk that may wait in memory, shared by all of a source's reads. */
  private final Semaphore chunkPermits;

  private final SourceTable table;
  private final List<String> key;
  private final Scope scope;
  private final SnapshotWindow window;
  private final Queue<SnapshotChunk> chunks = new ArrayDeque<>();
  private final Thread thread;
  private final Instant begun = Instant.now();
  private volatile @Nullable Throwable failure;
  private volatile boolean waitsLong;
  private boolean waitWasTold;
  private @Nullable TableReader reader;
  private boolean cancelled;
  private int permits;
  private long rowsRead;

  SnapshotTask(
      CaptureContext context,
      ChangeStream stream,
      Semaphore chunkPermits,
      CaptureInput input,
      Scope scope) {
    this.context = context;
    this.stream = stream;
    this.chunkPermits = chunkPermits;
    this.table = input.definition();
    this.key = input.schema().key();
    this.scope = scope;
    this.window = new SnapshotWindow(key);
    this.thread = new Thread(this::run, "read " + table.id());
    thread.setDaemon(true);
  }

  void start() {
    thread.start();
  }

  Scope scope() {
    return scope;
  }

  SnapshotWindow window() {
    return window;
  }

  Duration age() {
    return Duration.between(begun, Instant.now());
  }

  @Nullable Throwable failure() {
    return failure;
  }

  /** True once, when older transactions have kept the read from starting for some time. */
  boolean shouldReportLongWait() {
    boolean news = waitsLong && !waitWasTold;
    waitWasTold |= news;
    return news;
  }

  /** The next chunk, if the stream has come far enough for it. */
  @Nullable SnapshotChunk take(long passedMark) {
    SnapshotChunk next = remove(passedMark);
    try {
      return next == null ? null : next.converted();
    } catch (RuntimeException e) {
      // Its message may quote the value.
      failure = new IllegalStateException("One of its values could not be converted.", e);
      return null;
    }
  }

  private synchronized @Nullable SnapshotChunk remove(long passedMark) {
    SnapshotChunk next = chunks.peek();
    if (next == null || next.mark() > passedMark) {
      return null;
    }
    permits--;
    chunkPermits.release();
    return chunks.remove();
  }

  /** Ends the read and frees its memory. Harmless when it has ended by itself. */
  void cancel() {
    TableReader open;
    synchronized (this) {
      cancelled = true;
      chunks.clear();
      chunkPermits.release(permits);
      permits = 0;
      open = reader;
    }
    thread.interrupt();
    if (open != null) {
      open.close();
    }
  }

  private void run() {
    try (TableReader open = context.source().reader()) {
      synchronized (this) {
        reader = open;
      }
      while (!open.awaitWriters(table)) {
        if (Thread.interrupted()) {
          return;
        }
        waitsLong = !(scope instanceof Rows) && age().compareTo(LONG_WAIT) > 0;
      }
      if (scope instanceof Ranges ranges) {
        readRanges(open, ranges.cursor());
      } else if (scope instanceof Rows rows) {
        readRows(open, rows.keys());
      } else {
        readAtOnce(open);
      }
    } catch (InterruptedException | RuntimeException | Error e) {
      failure = e;
    }
  }

  private void readRanges(TableReader open, @Nullable String start) throws InterruptedException {
    long estimate = open.estimateRows(table);
    String cursor = start;
    do {
      acquireChunkPermit();
      long seen = awaitStreamedChanges(open);
      TableReader.RowChunk range = open.read(table, cursor, chunkBytes());
      cursor = range.next();
      offer(new SnapshotChunk(range, List.of(), estimate, seen, stream.mark()));
    } while (cursor != null);
  }

  private void readAtOnce(TableReader open) throws InterruptedException {
    long estimate = open.estimateRows(table);
    long seen = awaitStreamedChanges(open);
    try (TableReader.ConsistentRead frozen = open.openConsistentRead(table)) {
      window.frozeAt(frozen);
      long mark = stream.mark();
      TableReader.RowChunk range;
      do {
        acquireChunkPermit();
        range = frozen.next(chunkBytes());
        offer(new SnapshotChunk(range, List.of(), estimate, seen, mark));
      } while (range.next() != null);
    }
  }

  private void readRows(TableReader open, List<KeyValues> keys) throws InterruptedException {
    acquireChunkPermit();
    long seen = awaitStreamedChanges(open);
    List<Map<String, @Nullable Object>> rows = open.readByKey(table, asRows(keys));
    Set<KeyValues> absent = new LinkedHashSet<>(keys);
    rows.forEach(row -> absent.remove(KeyValues.of(row, key)));
    TableReader.RowChunk range = new TableReader.RowChunk(rows, null, Instant.now());
    offer(new SnapshotChunk(range, asRows(absent), keys.size(), seen, stream.mark()));
  }

  private List<Map<String, @Nullable Object>> asRows(Collection<KeyValues> keys) {
    return keys.stream().map(each -> each.asRow(key)).toList();
  }

  /**
   * Makes sure that the next read sees all that has been streamed, and returns how much that is.
   */
  private long awaitStreamedChanges(TableReader open) {
    SnapshotWindow.Seen seen = window.beforeRead();
    if (!seen.origins().isEmpty()) {
      open.awaitVisible(table, seen.origins());
    }
    return seen.count();
  }

  private void acquireChunkPermit() throws InterruptedException {
    int rowsPerSecond = context.settings().snapshotRowsPerSecond();
    if (rowsPerSecond > 0) {
      TimeUnit.MILLISECONDS.sleep(rowsRead * 1000 / rowsPerSecond - age().toMillis());
    }
    chunkPermits.acquire();
    synchronized (this) {
      if (cancelled) {
        chunkPermits.release();
        throw new InterruptedException();
      }
      permits++;
    }
  }

  private synchronized void offer(SnapshotChunk chunk) {
    rowsRead += chunk.range().rows().size();
    if (!cancelled) {
      chunks.add(chunk);
    }
  }

  private int chunkBytes() {
    return context.settings().snapshotRowsPerSecond() > 0 ? THROTTLED_CHUNK_BYTES : CHUNK_BYTES;
  }
}
