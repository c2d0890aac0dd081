package dev.firn.snowflake.streaming;

import dev.firn.snowflake.Append;
import dev.firn.snowflake.Append.Row;
import dev.firn.snowflake.IngestException;
import dev.firn.snowflake.IngestException.Reason;
import dev.firn.snowflake.channel.ChannelBuffer;
import dev.firn.snowflake.channel.IngestChannel;
import dev.firn.snowflake.channel.PendingAppend;
import dev.firn.snowflake.channel.Rowset;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.snowflake.streaming.StreamingApi.OpenedChannel;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletionException;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A channel of Snowpipe Streaming.
 *
 * <p>Any doubt is settled by opening the channel again and reading its offset token. Opening waits
 * for uncommitted rows rather than discard them, so two writers of one stream cannot undo each
 * other's work: the one that is behind sees its rows committed by the other, and falls silent.
 */
final class StreamingChannel extends IngestChannel {
  /**
   * A channel that has been opened this often without a commit is reported, and tried more slowly.
   */
  private static final int MOST_OPENINGS_WITHOUT_COMMIT = 3;

  /** With more than this sent in the last second or waiting, one channel will not do. */
  private static final long BUSY_BYTES = ChannelPace.BYTES_A_SECOND * 4 / 5;

  private final StreamingApi api;
  private final Consumer<PendingAppend> otherChannels;
  private final ChannelPace pace = new ChannelPace();
  private @Nullable String continuation;
  private @Nullable OffsetToken token;
  private long skipped = -1;
  private int openings;
  private int openingsAtLastCommit;

  private boolean occupied;

  /** Whether an opening that is under way began before the table was altered. */
  private boolean outdated;

  private long waitingSince;

  /** Whether it has sent a token with {@link ChannelSpread#MARK}, after which it sends nothing. */
  private boolean marking;

  private @Nullable ChannelSpread spread;

  StreamingChannel(
      QualifiedName table,
      String name,
      Context context,
      StreamingApi api,
      Consumer<PendingAppend> otherChannels) {
    super(table, name, context);
    this.otherChannels = otherChannels;
    this.api = api;
  }

  @Override
  protected void advance() {
    if (!isBusy()) {
      return;
    }
    ChannelBuffer buffer = buffers.getFirst();
    if (spread != null && spreadRows(spread, buffer)) {
      return;
    }
    // Another writer may have committed the rows that had the mark.
    marking &= buffer.hasSent();
    // Rows that may yet be spread would have to be decompressed again.
    boolean mayBeSpread = marking || (buffer.allowsAnyOrder() && continuation == null);
    if (!isCompressing() && !mayBeSpread) {
      compress(buffer, buffer.takeDue(context.flush().get()));
    }
    if (isCalling() || !retry.isDue()) {
      return;
    }
    if (continuation == null) {
      open();
    } else if (!marking) {
      send(buffer, continuation);
    }
  }

  /** Returns false if the spread has ended, so that the rows are this channel's again. */
  @SuppressWarnings("FutureReturnValueIgnored") // Each outcome is dealt with.
  private boolean spreadRows(ChannelSpread current, ChannelBuffer buffer) {
    if (!current.stream().equals(buffer.stream())
        || !buffer.allowsAnyOrder()
        || current.hasBeenQuietFor(context.commitTimeout())) {
      spread = current.awaitsCommit() ? current : null;
    } else if (!isCalling() && !isCompressing()) {
      List<Row> rows = buffer.handOver();
      if (!rows.isEmpty()) {
        current.send(rows).whenComplete((done, error) -> spreadRowsEnded(error));
      }
    }
    return spread != null;
  }

  private void spreadRowsEnded(@Nullable Throwable error) {
    if (error == null) {
      applyCommits();
    } else {
      fail(
          error.getCause() instanceof RuntimeException cause
              ? cause
              : new CompletionException(error));
    }
  }

  @Override
  protected Rowset rowset(List<Row> rows) {
    Rowset rowset = new Rowset(rows);
    if (rowset.body().length > Append.MAX_COMPRESSED_BYTES) {
      throw IngestException.permanent(
          "The row at offset %d for %s is over Snowflake's 4 MB even when compressed. Leave out its largest value.",
          rowset.first(), table);
    }
    return rowset;
  }

  private void open() {
    outdated = false;
    boolean force = occupied && isStalled();
    long began = System.nanoTime();
    call(
        () -> api.open(table, name, force),
        opened -> opened.ifPresentOrElse(this::opened, () -> foundOccupied(began)),
        cause -> {});
  }

  private void opened(OpenedChannel opened) {
    openings++;
    occupied = false;
    continuation = outdated ? null : opened.continuation();
    marking = false;
    buffers.forEach(ChannelBuffer::requeueAll);
    read(opened.status());
    followMark();
  }

  private void followMark() {
    String stream = ChannelSpread.markedIn(token);
    if (stream != null) {
      spread = spread == null ? new ChannelSpread(table, name, stream, otherChannels) : spread;
    }
  }

  private void foundOccupied(long began) {
    if (!occupied) {
      occupied = true;
      waitingSince = began;
    }
    retry.deferred();
  }

  private void send(ChannelBuffer buffer, String with) {
    if (!buffer.hasSent()) {
      waitingSince = System.nanoTime();
    }
    Rowset rowset = buffer.peekUnsent();
    if (rowset == null || !pace.admits(rowset.textBytes())) {
      return;
    }
    marking =
        buffer.allowsAnyOrder() && pace.bytesInLastSecond() + buffer.unsentTextBytes() > BUSY_BYTES;
    String stream = marking ? buffer.stream() + ChannelSpread.MARK : buffer.stream();
    buffer.takeUnsent();
    long committed = buffer.committed();
    Supplier<Rowset> uncommitted =
        () -> rowset.first() > committed ? rowset : rowset.after(committed);
    call(
        () -> api.append(table, name, with, stream, uncommitted.get()),
        next -> {
          pace.answered(rowset.textBytes());
          appended(next);
        },
        cause -> {
          pace.answered(rowset.textBytes());
          marking = false;
          if (cause.reason() == Reason.THROTTLED) {
            buffer.requeueLast();
          } else {
            continuation = null;
          }
        });
  }

  private void appended(String next) {
    pipeFound();
    if (!reopensWithoutCommit()) {
      retry.succeeded();
    }
    // A status may have shown meanwhile that the channel is lost.
    continuation = continuation == null ? null : next;
  }

  /** Takes a status that was asked for when the channel had been opened so many times. */
  void observe(@Nullable ChannelStatus status, int openingsThen) {
    if (openingsThen != openings) {
      return;
    }
    if (status != null) {
      read(status);
    }
    if (status != null && StreamingApi.isPermanent(status.code())) {
      fail(StreamingApi.takesNoRows(Reason.PERMANENT, table, status.code()));
    } else if (status == null || !status.isHealthy() || (awaitsCommit() && isStalled())) {
      lost(status == null ? "unknown" : status.code());
    }
    advance();
  }

  private void lost(String status) {
    if (continuation != null && reopensWithoutCommit()) {
      retry.failed(
          waitingSince,
          IngestException.unavailable(
              "Snowflake takes rows for %s but commits none (channel status %s)", table, status));
    }
    continuation = null;
  }

  private boolean reopensWithoutCommit() {
    return openings - openingsAtLastCommit >= MOST_OPENINGS_WITHOUT_COMMIT;
  }

  private void read(ChannelStatus status) {
    try {
      OffsetToken committed = OffsetToken.parse(status.committed());
      if (skipped >= 0 && status.skipped() > skipped && isBusy()) {
        failSkipped(buffers.getFirst(), status);
      }
      skipped = status.skipped();
      boolean moved = !Objects.equals(committed, token);
      if (moved) {
        waitingSince = System.nanoTime();
        if (reopensWithoutCommit()) {
          retry.succeeded();
        }
        openingsAtLastCommit = openings;
      }
      token = committed;
      // Unless the channel is this writer's, rows that end the spread may be about to commit.
      if (moved && continuation != null) {
        followMark();
      }
      applyCommits();
    } catch (IngestException e) {
      fail(e);
    }
  }

  private void failSkipped(ChannelBuffer buffer, ChannelStatus status) {
    long bound = offsetIn(buffer.stream(), OffsetToken.parse(status.lastSkipped()));
    buffer.failStrictThrough(
        bound > buffer.committed() ? bound : buffer.lastSent(),
        IngestException.permanent(
            "Snowflake skipped %d of the rows that it committed together with this message's to %s. Check that their values fit the columns; with ERROR_LOGGING = TRUE on the table, ERROR_TABLE shows them.",
            status.skipped() - skipped, table));
  }

  @Override
  protected long committedIn(String stream) {
    long here = Math.max(offsetIn(stream, token), offsetIn(stream + ChannelSpread.MARK, token));
    return spread != null && spread.stream().equals(stream)
        ? Math.max(here, spread.committed())
        : here;
  }

  private static long offsetIn(String stream, @Nullable OffsetToken token) {
    return token != null && token.stream().equals(stream) ? token.offset() : -1;
  }

  @Override
  protected void reopen() {
    continuation = null;
    outdated = isCalling();
  }

  @Override
  protected void onIdle() {
    occupied = false;
  }

  /** Whether a commit is expected, of its own rows or of those that keep it from opening. */
  boolean awaitsCommit() {
    return isBusy() && spread == null && (occupied || buffers.getFirst().hasSent());
  }

  /** How long it has waited for the offset token to move. */
  Duration waited() {
    return Duration.ofNanos(System.nanoTime() - waitingSince);
  }

  private boolean isStalled() {
    return waited().compareTo(context.commitTimeout()) > 0;
  }

  String name() {
    return name;
  }

  int openings() {
    return openings;
  }
}
