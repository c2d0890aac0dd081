package dev.firn.snowflake;

import dev.firn.snowflake.Append.Row;
import dev.firn.snowflake.IngestException.Reason;
import dev.firn.snowflake.StreamingApi.Opened;
import dev.firn.warehouse.Target;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A channel of Snowpipe Streaming.
 *
 * <p>Any doubt is settled by opening the channel again and reading its offset token. Opening waits
 * for uncommitted rows rather than discard them, so two writers of one stream cannot undo each
 * other's work: the one that is behind sees its rows committed by the other, and falls silent.
 */
final class StreamingChannel extends Channel {
  /**
   * A channel that has been opened this often without a commit is reported, and tried more slowly.
   */
  private static final int FRUITLESS_OPENINGS = 3;

  private final StreamingApi api;
  private @Nullable String continuation;
  private @Nullable OffsetToken token;
  private long skipped = -1;
  private int openings;
  private int openingsAtLastCommit;

  private boolean occupied;

  /** Whether an opening that is under way began before the table was altered. */
  private boolean outdated;

  private long waitingSince;

  StreamingChannel(Target table, String name, Shared shared, StreamingApi api) {
    super(table, name, shared);
    this.api = api;
  }

  @Override
  protected void advance() {
    if (!isBusy()) {
      return;
    }
    Backlog backlog = backlogs.getFirst();
    if (!isPacking()) {
      pack(backlog, backlog.takeDue(shared.flush().get()));
    }
    if (isCalling() || !retry.isDue()) {
      return;
    }
    if (continuation == null) {
      open();
    } else {
      send(backlog, continuation);
    }
  }

  @Override
  protected Packet rowset(List<Row> rows) {
    Packet rowset = new Packet(rows);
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

  private void opened(Opened opened) {
    openings++;
    occupied = false;
    continuation = outdated ? null : opened.continuation();
    backlogs.forEach(Backlog::unsendAll);
    read(opened.status());
  }

  private void foundOccupied(long began) {
    if (!occupied) {
      occupied = true;
      waitingSince = began;
    }
    retry.deferred();
  }

  private void send(Backlog backlog, String with) {
    if (!backlog.hasSent()) {
      waitingSince = System.nanoTime();
    }
    Packet rowset = backlog.takeUnsent();
    if (rowset == null) {
      return;
    }
    long committed = backlog.committed();
    Supplier<Packet> uncommitted =
        () -> rowset.first() > committed ? rowset : rowset.after(committed);
    call(
        () -> api.append(table, name, with, backlog.stream(), uncommitted.get()),
        this::appended,
        cause -> {
          if (cause.reason() == Reason.THROTTLED) {
            backlog.unsend();
          } else {
            continuation = null;
          }
        });
  }

  private void appended(String next) {
    pipeFound();
    if (!isFruitless()) {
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
    if (status != null && StreamingApi.needsAPerson(status.code())) {
      fail(StreamingApi.takesNoRows(Reason.PERMANENT, table, status.code()));
    } else if (status == null || !status.isHealthy() || (awaitsCommit() && isStalled())) {
      lost(status == null ? "unknown" : status.code());
    }
    advance();
  }

  private void lost(String status) {
    if (continuation != null && isFruitless()) {
      retry.failed(
          waitingSince,
          IngestException.unavailable(
              "Snowflake takes rows for %s but commits none (channel status %s)", table, status));
    }
    continuation = null;
  }

  private boolean isFruitless() {
    return openings - openingsAtLastCommit >= FRUITLESS_OPENINGS;
  }

  private void read(ChannelStatus status) {
    try {
      OffsetToken committed = OffsetToken.parse(status.committed());
      if (skipped >= 0 && status.skipped() > skipped && isBusy()) {
        suspect(backlogs.getFirst(), status);
      }
      skipped = status.skipped();
      if (!Objects.equals(committed, token)) {
        waitingSince = System.nanoTime();
        if (isFruitless()) {
          retry.succeeded();
        }
        openingsAtLastCommit = openings;
      }
      token = committed;
      settle();
    } catch (IngestException e) {
      fail(e);
    }
  }

  private void suspect(Backlog backlog, ChannelStatus status) {
    long bound = offsetIn(backlog.stream(), OffsetToken.parse(status.lastSkipped()));
    backlog.suspect(
        bound > backlog.committed() ? bound : backlog.lastSent(),
        IngestException.permanent(
            "Snowflake skipped %d of the rows that it committed together with this message's to %s. Check that their values fit the columns; with ERROR_LOGGING = TRUE on the table, ERROR_TABLE shows them.",
            status.skipped() - skipped, table));
  }

  @Override
  protected long committedIn(String stream) {
    return offsetIn(stream, token);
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
  protected void rest() {
    occupied = false;
  }

  /** Whether a commit is expected, of its own rows or of those that keep it from opening. */
  boolean awaitsCommit() {
    return isBusy() && (occupied || backlogs.getFirst().hasSent());
  }

  /** How long it has waited for the offset token to move. */
  Duration waited() {
    return Duration.ofNanos(System.nanoTime() - waitingSince);
  }

  private boolean isStalled() {
    return waited().compareTo(shared.commitTimeout()) > 0;
  }

  String name() {
    return name;
  }

  int openings() {
    return openings;
  }
}
