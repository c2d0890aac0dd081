package dev.firn.capture;

import dev.firn.source.ChangeStream;
import dev.firn.source.Source;
import dev.firn.source.SourceTable;
import dev.firn.source.TableReader;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Reads one table on a thread of its own, a few pieces ahead of the stream. */
final class TableRead implements Runnable {

  /** What to read. */
  sealed interface Scope {}

  /** Range by range, each under a new database snapshot, so that it can go on after a restart. */
  record Ranges(@Nullable String cursor) implements Scope {}

  /** All rows as of one moment. */
  record AtOnce() implements Scope {}

  /** Only some rows. */
  record Rows(String request, List<Key> keys) implements Scope {}

  /**
   * @param room one permit for each piece that may wait in memory, shared by all of a source's
   *     reads
   * @param rowsPerSecond 0 for no limit
   */
  record Means(Source source, ChangeStream stream, Semaphore room, int rowsPerSecond) {}

  private static final Duration LONG_WAIT = Duration.ofSeconds(5);

  /** Each piece costs a look at the catalog and a Kafka transaction. */
  private static final int PIECE_BYTES =
      (int) Math.min(4 * 1024 * 1024, Runtime.getRuntime().maxMemory() / 100);

  private static final int THROTTLED_PIECE_BYTES = 64 * 1024;

  private final Means means;
  private final SourceTable table;
  private final List<String> key;
  private final Scope scope;
  private final Overlap overlap;
  private final Queue<Piece> pieces = new ArrayDeque<>();
  private final Thread thread;
  private final Instant begun = Instant.now();
  private volatile @Nullable Throwable failure;
  private volatile boolean waitsLong;
  private boolean waitWasTold;
  private @Nullable TableReader reader;
  private boolean cancelled;
  private int permits;
  private long rowsRead;

  TableRead(Means means, SourceTable table, List<String> key, Scope scope) {
    this.means = means;
    this.table = table;
    this.key = key;
    this.scope = scope;
    this.overlap = new Overlap(key);
    this.thread = new Thread(this, "read " + table.id());
    thread.setDaemon(true);
  }

  void start() {
    thread.start();
  }

  Scope scope() {
    return scope;
  }

  Overlap overlap() {
    return overlap;
  }

  Duration age() {
    return Duration.between(begun, Instant.now());
  }

  @Nullable Throwable failure() {
    return failure;
  }

  /** True once, when older transactions have kept the read from starting for some time. */
  boolean takeNewsOfLongWait() {
    boolean news = waitsLong && !waitWasTold;
    waitWasTold |= news;
    return news;
  }

  /** The next piece, if the stream has come far enough for it. */
  @Nullable Piece take(long passedMark) {
    Piece next = remove(passedMark);
    try {
      return next == null ? null : next.converted();
    } catch (RuntimeException e) {
      // Its message may quote the value.
      failure = new IllegalStateException("One of its values could not be converted.", e);
      return null;
    }
  }

  private synchronized @Nullable Piece remove(long passedMark) {
    Piece next = pieces.peek();
    if (next == null || next.mark() > passedMark) {
      return null;
    }
    permits--;
    means.room().release();
    return pieces.remove();
  }

  /** Ends the read and frees its memory. Harmless when it has ended by itself. */
  void cancel() {
    TableReader open;
    synchronized (this) {
      cancelled = true;
      pieces.clear();
      means.room().release(permits);
      permits = 0;
      open = reader;
    }
    thread.interrupt();
    if (open != null) {
      open.close();
    }
  }

  @Override
  public void run() {
    try (TableReader open = means.source().reader()) {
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
      awaitRoom();
      long seen = catchUp(open);
      TableReader.Range range = open.read(table, cursor, pieceBytes());
      cursor = range.next();
      offer(
          new Piece(
              range.rows(),
              List.of(),
              cursor,
              cursor == null,
              estimate,
              range.time(),
              seen,
              means.stream().mark()));
    } while (cursor != null);
  }

  private void readAtOnce(TableReader open) throws InterruptedException {
    long estimate = open.estimateRows(table);
    long seen = catchUp(open);
    try (TableReader.FrozenTable frozen = open.freeze(table)) {
      overlap.frozeAt(frozen);
      long mark = means.stream().mark();
      boolean last;
      do {
        awaitRoom();
        TableReader.Range range = frozen.next(pieceBytes());
        last = range.next() == null;
        offer(new Piece(range.rows(), List.of(), null, last, estimate, range.time(), seen, mark));
      } while (!last);
    }
  }

  private void readRows(TableReader open, List<Key> keys) throws InterruptedException {
    awaitRoom();
    long seen = catchUp(open);
    List<Map<String, @Nullable Object>> rows =
        open.readByKey(table, keys.stream().map(each -> each.asRow(key)).toList());
    Set<Key> absent = new LinkedHashSet<>(keys);
    rows.forEach(row -> absent.remove(Key.of(row, key)));
    offer(
        new Piece(
            rows,
            List.copyOf(absent),
            null,
            true,
            keys.size(),
            Instant.now(),
            seen,
            means.stream().mark()));
  }

  /**
   * Makes sure that the next read sees all that has been streamed, and returns how much that is.
   */
  private long catchUp(TableReader open) {
    Overlap.Seen seen = overlap.beforeRead();
    if (!seen.origins().isEmpty()) {
      open.awaitVisible(table, seen.origins());
    }
    return seen.count();
  }

  private void awaitRoom() throws InterruptedException {
    if (means.rowsPerSecond() > 0) {
      TimeUnit.MILLISECONDS.sleep(rowsRead * 1000 / means.rowsPerSecond() - age().toMillis());
    }
    means.room().acquire();
    synchronized (this) {
      if (cancelled) {
        means.room().release();
        throw new InterruptedException();
      }
      permits++;
    }
  }

  private synchronized void offer(Piece piece) {
    rowsRead += piece.rows().size();
    if (!cancelled) {
      pieces.add(piece);
    }
  }

  private int pieceBytes() {
    return means.rowsPerSecond() > 0 ? THROTTLED_PIECE_BYTES : PIECE_BYTES;
  }
}
