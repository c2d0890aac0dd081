package dev.firn.snowflake;

import static java.util.Objects.requireNonNull;

import dev.firn.warehouse.Target;
import java.time.Duration;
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
import java.util.function.BiFunction;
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

  private final BiFunction<Target, Channel.Shared, Destination<?>> newTable;
  private final Loop loop;
  private final Budget budget;
  private final Channel.Shared shared;
  private volatile Flush flush;
  private volatile boolean closed;
  private volatile @Nullable String outage;
  private final Map<Channel.Id, RuntimeException> failures = new ConcurrentHashMap<>();
  private final Map<Target, Destination<?>> tables = new ConcurrentHashMap<>();

  // These belong to the loop.
  private final Set<Destination<?>> busy = new LinkedHashSet<>();
  private boolean ticking;

  Sender(
      SnowflakeConfiguration options,
      Flush policy,
      BiFunction<Target, Channel.Shared, Destination<?>> newTable) {
    this.newTable = newTable;
    flush = policy;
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
    loop.run(() -> deliveries.forEach(each -> channelOf(each).refuseMore(cause)));
    deliveries.forEach(each -> each.outcome().completeExceptionally(cause));
  }

  void reopen(Target table, String channel) {
    loop.run(() -> channelsOf(table).channel(channel).reopen());
  }

  void watchKeptFiles(Target table) {
    loop.run(() -> channelsOf(table).watchKeptFiles());
  }

  /** Why rows are not getting through, if they are not. */
  Stream<String> problems() {
    return Stream.concat(
        Stream.ofNullable(outage), failures.values().stream().map(Throwable::getMessage));
  }

  /** Rows that were refused earlier and wait for a person. */
  Stream<String> keptFiles() {
    return tables.values().stream().flatMap(table -> table.keptFiles().stream());
  }

  @Nullable RuntimeException failureOf(Target table, String channel) {
    return failures.get(new Channel.Id(table, channel));
  }

  /** Sends what it holds, and waits a while for the commits. True if nothing is left. */
  boolean drain(Duration patience) throws InterruptedException {
    flush = flush.atOnce();
    return budget.awaitEmpty(patience);
  }

  /** Deletes a channel that nobody will use again. */
  void drop(Target table, String channel) throws InterruptedException {
    try {
      loop.runOnWorker(() -> requireNonNull(tables.get(table)).drop(channel))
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
    Destination<?> table = channelsOf(delivery.table());
    if (afresh && failures.remove(new Channel.Id(delivery.table(), delivery.channel())) != null) {
      table.forget(delivery.channel());
    }
    channelOf(delivery).add(delivery);
    busy.add(table);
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

  private Destination<?> channelsOf(Target table) {
    return tables.computeIfAbsent(table, name -> newTable.apply(name, shared));
  }

  private Channel channelOf(Delivery delivery) {
    return channelsOf(delivery.table()).channel(delivery.channel());
  }

  private Stream<Channel> channels() {
    return tables.values().stream().flatMap(table -> table.channels().stream());
  }

  private static RuntimeException stopped() {
    return new RejectedExecutionException(
        "The snowflake: producer stopped before these rows were known to be committed.");
  }
}
