package dev.firn.snowflake.channel;

import static java.util.Objects.requireNonNull;

import dev.firn.snowflake.SnowflakeConfiguration;
import dev.firn.snowflake.sql.QualifiedName;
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
public final class RowSender {
  private static final Logger LOG = LoggerFactory.getLogger(RowSender.class);
  private static final Duration TICK = Duration.ofMillis(25);
  private static final Duration GIVE_UP_CHECK_INTERVAL = Duration.ofMillis(100);
  private static final Duration STOP_TIMEOUT = Duration.ofSeconds(1);

  private final BiFunction<QualifiedName, IngestChannel.Context, TableChannels<?>> newTable;
  private final ChannelEventLoop loop;
  private final MemoryBudget budget;
  private final IngestChannel.Context context;
  private volatile FlushPolicy flush;
  private volatile boolean closed;
  private volatile @Nullable String outage;
  private final Map<IngestChannel.Id, RuntimeException> failures = new ConcurrentHashMap<>();
  private final Map<QualifiedName, TableChannels<?>> tables = new ConcurrentHashMap<>();

  // These belong to the loop.
  private final Set<TableChannels<?>> busy = new LinkedHashSet<>();
  private boolean ticking;

  public RowSender(
      SnowflakeConfiguration options,
      FlushPolicy policy,
      BiFunction<QualifiedName, IngestChannel.Context, TableChannels<?>> newTable) {
    this.newTable = newTable;
    flush = policy;
    loop = new ChannelEventLoop(options.getMaxConcurrentRequests());
    budget = new MemoryBudget(options.getMaxUncommittedBytes());
    context =
        new IngestChannel.Context(loop, budget, failures, () -> flush, options.getCommitTimeout());
  }

  /**
   * Waits until there is room for rows, which must then be given to {@link #send}.
   *
   * @param giveUp asked now and then while there is none
   */
  public void reserve(long memory, BooleanSupplier giveUp) throws InterruptedException {
    while (!budget.take(memory, GIVE_UP_CHECK_INTERVAL)) {
      if (closed || giveUp.getAsBoolean()) {
        throw new RejectedExecutionException(
            "The route stopped while rows waited for Snowflake to commit earlier ones. Send them again.");
      }
    }
  }

  /**
   * Queues rows behind those of earlier calls.
   *
   * @param retriesFailedChannel whether a channel that has failed is tried again
   */
  public synchronized void send(List<PendingAppend> appends, boolean retriesFailedChannel) {
    if (closed) {
      appends.forEach(append -> append.outcome().completeExceptionally(stopped()));
      return;
    }
    loop.run(() -> appends.forEach(append -> add(append, retriesFailedChannel)));
  }

  /** Fails rows that were not sent, and with them all later ones of their channels. */
  public void refuse(List<PendingAppend> appends, RuntimeException cause) {
    loop.run(() -> appends.forEach(each -> channelOf(each).refuseMore(cause)));
    appends.forEach(each -> each.outcome().completeExceptionally(cause));
  }

  public void reopen(QualifiedName table, String channel) {
    loop.run(() -> channelsOf(table).channel(channel).reopen());
  }

  public void watchKeptFiles(QualifiedName table) {
    loop.run(() -> channelsOf(table).watchKeptFiles());
  }

  /** Why rows are not getting through, if they are not. */
  public Stream<String> problems() {
    return Stream.concat(
        Stream.ofNullable(outage), failures.values().stream().map(Throwable::getMessage));
  }

  /** Rows that were refused earlier and wait for a person. */
  public Stream<String> keptFiles() {
    return tables.values().stream().flatMap(table -> table.keptFiles().stream());
  }

  public @Nullable RuntimeException failureOf(QualifiedName table, String channel) {
    return failures.get(new IngestChannel.Id(table, channel));
  }

  /** Sends what it holds, and waits a while for the commits. True if nothing is left. */
  public boolean drain(Duration timeout) throws InterruptedException {
    flush = flush.atOnce();
    return budget.awaitEmpty(timeout);
  }

  /** Deletes a channel that nobody will use again. */
  public void drop(QualifiedName table, String channel) throws InterruptedException {
    try {
      loop.runOnWorker(() -> requireNonNull(tables.get(table)).drop(channel))
          .get(STOP_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS);
    } catch (ExecutionException | TimeoutException e) {
      LOG.debug("Channel {} of {} is left behind", channel, table);
    }
  }

  /** Fails whatever is not committed. */
  public void close() throws InterruptedException {
    synchronized (this) {
      closed = true;
      RuntimeException cause = stopped();
      loop.run(() -> channels().forEach(channel -> channel.fail(cause)));
    }
    loop.stop(STOP_TIMEOUT);
  }

  private void add(PendingAppend append, boolean retriesFailedChannel) {
    TableChannels<?> table = channelsOf(append.table());
    if (retriesFailedChannel
        && failures.remove(new IngestChannel.Id(append.table(), append.channel())) != null) {
      table.forget(append.channel());
    }
    channelOf(append).add(append);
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
        busy.stream().map(TableChannels::outage).flatMap(Optional::stream).findFirst().orElse(null);
    if (now != null && outage == null) {
      LOG.warn("{}. Rows are kept, and sent when it is back.", now);
    } else if (now == null && outage != null && failures.isEmpty()) {
      LOG.info("Snowflake takes rows again.");
    }
    outage = now;
  }

  private TableChannels<?> channelsOf(QualifiedName table) {
    return tables.computeIfAbsent(table, name -> newTable.apply(name, context));
  }

  private IngestChannel channelOf(PendingAppend append) {
    return channelsOf(append.table()).channel(append.channel());
  }

  private Stream<IngestChannel> channels() {
    return tables.values().stream().flatMap(table -> table.channels().stream());
  }

  private static RuntimeException stopped() {
    return new RejectedExecutionException(
        "The snowflake: producer stopped before these rows were known to be committed.");
  }
}
