package dev.firn.snowflake.files;

import dev.firn.snowflake.IngestException;
import dev.firn.snowflake.channel.ChannelBuffer;
import dev.firn.snowflake.channel.FileBatch;
import dev.firn.snowflake.channel.IngestChannel;
import dev.firn.snowflake.channel.PendingAppend;
import dev.firn.snowflake.sql.QualifiedName;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A channel whose rows travel as files. It has one file under way at a time, which keeps their
 * order although Snowpipe has none. Any doubt is settled by opening its folder again.
 */
final class StagedFileChannel extends IngestChannel {
  /** The first file goes soon, so that a new table shows, and so does a missing grant. */
  private static final Duration FIRST_INTERVAL = Duration.ofSeconds(5);

  private static final long SHORTEST_POLL_MILLIS = 100;
  private static final long LONGEST_POLL_MILLIS = 5_000;
  private static final Duration OVERDUE = Duration.ofMinutes(5);
  private static final long NEVER = Long.MAX_VALUE;

  private final ChannelFolder folder;
  private final long fileBytes;
  private @Nullable StagedFile done;
  private @Nullable StagedFile underWay;
  private boolean open;

  private boolean hasSent;
  private Instant underWaySince = Instant.MIN;
  private Instant nextLook = Instant.MIN;

  /** When the oldest row came that is in no file, in milliseconds. Zero after a failure. */
  private long gatheringSince = NEVER;

  StagedFileChannel(
      QualifiedName table, String name, Context context, ChannelFolder folder, long fileBytes) {
    super(table, name, context);
    this.folder = folder;
    this.fileBytes = fileBytes;
  }

  @Override
  protected void add(PendingAppend append) {
    gatheringSince = Math.min(gatheringSince, System.currentTimeMillis());
    super.add(append);
  }

  @Override
  protected void advance() {
    if (!isBusy()) {
      return;
    }
    ChannelBuffer buffer = buffers.getFirst();
    StagedFile file = underWay;
    if (!isCalling() && retry.isDue()) {
      if (!open) {
        call(folder::open, this::opened, this::close);
      } else if (file != null) {
        load(file);
      } else if (!isCompressing() && isDue(buffer)) {
        stage(buffer.peek(fileBytes));
      }
    }
    if (!isCompressing()) {
      compress(buffer, buffer.takeFull(context.flush().get()));
    }
  }

  /** Intervals end by the clock, so that all channels of all processes share one warehouse wake. */
  private boolean isDue(ChannelBuffer buffer) {
    long interval = context.flush().get().interval().toMillis();
    if (!hasSent) {
      interval = Math.min(interval, FIRST_INTERVAL.toMillis());
    }
    return interval == 0
        || System.currentTimeMillis() / interval != gatheringSince / interval
        || buffers.size() > 1
        || buffer.compressedBytes() >= fileBytes
        || context.budget().isFull();
  }

  private void opened(StageCommitLog.LastCommit commit) {
    open = true;
    if (commit.waiting()) {
      await(commit.last());
    } else {
      finish(commit.last());
    }
  }

  private void stage(FileBatch batch) {
    hasSent = true;
    if (batch.whole()) {
      gatheringSince = NEVER;
    }
    call(() -> folder.stage(batch), this::await, this::close);
  }

  private void await(@Nullable StagedFile file) {
    underWay = file;
    underWaySince = Instant.now();
    nextLook = Instant.MIN;
  }

  private void load(StagedFile file) {
    if (Instant.now().isBefore(nextLook)) {
      return;
    }
    call(
        () -> folder.load(file),
        outcome -> {
          pipeFound();
          retry.succeeded();
          outcome.ifPresentOrElse(loaded -> loaded(file, loaded), this::lookLater);
        },
        this::close);
  }

  private void lookLater() {
    long pause = Duration.between(underWaySince, Instant.now()).toMillis() / 4;
    nextLook =
        Instant.now()
            .plusMillis(Math.min(LONGEST_POLL_MILLIS, Math.max(SHORTEST_POLL_MILLIS, pause)));
  }

  private void loaded(StagedFile file, FileLoadResult loaded) {
    if (loaded.rows() != file.rows() && isBusy() && file.isOf(buffers.getFirst().stream())) {
      ChannelBuffer buffer = buffers.getFirst();
      buffer.failStrictThrough(
          file.last(),
          IngestException.permanent(
              "Snowflake did not load all rows of the file that held this message's for %s. Check that their values fit the columns; the log says where the file is kept.",
              table));
    }
    finish(file);
  }

  private void finish(@Nullable StagedFile file) {
    underWay = null;
    done = file;
    applyCommits();
  }

  private void close(IngestException cause) {
    open = false;
    gatheringSince = 0;
  }

  @Override
  protected long committedIn(String stream) {
    return done != null && done.isOf(stream) ? done.last() : -1;
  }

  @Override
  protected void onIdle() {
    gatheringSince = NEVER;
  }

  @Override
  protected @Nullable String outage() {
    StagedFile file = underWay;
    if (file != null && isBusy() && Instant.now().isAfter(underWaySince.plus(OVERDUE))) {
      return "A file for %s has waited over %d minutes to be loaded. See %s"
          .formatted(table, OVERDUE.toMinutes(), folder.whereToLook(file));
    }
    return super.outage();
  }
}
