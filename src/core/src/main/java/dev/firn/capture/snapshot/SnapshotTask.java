package dev.firn.capture.snapshot;

import dev.firn.capture.state.CaptureContext;
import dev.firn.capture.state.CaptureInput;
import dev.firn.capture.state.KeyValues;
import dev.firn.change.TableSchema;
import dev.firn.change.TableSnapshot;
import dev.firn.config.SnapshotSettings;
import dev.firn.source.ChangeStream;
import dev.firn.source.ReadReplica;
import dev.firn.source.SourceTable;
import dev.firn.source.TableReader;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Reads one table on threads of its own, a few reads ahead of the stream. */
final class SnapshotTask {
  private static final Duration LONG_WAIT = Duration.ofSeconds(5);

  private final CaptureContext context;
  private final SnapshotSettings settings;
  private final ChangeStream stream;
  private final SnapshotLimits limits;
  private final CaptureInput input;
  private final SourceTable table;
  private final SnapshotScope scope;
  private final SnapshotWindow window;
  private final SnapshotParts parts = new SnapshotParts();
  private final SnapshotReadQueue queue;
  private final SnapshotThreads threads;

  private final Object visibility = new Object();
  private volatile Instant begun = Instant.now();
  private volatile boolean waitsLong;
  private volatile SnapshotFormat format = SnapshotFormat.ROWS;
  private volatile long estimatedRows;
  private volatile @Nullable ReplicaProgress progress;
  private volatile @Nullable String awaitedReplica;
  private boolean waitWasTold;
  private long millisTold;

  SnapshotTask(
      CaptureContext context,
      ChangeStream stream,
      SnapshotLimits limits,
      CaptureInput input,
      SnapshotScope scope) {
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

  SourceTable table() {
    return table;
  }

  TableSchema schema() {
    return input.schema();
  }

  SnapshotThreads threads() {
    return threads;
  }

  SnapshotScope scope() {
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
    return threads.failure() != null ? threads.failure() : window.doubt();
  }

  /** What it waits for, in words that follow "until". */
  @Nullable String awaited() {
    if (progress == null && awaitedReplica != null) {
      return awaitedReplica;
    }
    return limits
        .backlog()
        .awaitedReader()
        .filter(any -> format != SnapshotFormat.ROWS)
        .map("earlier chunks are taken by %s."::formatted)
        .orElse(null);
  }

  /** Known before the first read. */
  SnapshotFormat format() {
    return format;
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
    ReadReplica replica = threads.chooseReplica(table);
    try (TableReader reader = threads.newReader()) {
      while (!(replica == null ? reader.awaitWriters(table) : replica.awaitWriters(table))) {
        if (Thread.interrupted()) {
          return;
        }
        waitsLong = !(scope instanceof SnapshotScope.Rows) && age().compareTo(LONG_WAIT) > 0;
      }
      if (replica != null) {
        progress = new ReplicaProgress(replica, table, window, what -> awaitedReplica = what);
        // The wait counts neither towards the cap on the rate, nor towards the rest between reads.
        begun = Instant.now();
      }
      if (scope instanceof SnapshotScope.Rows rows) {
        readRows(reader, rows.keys());
        return;
      }
      estimatedRows = reader.estimateRows(table);
      if (context.allowsChunks(table.id()) && reader.hasRows(table, settings.chunksFrom())) {
        boolean hasSteps = input.steps() != null || context.hasOwnRoute();
        format = hasSteps ? SnapshotFormat.CHUNKS_AFTER_STEPS : SnapshotFormat.CHUNKS;
      }
      TableScan scan = new TableScan(this, context, limits);
      if (scope instanceof SnapshotScope.ByRanges ranges) {
        scan.readRanges(reader, ranges.cursor());
      } else {
        scan.readAtOnce(reader);
      }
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
   * Each change is waited for by one reader, and so the others wait for that one. A replica is not
   * waited for, and may see fewer.
   */
  long awaitStreamedChanges(TableReader reader) throws InterruptedException {
    synchronized (visibility) {
      if (threads.failure() != null) {
        throw new InterruptedException();
      }
      try {
        ReplicaProgress ofReplica = progress;
        if (ofReplica != null) {
          return ofReplica.beforeRead();
        }
        SnapshotWindow.Seen seen = window.beforeRead();
        if (!seen.origins().isEmpty()) {
          reader.awaitVisible(table, seen.origins());
        }
        return seen.count();
      } catch (RuntimeException e) {
        threads.fail(e);
        throw e;
      }
    }
  }

  /** Waits for the cap on the rate, and for memory. */
  void awaitTurn() throws InterruptedException {
    if (settings.rowsPerSecond() > 0) {
      TimeUnit.MILLISECONDS.sleep(
          queue.rows() * 1000 / settings.rowsPerSecond() - age().toMillis());
    }
    queue.reserve();
  }

  long mark() {
    return stream.mark();
  }

  /** Its rows may follow the stream once that has passed the mark. */
  void add(SnapshotRead read, long mark) {
    ReplicaProgress ofReplica = progress;
    queue.add(read.after(mark, ofReplica == null ? read.range().time() : ofReplica.time()));
  }
}
