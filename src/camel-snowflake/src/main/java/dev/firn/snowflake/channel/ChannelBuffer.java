package dev.firn.snowflake.channel;

import dev.firn.snowflake.Append.Row;
import dev.firn.snowflake.IngestException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The uncommitted rows of one stream on one channel, and who waits for them. Rows are queued,
 * compressed into rowsets and sent; they are forgotten only when committed.
 */
public final class ChannelBuffer {
  static final int WAITER_BYTES = 200;
  private static final int ROW_BYTES = 48;

  private record Waiter(long first, long last, boolean strict, CompletableFuture<Void> outcome) {}

  private final String stream;
  private final MemoryBudget budget;
  private final Deque<Row> uncompressed = new ArrayDeque<>();
  private final Deque<Rowset> unsent = new ArrayDeque<>();
  private final Deque<Rowset> sent = new ArrayDeque<>();
  private final Deque<Waiter> waiters = new ArrayDeque<>();
  private long uncompressedBytes;
  private long lastTaken = System.nanoTime();
  private long accepted = -1;
  private long committed = -1;
  private long lastSent = -1;
  private boolean anyOrder = true;

  ChannelBuffer(String stream, MemoryBudget budget) {
    this.stream = stream;
    this.budget = budget;
  }

  static long memory(List<Row> rows) {
    long bytes = 0;
    for (Row row : rows) {
      bytes += memory(row);
    }
    return bytes;
  }

  private static long memory(Row row) {
    return ROW_BYTES + (long) row.json().length;
  }

  public String stream() {
    return stream;
  }

  public long committed() {
    return committed;
  }

  public long lastSent() {
    return lastSent;
  }

  /** Whether no append so far has asked for its rows to land in order. */
  public boolean allowsAnyOrder() {
    return anyOrder;
  }

  /** Of the rows that are yet to be sent, before compression. */
  public long unsentTextBytes() {
    return uncompressedBytes + unsent.stream().mapToLong(Rowset::textBytes).sum();
  }

  public @Nullable Rowset peekUnsent() {
    return unsent.peek();
  }

  /**
   * Gives up its next rows, for other channels to send. Those who wait for them stay here. Only
   * while no rowset is being made.
   */
  public List<Row> handOver() {
    requeueAll();
    Rowset rowset = unsent.poll();
    if (rowset != null) {
      budget.change(-rowset.memory());
      return rowset.rowsAfter(committed);
    }
    List<Row> rows = new ArrayList<>(uncompressed);
    // Each row's size so far has its line break.
    budget.change(-(uncompressedBytes + (ROW_BYTES - 1L) * rows.size()));
    uncompressed.clear();
    uncompressedBytes = 0;
    return rows;
  }

  /** Has the next rows wait a whole interval for others, unless some are waiting already. */
  void restartInterval() {
    if (uncompressed.isEmpty()) {
      lastTaken = System.nanoTime();
    }
  }

  boolean isEmpty() {
    return waiters.isEmpty();
  }

  public boolean hasSent() {
    return !sent.isEmpty();
  }

  /** Takes over an append's share of the budget. Rows that it has seen before are dropped. */
  void add(PendingAppend append) {
    anyOrder &= append.anyOrder();
    List<Row> rows = append.rows();
    long dropped = 0;
    for (Row row : rows) {
      if (row.offset() > accepted) {
        accepted = row.offset();
        uncompressed.add(row);
        uncompressedBytes += row.json().length + 1;
      } else {
        dropped += memory(row);
      }
    }
    budget.change(-dropped);
    long first = rows.isEmpty() ? -1 : rows.get(0).offset();
    long last = rows.isEmpty() ? -1 : rows.get(rows.size() - 1).offset();
    waiters.add(new Waiter(first, last, append.strict(), append.outcome()));
    commit(committed);
  }

  /** The rows of the next rowset, or none if it is not yet time for one. */
  public List<Row> takeDue(FlushPolicy flush) {
    // While a rowset waits its turn, the next one may as well grow.
    boolean late = unsent.isEmpty() && System.nanoTime() - lastTaken >= flush.interval().toNanos();
    return late && !uncompressed.isEmpty() ? take(flush) : takeFull(flush);
  }

  /** The rows of the next rowset, or none if they would not fill it. */
  public List<Row> takeFull(FlushPolicy flush) {
    return uncompressed.size() >= flush.rows() || uncompressedBytes >= flush.bytes()
        ? take(flush)
        : List.of();
  }

  public long compressedBytes() {
    return unsent.stream().mapToLong(rowset -> rowset.body().length).sum();
  }

  /** The first rows, up to about so many compressed bytes. Only while no rowset is being made. */
  public FileBatch peek(long bytes) {
    List<Rowset> rowsets = new ArrayList<>();
    long room = bytes;
    for (Rowset rowset : unsent) {
      if (room > 0) {
        rowsets.add(rowset);
        room -= rowset.body().length;
      }
    }
    boolean whole = room > 0;
    return new FileBatch(
        stream, committed, rowsets, whole ? List.copyOf(uncompressed) : List.of(), whole);
  }

  private List<Row> take(FlushPolicy flush) {
    lastTaken = System.nanoTime();
    List<Row> rows = new ArrayList<>();
    long room = flush.bytes();
    do {
      Row row = removeUncompressed();
      room -= row.json().length + 1;
      rows.add(row);
    } while (rows.size() < flush.rows()
        && !uncompressed.isEmpty()
        && uncompressed.getFirst().json().length < room);
    return rows;
  }

  void addCompressed(Rowset rowset) {
    budget.change(rowset.memory());
    unsent.add(rowset);
    commit(committed);
  }

  /** The next rowset, which from now on counts as sent. Its first rows may be committed. */
  public @Nullable Rowset takeUnsent() {
    Rowset rowset = unsent.poll();
    if (rowset != null) {
      sent.add(rowset);
      lastSent = Math.max(lastSent, rowset.last());
    }
    return rowset;
  }

  /** Takes back the rowset last sent, which Snowflake turned away. */
  public void requeueLast() {
    if (!sent.isEmpty()) {
      unsent.addFirst(sent.removeLast());
    }
  }

  public void requeueAll() {
    while (!sent.isEmpty()) {
      requeueLast();
    }
  }

  /** Forgets the rows up to an offset, and tells those who waited for them. */
  void commit(long offset) {
    committed = Math.max(committed, offset);
    accepted = Math.max(accepted, committed);
    long freed = forget(sent) + forget(unsent);
    while (!uncompressed.isEmpty() && uncompressed.getFirst().offset() <= committed) {
      freed += memory(removeUncompressed());
    }
    while (!waiters.isEmpty() && waiters.getFirst().last() <= committed) {
      waiters.removeFirst().outcome().complete(null);
      freed += WAITER_BYTES;
    }
    budget.change(-freed);
  }

  /** Fails every strict append that has a row at or below an offset. */
  public void failStrictThrough(long offset, IngestException cause) {
    for (Waiter waiter : waiters) {
      if (waiter.strict() && waiter.first() <= offset) {
        waiter.outcome().completeExceptionally(cause);
      }
    }
  }

  void fail(RuntimeException cause) {
    waiters.forEach(waiter -> waiter.outcome().completeExceptionally(cause));
    commit(Long.MAX_VALUE);
  }

  private long forget(Deque<Rowset> rowsets) {
    long freed = 0;
    while (!rowsets.isEmpty() && rowsets.getFirst().last() <= committed) {
      freed += rowsets.removeFirst().memory();
    }
    return freed;
  }

  private Row removeUncompressed() {
    Row row = uncompressed.removeFirst();
    uncompressedBytes -= row.json().length + 1;
    return row;
  }
}
