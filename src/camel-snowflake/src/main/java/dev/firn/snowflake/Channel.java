package dev.firn.snowflake;

import dev.firn.snowflake.Append.Row;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Gets the rows of one channel committed, once and in order. Used only on the {@link Loop}. */
abstract class Channel {
  record Id(TableName table, String name) {}

  /** What the channels of a producer share. */
  record Shared(
      Loop loop,
      Budget budget,
      Map<Id, RuntimeException> failures,
      Supplier<Flush> flush,
      Duration commitTimeout) {}

  final TableName table;
  final String name;
  final Shared shared;
  final CallRetry retry = new CallRetry();

  /** Only the first is sent, because Snowflake keeps a channel's place in one stream alone. */
  final Deque<Backlog> backlogs = new ArrayDeque<>();

  private @Nullable RuntimeException failure;
  private boolean packing;
  private @Nullable Instant pipeMissingSince;

  Channel(TableName table, String name, Shared shared) {
    this.table = table;
    this.name = name;
    this.shared = shared;
  }

  /** Starts whatever is due. */
  abstract void advance();

  /** The offset up to which a stream is known to be committed, or -1. */
  abstract long committedIn(String stream);

  /** Called when the table has gained columns, if the channel must be opened again to see them. */
  void reopen() {}

  /** Called when nothing waits any more. */
  abstract void rest();

  void add(Delivery delivery) {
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

  /** Compresses rows that were taken from a backlog, and gives them back to it. */
  final void pack(Backlog backlog, List<Row> rows) {
    if (rows.isEmpty()) {
      return;
    }
    packing = true;
    long memory = Backlog.memory(rows);
    shared
        .loop()
        .call(
            () -> packet(rows),
            packet -> {
              packing = false;
              backlog.addPacked(packet);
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
  Packet packet(List<Row> rows) {
    return new Packet(rows);
  }

  final boolean isPacking() {
    return packing;
  }

  /** Applies what is committed to the first stream, and moves on to the next once that is done. */
  final void settle() {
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

  /** Takes the failure of a call that began at this {@link System#nanoTime()}. */
  final void retryOrFail(long began, IngestException cause) {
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
  final void pipeFound() {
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

  @Nullable String outage() {
    return isBusy() ? retry.lastingFailure() : null;
  }
}
