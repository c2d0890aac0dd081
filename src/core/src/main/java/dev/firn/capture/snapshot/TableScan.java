package dev.firn.capture.snapshot;

import dev.firn.capture.state.CaptureContext;
import dev.firn.change.RowSink;
import dev.firn.config.SnapshotSettings;
import dev.firn.source.SourceException;
import dev.firn.source.SourceTable;
import dev.firn.source.TableReader;
import dev.firn.warehouse.chunk.ChunkWriter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Has one or more readers go through a whole table, and queues what they find. */
final class TableScan {
  private static final Logger LOG = LoggerFactory.getLogger(TableScan.class);

  /** For how long a read that keeps a transaction open waits for any chunk to be loaded. */
  private static final Duration LONGEST_STALL = Duration.ofMinutes(5);

  /** More parts than readers, since parts of one size need not have as many rows. */
  private static final int PARTS_PER_READER = 2;

  private final SnapshotTask task;
  private final SnapshotSettings settings;
  private final SnapshotLimits limits;
  private final SourceTable table;
  private final SnapshotParts parts;
  private final SnapshotThreads threads;
  private final SnapshotFormat format;
  private final int chunkBytes;
  private final ReadSize size;
  private volatile boolean mayAddReaders;

  TableScan(SnapshotTask task, CaptureContext context, SnapshotLimits limits) {
    this.task = task;
    this.settings = context.settings().snapshots();
    this.limits = limits;
    this.table = task.table();
    this.parts = task.parts();
    this.threads = task.threads();
    this.format = task.format();
    this.chunkBytes = context.chunkBytes();
    this.size = new ReadSize(format, chunkBytes, settings.rowsPerSecond());
    // The stored parts may be from a run with other settings.
    this.mayAddReaders = wantsSeveralReaders();
  }

  /**
   * @param stored the cursors of an earlier attempt, if any
   */
  void readRanges(TableReader reader, @Nullable String stored) throws InterruptedException {
    List<String> left = SnapshotParts.parse(stored);
    parts.begin(
        left.isEmpty() && wantsSeveralReaders()
            ? reader.split(table, PARTS_PER_READER * settings.readers(), 2 * size.bytes())
            : left);
    readParts(reader);
  }

  /** Rows as maps wait for capture's one thread, however many read them. */
  private boolean wantsSeveralReaders() {
    return format == SnapshotFormat.CHUNKS
        && settings.readers() > 1
        && settings.rowsPerSecond() == 0;
  }

  private void readParts(TableReader reader) throws InterruptedException {
    for (SnapshotParts.Part part = parts.claim(); part != null; part = parts.claim()) {
      String cursor = part.cursor();
      do {
        addReader();
        awaitRoom();
        task.awaitTurn();
        long seen = task.awaitStreamedChanges(reader);
        String from = cursor;
        SnapshotRead read =
            read(
                part.number(),
                seen,
                () -> reader.read(table, from, size.bytes()),
                sink -> reader.read(table, from, size.bytes(), sink));
        cursor = read.range().next();
        add(read, task.mark());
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

  void readAtOnce(TableReader reader) throws InterruptedException {
    awaitRoom();
    int further = wantsSeveralReaders() ? limits.furtherReaders().drainPermits() : 0;
    List<TableReader.ConsistentRead> frozen = List.of();
    try {
      long seen = task.awaitStreamedChanges(reader);
      frozen = reader.openConsistentRead(table, 1 + further, 2 * size.bytes());
      limits.furtherReaders().release(further - (frozen.size() - 1));
      further = frozen.size() - 1;
      task.window().frozeAt(frozen.get(0));
      long mark = task.mark();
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
      if (!findsRoom()) {
        throw new SourceException(
            SourceException.Kind.GAVE_WAY,
            "Reading %s ended its transaction at the source, since no chunk is being loaded."
                .formatted(table.id()));
      }
      task.awaitTurn();
      read =
          read(
              number,
              seen,
              () -> part.next(size.bytes()),
              sink -> part.next(table, size.bytes(), sink));
      add(read, mark);
    } while (read.range().next() != null);
  }

  private SnapshotRead read(
      int part,
      long seen,
      Supplier<TableReader.RowRange> asRows,
      Function<RowSink, TableReader.RangeEnd> intoSink) {
    if (format != SnapshotFormat.CHUNKS) {
      return new SnapshotRead(part, asRows.get(), List.of(), List.of(), seen, 0);
    }
    try (ChunkWriter writer = new ChunkWriter(task.schema(), chunkBytes)) {
      TableReader.RangeEnd end = intoSink.apply(writer);
      TableReader.RowRange apart =
          new TableReader.RowRange(writer.takeRowsApart(), end.next(), end.time());
      return new SnapshotRead(part, apart, writer.takeChunks(), List.of(), seen, 0);
    }
  }

  private void add(SnapshotRead read, long mark) {
    if (read.range().next() != null) {
      size.adaptTo(read.rows());
    }
    task.add(read, mark);
  }

  private void awaitRoom() throws InterruptedException {
    while (!findsRoom()) {
      LOG.debug("{} still waits for chunks to be loaded", table.id());
    }
  }

  private boolean findsRoom() throws InterruptedException {
    return format == SnapshotFormat.ROWS || limits.backlog().awaitRoom(LONGEST_STALL);
  }
}
