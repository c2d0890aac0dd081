package dev.firn.snowflake.channel;

import dev.firn.snowflake.Append.Row;
import dev.firn.snowflake.IngestException;
import dev.firn.snowflake.sql.QualifiedName;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Gets the rows of one channel committed, once and in order. Used only on the {@link
 * ChannelEventLoop}.
 */
public abstract class IngestChannel {
  record Id(QualifiedName table, String name) {}

  /** What the channels of a producer share. */
  public record Context(
      ChannelEventLoop loop,
      MemoryBudget budget,
      Map<Id, RuntimeException> failures,
      Supplier<FlushPolicy> flush,
      Duration commitTimeout) {}

  protected final QualifiedName table;
  protected final String name;
  protected final Context context;
  protected final CallRetry retry = new CallRetry();

  /** Only the first is sent, because Snowflake keeps a channel's place in one stream alone. */
  protected final Deque<ChannelBuffer> buffers = new ArrayDeque<>();

  private @Nullable RuntimeException failure;
  private boolean compressing;
  private boolean calling;
  private @Nullable Instant pipeMissingSince;

  protected IngestChannel(QualifiedName table, String name, Context context) {
    this.table = table;
    this.name = name;
    this.context = context;
  }

  /** Starts whatever is due. */
  protected abstract void advance();

  /** The offset up to which a stream is known to be committed, or -1. */
  protected abstract long committedIn(String stream);

  /** Called when the table has gained columns, if the channel must be opened again to see them. */
  protected void reopen() {}

  /** Called when nothing waits any more. */
  protected abstract void onIdle();

  protected void add(PendingAppend append) {
    if (failure != null) {
      context.budget().change(-append.memory());
      append.outcome().completeExceptionally(failure);
      return;
    }
    if (buffers.isEmpty() || !buffers.getLast().stream().equals(append.stream())) {
      buffers.add(new ChannelBuffer(append.stream(), context.budget()));
    }
    buffers.getLast().add(append);
    applyCommits();
    advance();
  }

  /** Takes rows that another channel has handed over, and that the budget no longer counts. */
  public final void takeOver(PendingAppend append) {
    context.budget().change(append.memory());
    // Such rows come in runs, and sending a run's start at once would double the requests.
    buffers.forEach(ChannelBuffer::restartInterval);
    add(append);
  }

  /** Compresses rows that were taken from a buffer, and gives them back to it. */
  protected final void compress(ChannelBuffer buffer, List<Row> rows) {
    if (rows.isEmpty()) {
      return;
    }
    compressing = true;
    long memory = ChannelBuffer.memory(rows);
    ChannelEventLoop loop = context.loop();
    loop.call(
        () -> rowset(rows),
        rowset -> {
          compressing = false;
          buffer.addCompressed(rowset);
          context.budget().change(-memory);
          advance();
        },
        cause -> {
          compressing = false;
          context.budget().change(-memory);
          fail(cause);
        });
  }

  /** Runs on a worker. */
  protected Rowset rowset(List<Row> rows) {
    return new Rowset(rows);
  }

  protected final boolean isCompressing() {
    return compressing;
  }

  /** Applies what is committed to the first stream, and moves on to the next once that is done. */
  protected final void applyCommits() {
    while (!buffers.isEmpty()) {
      ChannelBuffer first = buffers.getFirst();
      first.commit(committedIn(first.stream()));
      if (!first.isEmpty() || buffers.size() == 1) {
        break;
      }
      buffers.removeFirst();
    }
    if (!isBusy()) {
      retry.succeeded();
      onIdle();
    }
  }

  /**
   * Makes a call on a worker, and takes its outcome on the loop. Only one may be under way.
   *
   * @param undo forgets what a failure has put in doubt, before the retry
   */
  protected final <T> void call(
      Supplier<T> work, Consumer<T> then, Consumer<IngestException> undo) {
    long began = System.nanoTime();
    calling = true;
    ChannelEventLoop loop = context.loop();
    loop.call(
        work,
        result -> {
          calling = false;
          then.accept(result);
          advance();
        },
        cause -> {
          calling = false;
          undo.accept(cause);
          retryOrFail(began, cause);
        });
  }

  protected final boolean isCalling() {
    return calling;
  }

  private void retryOrFail(long began, IngestException cause) {
    if (cause.reason() != IngestException.Reason.PIPE_NOT_FOUND) {
      pipeMissingSince = null;
    } else if (pipeMissingSince == null) {
      pipeMissingSince = Instant.now();
    }
    if (cause.isFinal()
        || (pipeMissingSince != null
            && Instant.now().isAfter(pipeMissingSince.plus(context.commitTimeout())))) {
      fail(cause);
    } else {
      retry.failed(began, cause);
    }
  }

  /** Called when the pipe has taken rows or told of them. */
  protected final void pipeFound() {
    pipeMissingSince = null;
  }

  /** Fails the rows that wait, and all that come later: after them there would be a gap. */
  public final void fail(RuntimeException cause) {
    refuseMore(cause);
    buffers.forEach(buffer -> buffer.fail(cause));
    buffers.clear();
  }

  /** Fails only the rows that come later. */
  final void refuseMore(RuntimeException cause) {
    if (failure == null) {
      failure = cause;
      context.failures().put(new Id(table, name), cause);
    }
  }

  public final boolean isBusy() {
    return !buffers.isEmpty() && !buffers.getFirst().isEmpty();
  }

  protected @Nullable String outage() {
    return isBusy() ? retry.lastingFailure() : null;
  }
}
