package dev.firn.snowflake;

import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Gets one producer's rows committed, on any number of tables and channels. Any thread may call it.
 */
final class Sender {
  private static final Logger LOG = LoggerFactory.getLogger(Sender.class);
  private static final Duration TICK = Duration.ofMillis(25);
  private static final Duration LOOK_UP_EVERY = Duration.ofMillis(100);
  private static final Duration LAST_CALL = Duration.ofSeconds(1);

  private final Loader loader;
  private final Loop loop;
  private final Budget budget;
  private final Channel.Shared shared;
  private volatile Flush flush;
  private volatile boolean closed;
  private volatile @Nullable String outage;
  private final Map<Channel.Id, RuntimeException> failures = new ConcurrentHashMap<>();

  // These belong to the loop.
  private final Map<TableName, Destination<?>> destinations = new HashMap<>();
  private final Set<Destination<?>> busy = new LinkedHashSet<>();
  private boolean ticking;

  Sender(Loader loader, SnowflakeConfiguration options) {
    this.loader = loader;
    flush = loader.flush();
    loop = new Loop(options.getMaxConcurrentRequests());
    budget = new Budget(options.getMaxUncommittedBytes());
    shared = new Channel.Shared(loop, budget, failures, () -> flush, options.getCommitTimeout());
  }

  /**
   * Waits until there is room for rows, which must then be given to {@link #send}.
   *
   * @param giveUp asked now and then while there is none
   */
  void reserve(long memory, BooleanSupplier giveUp) throws InterruptedException {
    while (!budget.take(memory, LOOK_UP_EVERY)) {
      if (closed || giveUp.getAsBoolean()) {
        throw new RejectedExecutionException(
            "The route stopped while rows waited for Snowflake to commit earlier ones. Send them again.");
      }
    }
  }

  /**
   * Queues rows behind those of earlier calls.
   *
   * @param afresh whether a channel that has failed is tried again
   */
  synchronized void send(List<Delivery> deliveries, boolean afresh) {
    if (closed) {
      deliveries.forEach(delivery -> delivery.outcome().completeExceptionally(stopped()));
      return;
    }
    loop.run(() -> deliveries.forEach(delivery -> add(delivery, afresh)));
  }

  /** Fails rows that were not sent, and with them all later ones of their channels. */
  void refuse(List<Delivery> deliveries, RuntimeException cause) {
    loop.run(
        () ->
            deliveries.forEach(
                each -> destination(each.table()).channel(each.channel()).refuseMore(cause)));
    deliveries.forEach(delivery -> delivery.outcome().completeExceptionally(cause));
  }

  void reopen(TableName table, String channel) {
    loop.run(() -> destination(table).channel(channel).reopen());
  }

  void watch(TableName table) {
    loop.run(
        () -> {
          destination(table);
          loader.watch(table);
        });
  }

  /** Why rows are not getting through, if they are not. */
  @Nullable String problem() {
    String away = outage;
    return away != null
        ? away
        : failures.values().stream().findFirst().map(Throwable::getMessage).orElse(null);
  }

  /** Rows that were refused earlier and wait for a person. */
  @Nullable String keptFiles() {
    return loader.problem();
  }

  @Nullable RuntimeException failureOf(TableName table, String channel) {
    return failures.get(new Channel.Id(table, channel));
  }

  /** Sends what it holds, and waits a while for the commits. True if nothing is left. */
  boolean drain(Duration patience) throws InterruptedException {
    flush = flush.atOnce();
    return budget.awaitEmpty(patience);
  }

  /** Deletes a channel that nobody will use again. */
  void drop(TableName table, String channel) throws InterruptedException {
    try {
      loop.runOnWorker(() -> loader.drop(table, channel))
          .get(LAST_CALL.toMillis(), TimeUnit.MILLISECONDS);
    } catch (ExecutionException | TimeoutException e) {
      LOG.debug("Channel {} of {} is left behind", channel, table);
    }
  }

  /** Fails whatever is not committed. */
  void close() throws InterruptedException {
    synchronized (this) {
      closed = true;
      RuntimeException cause = stopped();
      loop.run(() -> channels().forEach(channel -> channel.fail(cause)));
    }
    loop.stop(LAST_CALL);
  }

  private void add(Delivery delivery, boolean afresh) {
    Destination<?> destination = destination(delivery.table());
    if (afresh && failures.remove(new Channel.Id(delivery.table(), delivery.channel())) != null) {
      destination.forget(delivery.channel());
    }
    destination.channel(delivery.channel()).add(delivery);
    busy.add(destination);
    keepTicking();
  }

  private void keepTicking() {
    if (!ticking && !busy.isEmpty()) {
      ticking = true;
      loop.runAfter(TICK, this::tick);
    }
  }

  private void tick() {
    ticking = false;
    keepTicking();
    busy.forEach(table -> table.advance(busy.size()));
    busy.removeIf(table -> !table.isBusy());
    String now =
        busy.stream().map(Destination::outage).flatMap(Optional::stream).findFirst().orElse(null);
    if (now != null && outage == null) {
      LOG.warn("{}. Rows are kept, and sent when it is back.", now);
    } else if (now == null && outage != null && failures.isEmpty()) {
      LOG.info("Snowflake takes rows again.");
    }
    outage = now;
  }

  private Destination<?> destination(TableName table) {
    return destinations.computeIfAbsent(table, key -> loader.destination(key, shared));
  }

  private Stream<Channel> channels() {
    return destinations.values().stream().flatMap(table -> table.channels().stream());
  }

  private static RuntimeException stopped() {
    return new RejectedExecutionException(
        "The snowflake: producer stopped before these rows were known to be committed.");
  }
}
