package dev.firn.capture.snapshot;

import dev.firn.capture.state.CaptureContext;
import dev.firn.capture.state.CaptureInput;
import dev.firn.capture.state.KeyValues;
import dev.firn.change.RowSink;
import dev.firn.change.TableSnapshot;
import dev.firn.config.SnapshotSettings;
import dev.firn.source.ChangeStream;
import dev.firn.source.SourceException;
import dev.firn.source.SourceTable;
import dev.firn.source.TableReader;
import dev.firn.warehouse.chunk.ChunkWriter;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads one table on threads of its own, a few reads ahead of the stream. */
final class SnapshotTask {
  /** What to read. */
  sealed interface Scope {}

  /** Range by range, each under a new database snapshot, so that it can go on after a restart. */
  record Ranges(@Nullable String cursor) implements Scope {}

  /** All rows as of one moment. */
  record AtOnce() implements Scope {}

  /** Only some rows. */
  record Rows(String request, List<KeyValues> keys) implements Scope {}

  private static final Logger LOG = LoggerFactory.getLogger(SnapshotTask.class);
  private static final Duration LONG_WAIT = Duration.ofSeconds(5);

  /** For how long a read that keeps a transaction open waits for any chunk to be loaded. */
  private static final Duration LONGEST_STALL = Duration.ofMinutes(5);

  /** Of rows as maps. Each read costs a look at the catalog and a Kafka transaction. */
  private static final int RANGE_BYTES =
      (int) Math.min(4 * 1024 * 1024, Runtime.getRuntime().maxMemory() / 100);

  private static final int THROTTLED_BYTES = 64 * 1024;

  /** More parts than readers, since parts of one size need not have as many rows. */
  private static final int PARTS_PER_READER = 2;

  private final CaptureContext context;
  private final SnapshotSettings settings;
  private final ChangeStream stream;
  private final SnapshotLimits limits;
  private final CaptureInput input;
  private final SourceTable table;
  private final Scope scope;
  private final SnapshotWindow window;
  private final SnapshotParts parts = new SnapshotParts();
  private final SnapshotReadQueue queue;
  private final SnapshotThreads threads;
  private final Instant begun = Instant.now();
  private final Object visibility = new Object();
  private volatile boolean waitsLong;
  private volatile boolean chunked;
  private volatile boolean mayAddReaders = true;
  private volatile long estimatedRows;
  private boolean waitWasTold;
  private long millisTold;

  SnapshotTask(
      CaptureContext context,
      ChangeStream stream,
      SnapshotLimits limits,
      CaptureInput input,
      Scope scope) {
    this.context = context;
    this.settings = context.settings().snapshots();
    this.stream = stream;
    this.limits = limits;
    this.input = input;
    this.table = input.definition().inOrder(input.schema().columnNames());
    this.scope = scope;
    this.window = new SnapshotWindow(input.schema());
    this.queue = new SnapshotReadQueue(limits.memory());
    this.threads = new SnapshotThreads(context.source(), table.id());
  }

  void start() {
    threads.start(this::run);
  }

  Scope scope() {
    return scope;
  }

  SnapshotWindow window() {
    return window;
  }

  SnapshotParts parts() {
    return parts;
  }

  Duration age() {
    return Duration.between(begun, Instant.now());
  }

  @Nullable Throwable failure() {
    return threads.failure();
  }

  /** Whether its rows go to Kafka in chunks. Known before the first read. */
  boolean isChunked() {
    return chunked;
  }

  /** Whether steps get each row as a map, so that chunks can only be made after them. */
  boolean hasSteps() {
    return input.steps() != null || context.hasOwnRoute();
  }

  /** True once, when older transactions have kept the read from starting for some time. */
  boolean shouldReportLongWait() {
    boolean news = waitsLong && !waitWasTold;
    waitWasTold |= news;
    return news;
  }

  /** The next read, if the stream has come far enough for it. */
  @Nullable SnapshotRead take(long passedMark) {
    SnapshotRead next = queue.poll(passedMark);
    try {
      return next == null ? null : next.converted();
    } catch (RuntimeException e) {
      // Its message may quote the value.
      threads.fail(new IllegalStateException("One of its values could not be converted.", e));
      return null;
    }
  }

  /** What a read that was taken adds to the snapshot. */
  TableSnapshot.Advance progressOf(SnapshotRead read) {
    long millis = age().toMillis() - millisTold;
    millisTold += millis;
    return new TableSnapshot.Advance(
        read.rows(), read.bytes(), millis, estimatedRows, read.range().time());
  }

  /** Ends the read and frees its memory. Harmless when it has ended by itself. */
  void cancel() {
    queue.cancel();
    threads.cancel();
  }

  private void run() throws InterruptedException {
    try (TableReader reader = threads.newReader()) {
      while (!reader.awaitWriters(table)) {
        if (Thread.interrupted()) {
          return;
        }
        waitsLong = !(scope instanceof Rows) && age().compareTo(LONG_WAIT) > 0;
      }
      if (scope instanceof Rows rows) {
        readRows(reader, rows.keys());
        return;
      }
      estimatedRows = reader.estimateRows(table);
      chunked = context.allowsChunks(table.id()) && reader.hasRows(table, settings.chunksFrom());
      if (scope instanceof Ranges ranges) {
        List<String> left = SnapshotParts.parse(ranges.cursor());
        parts.begin(
            left.isEmpty() && wantsSeveralReaders()
                ? reader.split(table, PARTS_PER_READER * settings.readers(), 2 * readBytes())
                : left);
        readParts(reader);
      } else {
        readAtOnce(reader);
      }
    }
  }

  private boolean writesChunks() {
    return chunked && !hasSteps();
  }

  /** Rows as maps wait for capture's one thread, however many read them. */
  private boolean wantsSeveralReaders() {
    return writesChunks() && settings.readers() > 1 && settings.rowsPerSecond() == 0;
  }

  private void readParts(TableReader reader) throws InterruptedException {
    for (SnapshotParts.Part part = parts.claim(); part != null; part = parts.claim()) {
      String cursor = part.cursor();
      do {
        addReader();
        while (!awaitRoom()) {
          LOG.debug("{} still waits for its chunks to be loaded", table.id());
        }
        awaitTurn();
        long seen = awaitStreamedChanges(reader);
        String from = cursor;
        SnapshotRead read =
            read(
                part.number(),
                seen,
                () -> reader.read(table, from, readBytes()),
                sink -> reader.read(table, from, readBytes(), sink));
        cursor = read.range().next();
        queue.add(read.after(stream.mark()));
      } while (cursor != null);
    }
  }

  private void addReader() {
    if (mayAddReaders && parts.hasUnclaimed() && limits.furtherReaders().tryAcquire()) {
      threads.start(
          () -> {
            try (TableReader further = threads.newReader()) {
              if (connects(further)) {
                readParts(further);
              }
            } finally {
              limits.furtherReaders().release();
            }
          });
    }
  }

  /** A server or a role may allow no more connections, and the readers that there are will do. */
  private boolean connects(TableReader further) {
    try {
      further.estimateRows(table);
      return true;
    } catch (SourceException e) {
      LOG.debug("{} gets no further reader", table.id(), e);
      mayAddReaders = false;
      return false;
    }
  }

  private void readAtOnce(TableReader reader) throws InterruptedException {
    while (!awaitRoom()) {
      LOG.debug("{} still waits for other chunks to be loaded", table.id());
    }
    int further = wantsSeveralReaders() ? limits.furtherReaders().drainPermits() : 0;
    List<TableReader.ConsistentRead> frozen = List.of();
    try {
      long seen = awaitStreamedChanges(reader);
      frozen = reader.openConsistentRead(table, 1 + further, 2 * readBytes());
      limits.furtherReaders().release(further - (frozen.size() - 1));
      further = frozen.size() - 1;
      window.frozeAt(frozen.get(0));
      long mark = stream.mark();
      parts.begin(Collections.nCopies(frozen.size(), "frozen"));
      List<Thread> running = new ArrayList<>();
      for (TableReader.ConsistentRead part : frozen) {
        int number = running.size();
        running.add(threads.start(() -> readFrozen(part, number, seen, mark)));
      }
      for (Thread thread : running) {
        thread.join();
      }
    } finally {
      frozen.forEach(TableReader.ConsistentRead::close);
      limits.furtherReaders().release(further);
    }
  }

  private void readFrozen(TableReader.ConsistentRead part, int number, long seen, long mark)
      throws InterruptedException {
    SnapshotRead read;
    do {
      if (!awaitRoom()) {
        throw new SourceException(
            SourceException.Kind.GAVE_WAY,
            "Reading %s ended its transaction at the source, since no chunk is being loaded."
                .formatted(table.id()));
      }
      awaitTurn();
      read =
          read(
              number,
              seen,
              () -> part.next(readBytes()),
              sink -> part.next(table, readBytes(), sink));
      queue.add(read.after(mark));
    } while (read.range().next() != null);
  }

  private SnapshotRead read(
      int part,
      long seen,
      Supplier<TableReader.RowRange> asRows,
      Function<RowSink, TableReader.RangeEnd> intoSink) {
    if (!writesChunks()) {
      return new SnapshotRead(part, asRows.get(), List.of(), List.of(), seen, 0);
    }
    try (ChunkWriter writer = new ChunkWriter(input.schema(), context.chunkBytes())) {
      TableReader.RangeEnd end = intoSink.apply(writer);
      TableReader.RowRange apart =
          new TableReader.RowRange(writer.takeRowsApart(), end.next(), end.time());
      return new SnapshotRead(part, apart, writer.takeChunks(), List.of(), seen, 0);
    }
  }

  private void readRows(TableReader reader, List<KeyValues> keys) throws InterruptedException {
    awaitTurn();
    long seen = awaitStreamedChanges(reader);
    List<Map<String, @Nullable Object>> rows = reader.readByKey(table, asRows(keys));
    Set<KeyValues> absent = new LinkedHashSet<>(keys);
    rows.forEach(row -> absent.remove(KeyValues.of(row, input.schema().key())));
    TableReader.RowRange range = new TableReader.RowRange(rows, null, Instant.now());
    queue.add(new SnapshotRead(0, range, List.of(), asRows(absent), seen, stream.mark()));
  }

  private List<Map<String, @Nullable Object>> asRows(Collection<KeyValues> keys) {
    return keys.stream().map(each -> each.asRow(input.schema().key())).toList();
  }

  /**
   * Makes sure that the next read sees all that has been streamed, and returns how much that is.
   * Each change is waited for by one reader, and so the others wait for that one.
   */
  private long awaitStreamedChanges(TableReader reader) throws InterruptedException {
    synchronized (visibility) {
      if (threads.failure() != null) {
        throw new InterruptedException();
      }
      SnapshotWindow.Seen seen = window.beforeRead();
      try {
        if (!seen.origins().isEmpty()) {
          reader.awaitVisible(table, seen.origins());
        }
      } catch (RuntimeException e) {
        threads.fail(e);
        throw e;
      }
      return seen.count();
    }
  }

  private boolean awaitRoom() throws InterruptedException {
    return !chunked || limits.backlog().awaitRoom(LONGEST_STALL);
  }

  private void awaitTurn() throws InterruptedException {
    if (settings.rowsPerSecond() > 0) {
      TimeUnit.MILLISECONDS.sleep(
          queue.rows() * 1000 / settings.rowsPerSecond() - age().toMillis());
    }
    queue.reserve();
  }

  private int readBytes() {
    if (settings.rowsPerSecond() > 0) {
      return THROTTLED_BYTES;
    }
    // A read that is somewhat too long would leave a second, small chunk.
    return writesChunks() ? context.chunkBytes() / 8 * 7 : RANGE_BYTES;
  }
}
