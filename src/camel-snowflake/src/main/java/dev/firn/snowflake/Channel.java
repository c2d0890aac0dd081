package dev.firn.snowflake;

import dev.firn.snowflake.Append.Row;
import dev.firn.warehouse.Target;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Gets the rows of one channel committed, once and in order. Used only on the {@link Loop}. */
abstract class Channel {
  record Id(Target table, String name) {}

  /** What the channels of a producer share. */
  record Shared(
      Loop loop,
      Budget budget,
      Map<Id, RuntimeException> failures,
      Supplier<Flush> flush,
      Duration commitTimeout) {}

  protected final Target table;
  protected final String name;
  protected final Shared shared;
  protected final CallRetry retry = new CallRetry();

  /** Only the first is sent, because Snowflake keeps a channel's place in one stream alone. */
  protected final Deque<Backlog> backlogs = new ArrayDeque<>();

  private final Loop loop;
  private @Nullable RuntimeException failure;
  private boolean packing;
  private boolean calling;
  private @Nullable Instant pipeMissingSince;

  protected Channel(Target table, String name, Shared shared) {
    this.table = table;
    this.name = name;
    this.shared = shared;
    this.loop = shared.loop();
  }

  /** Starts whatever is due. */
  protected abstract void advance();

  /** The offset up to which a stream is known to be committed, or -1. */
  protected abstract long committedIn(String stream);

  /** Called when the table has gained columns, if the channel must be opened again to see them. */
  protected void reopen() {}

  /** Called when nothing waits any more. */
  protected abstract void rest();

  protected void add(Delivery delivery) {
    if (failure != null) {
      shared.budget().change(-delivery.memory());
      delivery.outcome().completeExceptionally(failure);
      return;
    }
    if (backlogs.isEmpty() || !backlogs.getLast().stream().equals(delivery.stream())) {
      backlogs.add(new Backlog(delivery.stream(), shared.budget()));
    }
    backlogs.getLast().add(delivery);
    settle();
    advance();
  }

  /** Compresses rows that were taken from a buffer, and gives them back to it. */
  protected final void pack(Backlog backlog, List<Row> rows) {
    if (rows.isEmpty()) {
      return;
    }
    packing = true;
    long memory = Backlog.memory(rows);
    loop.call(
        () -> rowset(rows),
        rowset -> {
          packing = false;
          backlog.addPacked(rowset);
          shared.budget().change(-memory);
          advance();
        },
        cause -> {
          packing = false;
          shared.budget().change(-memory);
          fail(cause);
        });
  }

  /** Runs on a worker. */
  protected Packet rowset(List<Row> rows) {
    return new Packet(rows);
  }

  protected final boolean isPacking() {
    return packing;
  }

  /** Applies what is committed to the first stream, and moves on to the next once that is done. */
  protected final void settle() {
    while (!backlogs.isEmpty()) {
      Backlog first = backlogs.getFirst();
      first.commit(committedIn(first.stream()));
      if (!first.isEmpty() || backlogs.size() == 1) {
        break;
      }
      backlogs.removeFirst();
    }
    if (!isBusy()) {
      retry.succeeded();
      rest();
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
            && Instant.now().isAfter(pipeMissingSince.plus(shared.commitTimeout())))) {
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
  final void fail(RuntimeException cause) {
    refuseMore(cause);
    backlogs.forEach(backlog -> backlog.fail(cause));
    backlogs.clear();
  }

  /** Fails only the rows that come later. */
  final void refuseMore(RuntimeException cause) {
    if (failure == null) {
      failure = cause;
      shared.failures().put(new Id(table, name), cause);
    }
  }

  final boolean isBusy() {
    return !backlogs.isEmpty() && !backlogs.getFirst().isEmpty();
  }

  protected @Nullable String outage() {
    return isBusy() ? retry.lastingFailure() : null;
  }
}
