package dev.firn.snowflake.streaming;

import dev.firn.snowflake.Append.Row;
import dev.firn.snowflake.channel.PendingAppend;
import dev.firn.snowflake.sql.QualifiedName;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Shares the rows of a stream that is too busy for its channel among twelve others. A row's offset
 * alone says which, so each of them skips what it has already, whoever sent it. The mark, the names
 * and that choice are a stored format.
 *
 * <p>Rows are spread only after a token with the {@link #MARK} is committed, and return only once
 * all that were spread are. So no token passes a row of its channel that has not landed.
 */
final class ChannelSpread {
  private static final int CHANNELS = 12;

  /** Ends the stream in the token after which its rows are spread. */
  static final String MARK = "/spread" + CHANNELS;

  /** So many offsets in a row share a channel, so that small rows fill a request. */
  private static final int RUN = 4096;

  /** The golden ratio's multiples are even whatever their step, so gaps in offsets do no harm. */
  private static final long GOLDEN_RATIO = 0x9E3779B97F4A7C15L;

  /** Well below what one channel takes, so that a stream does not go back and forth. */
  private static final long BUSY_BYTES_A_SECOND = ChannelPace.BYTES_A_SECOND / 4;

  private record Sent(long last, CompletableFuture<Void> committed) {}

  private final QualifiedName table;
  private final String channel;
  private final String stream;
  private final Consumer<PendingAppend> sender;
  private final Deque<Sent> sent = new ArrayDeque<>();
  private long committed = -1;
  private long busyAt = System.nanoTime();
  private long secondBegan = busyAt;
  private long bytesInSecond;

  ChannelSpread(
      QualifiedName table, String channel, String stream, Consumer<PendingAppend> sender) {
    this.table = table;
    this.channel = channel;
    this.stream = stream;
    this.sender = sender;
  }

  /** The stream whose rows are spread after this token, if any are. */
  static @Nullable String markedIn(@Nullable OffsetToken token) {
    return token != null && token.stream().endsWith(MARK)
        ? token.stream().substring(0, token.stream().length() - MARK.length())
        : null;
  }

  String stream() {
    return stream;
  }

  /** Completes when Snowflake has committed these rows, of which there must be some. */
  CompletableFuture<Void> send(List<Row> rows) {
    List<List<Row>> shares = new ArrayList<>();
    for (int i = 0; i < CHANNELS; i++) {
      shares.add(new ArrayList<>());
    }
    long bytes = 0;
    for (Row row : rows) {
      shares.get(shareOf(row.offset())).add(row);
      bytes += row.json().length;
    }
    count(bytes);
    List<CompletableFuture<Void>> outcomes = new ArrayList<>();
    for (int i = 0; i < CHANNELS; i++) {
      if (!shares.get(i).isEmpty()) {
        CompletableFuture<Void> outcome = new CompletableFuture<>();
        String name = channel + "_" + (i + 1) + "_OF_" + CHANNELS;
        sender.accept(new PendingAppend(table, name, stream, shares.get(i), false, false, outcome));
        outcomes.add(outcome);
      }
    }
    CompletableFuture<Void> all =
        CompletableFuture.allOf(outcomes.toArray(CompletableFuture<?>[]::new));
    sent.add(new Sent(rows.get(rows.size() - 1).offset(), all));
    return all;
  }

  private static int shareOf(long offset) {
    long fraction = (offset / RUN * GOLDEN_RATIO) >>> Integer.SIZE;
    return (int) ((fraction * CHANNELS) >>> Integer.SIZE);
  }

  private void count(long bytes) {
    long now = System.nanoTime();
    if (now - secondBegan > TimeUnit.SECONDS.toNanos(1)) {
      secondBegan = now;
      bytesInSecond = 0;
    }
    bytesInSecond += bytes;
    if (bytesInSecond >= BUSY_BYTES_A_SECOND) {
      busyAt = now;
    }
  }

  /** The offset up to which all that it has sent is committed, or -1. */
  long committed() {
    while (!sent.isEmpty()
        && sent.getFirst().committed.isDone()
        && !sent.getFirst().committed.isCompletedExceptionally()) {
      committed = sent.removeFirst().last;
    }
    return committed;
  }

  boolean awaitsCommit() {
    return !sent.isEmpty();
  }

  boolean hasBeenQuietFor(Duration time) {
    return System.nanoTime() - busyAt > time.toNanos();
  }
}
