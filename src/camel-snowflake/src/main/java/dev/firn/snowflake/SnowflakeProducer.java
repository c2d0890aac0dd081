package dev.firn.snowflake;

import static java.util.Objects.requireNonNull;

import dev.firn.snowflake.channel.ChannelEventLoop;
import dev.firn.snowflake.channel.PendingAppend;
import dev.firn.snowflake.channel.RowSender;
import dev.firn.snowflake.files.StagedFileChannels;
import dev.firn.snowflake.files.StagedFileChannels.LoadMethod;
import dev.firn.snowflake.rest.SnowflakeRestClient;
import dev.firn.snowflake.rows.TableWriter;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.snowflake.sql.SnowflakeSessionPool;
import dev.firn.snowflake.streaming.StreamingPipe;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.apache.camel.AsyncCallback;
import org.apache.camel.CamelContext;
import org.apache.camel.Exchange;
import org.apache.camel.Route;
import org.apache.camel.StatefulService;
import org.apache.camel.health.HealthCheck;
import org.apache.camel.health.HealthCheckHelper;
import org.apache.camel.health.HealthCheckResultBuilder;
import org.apache.camel.health.WritableHealthCheckRepository;
import org.apache.camel.impl.health.AbstractHealthCheck;
import org.apache.camel.support.DefaultAsyncProducer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Turns exchanges into rows for a {@link RowSender}, and their commits into the exchanges'
 * outcomes.
 */
final class SnowflakeProducer extends DefaultAsyncProducer {
  private static final Logger LOG = LoggerFactory.getLogger(SnowflakeProducer.class);
  private static final int ROUTING_THREADS = 8;

  /**
   * What lasts from a start to a stop. Routes go on in {@code routing}, where they may block.
   *
   * @param fileSender the same as {@code sender}, unless that streams
   */
  private record Resources(
      RowSender sender,
      RowSender fileSender,
      SnowflakeSessionPool sql,
      @Nullable TableWriter tableWriter,
      ExecutorService routing) {

    Stream<RowSender> senders() {
      return Stream.of(sender, fileSender).distinct();
    }
  }

  private final SnowflakeEndpoint endpoint;
  private final SnowflakeConfiguration options;
  private final HealthCheck health;
  private final AtomicReference<@Nullable Throwable> lastLogged = new AtomicReference<>();
  private volatile @Nullable Resources resources;

  SnowflakeProducer(SnowflakeEndpoint endpoint, String healthCheckId) {
    super(endpoint);
    this.endpoint = endpoint;
    this.options = endpoint.getConfiguration();
    this.health =
        new AbstractHealthCheck("camel", healthCheckId) {
          @Override
          protected void doCall(HealthCheckResultBuilder result, Map<String, Object> unused) {
            problems().findFirst().ifPresentOrElse(why -> result.down().message(why), result::up);
          }
        };
  }

  @Override
  public boolean process(Exchange exchange, AsyncCallback callback) {
    try {
      Resources current = resources;
      if (current == null) {
        throw new RejectedExecutionException(
            "The snowflake: producer is stopped. Start its route.");
      }
      CompletableFuture<Void> committed = send(current, exchange);
      if (options.isWaitForCommit()) {
        resumeAfter(committed, current.routing(), exchange, callback);
        return false;
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      exchange.setException(e);
    } catch (IOException | RuntimeException e) {
      exchange.setException(e);
    }
    callback.done(true);
    return true;
  }

  private CompletableFuture<Void> send(Resources current, Exchange exchange)
      throws IOException, InterruptedException {
    Object body = exchange.getMessage().getBody();
    BooleanSupplier giveUp = () -> resources == null || isRouteStopping(exchange);
    Collection<?> items = body instanceof Collection<?> many ? many : Collections.singleton(body);
    if (items.stream().allMatch(Append.class::isInstance)) {
      return sendAppends(current, items.stream().map(Append.class::cast).toList(), giveUp);
    }
    if (current.tableWriter() == null) {
      throw new IllegalArgumentException(
          "This endpoint names no table, so it takes only Appends. For other rows, send to snowflake:DATABASE.SCHEMA.TABLE.");
    }
    CompletableFuture<Void> outcome = current.tableWriter().write(exchange, giveUp);
    return options.isWaitForCommit()
        ? outcome
        : outcome.whenComplete((done, error) -> logOnce(error));
  }

  private CompletableFuture<Void> sendAppends(
      Resources current, List<Append> appends, BooleanSupplier giveUp) throws InterruptedException {
    Map<RowSender, List<PendingAppend>> unsent = new LinkedHashMap<>();
    try {
      if (options.hasTableOptions() && !appends.isEmpty()) {
        throw new IllegalArgumentException(
            "Appends are sent as they are. Send them to an endpoint without createTable, addColumns, ignoreFields and key.");
      }
      for (Append append : appends) {
        PendingAppend pending =
            new PendingAppend(
                QualifiedName.parse(append.table(), endpoint.path()),
                append.channel().toUpperCase(Locale.ROOT),
                append.stream(),
                append.rows(),
                false,
                append.anyOrder(),
                append.outcome());
        RowSender sender = append.needsFiles() ? current.fileSender() : current.sender();
        unsent.computeIfAbsent(sender, first -> new ArrayList<>()).add(pending);
      }
      for (RowSender sender : List.copyOf(unsent.keySet())) {
        List<PendingAppend> pending = requireNonNull(unsent.get(sender));
        sender.reserve(pending.stream().mapToLong(PendingAppend::memory).sum(), giveUp);
        sender.send(pending, false);
        unsent.remove(sender);
      }
    } catch (InterruptedException | RuntimeException e) {
      RuntimeException cause =
          new RejectedExecutionException(
              "Rows of this channel were not sent (%s), so it takes no more until its route restarts."
                  .formatted(e),
              e);
      unsent.forEach((sender, pending) -> sender.refuse(pending, cause));
      appends.forEach(append -> append.outcome().completeExceptionally(cause));
      throw e;
    }
    return CompletableFuture.allOf(
        appends.stream().map(Append::outcome).toArray(CompletableFuture<?>[]::new));
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The outcome goes into the exchange.
  private static void resumeAfter(
      CompletableFuture<Void> committed,
      Executor routing,
      Exchange exchange,
      AsyncCallback callback) {
    committed.whenCompleteAsync(
        (done, error) -> {
          if (error != null) {
            exchange.setException(error instanceof CompletionException ? error.getCause() : error);
          }
          callback.done(false);
        },
        routing);
  }

  /**
   * Camel suspends or stops a route's consumer, then waits for its exchanges, and only then stops
   * producers.
   */
  private static boolean isRouteStopping(Exchange exchange) {
    CamelContext camel = exchange.getContext();
    Route route =
        exchange.getFromRouteId() == null ? null : camel.getRoute(exchange.getFromRouteId());
    return camel.isStopping()
        || (route != null
            && route.getConsumer() instanceof StatefulService consumer
            && (consumer.isStopping()
                || consumer.isStopped()
                || consumer.isSuspending()
                || consumer.isSuspended()));
  }

  private void logOnce(@Nullable Throwable thrown) {
    Throwable error = thrown instanceof CompletionException ? thrown.getCause() : thrown;
    if (error != null && !error.equals(lastLogged.getAndSet(error))) {
      LOG.warn("Rows may be lost, as waitForCommit is false: {}", error.getMessage());
    }
  }

  /** Only one that sends files to the component's own account has any to look for. */
  void watchKeptFiles(QualifiedName table) {
    Resources current = resources;
    if (current != null && !options.hasLogin() && !options.loads("streaming")) {
      current.sender().watchKeptFiles(table);
    }
  }

  Stream<String> problems() {
    Resources current = resources;
    if (current == null) {
      return Stream.empty();
    }
    Stream<String> outage = Stream.ofNullable(current.tableWriter()).flatMap(TableWriter::outage);
    return Stream.concat(outage, current.senders().flatMap(RowSender::problems));
  }

  Stream<String> keptFiles() {
    return Stream.ofNullable(resources).flatMap(current -> current.fileSender().keptFiles());
  }

  @Override
  protected void doStart() throws Exception {
    super.doStart();
    SnowflakeComponent component = endpoint.getComponent();
    SnowflakeAccount account = endpoint.account();
    SnowflakeSessionPool sql = account.newSessionPool(options.getQueryTag());
    SnowflakeRestClient rest = component.newRestClient(account, options.getRequestTimeout());
    boolean streams = options.loads("streaming");
    RowSender fileSender =
        streams
            ? StagedFileChannels.newSenderBesideStreaming(sql, rest, options.copy())
            : StagedFileChannels.newSender(
                sql, rest, options, options.loads("snowpipe") ? LoadMethod.PIPE : LoadMethod.COPY);
    RowSender sender =
        streams
            ? StreamingPipe.newSender(rest, options, account.streamedBytesCounter())
            : fileSender;
    List<String> path = endpoint.path();
    TableWriter tableWriter =
        path.size() < 3 ? null : new TableWriter(options, QualifiedName.of(path), sender, sql);
    ThreadPoolExecutor routing = ChannelEventLoop.pool("SnowflakeCommitted", ROUTING_THREADS);
    routing.setRejectedExecutionHandler((task, stopped) -> task.run());
    resources = new Resources(sender, fileSender, sql, tableWriter, routing);
    component.started(this);
    health.setEnabled(component.isHealthCheckProducerEnabled());
    healthChecks().ifPresent(checks -> checks.addHealthCheck(health));
  }

  @Override
  protected void doStop() throws Exception {
    Resources ending = resources;
    resources = null;
    endpoint.getComponent().stopped(this);
    healthChecks().ifPresent(checks -> checks.removeHealthCheck(health));
    if (ending != null) {
      try {
        if (ending.sender().drain(options.getDrainTimeout()) && ending.tableWriter() != null) {
          ending.tableWriter().dropChannel();
        }
      } finally {
        try {
          // The second sender is not waited for, since a pipe takes longer than a stop should.
          for (RowSender each : ending.senders().toList()) {
            each.close();
          }
        } finally {
          ending.sql().close();
          ending.routing().shutdown();
        }
      }
    }
    super.doStop();
  }

  private Optional<WritableHealthCheckRepository> healthChecks() {
    return Optional.ofNullable(
        HealthCheckHelper.getHealthCheckRepository(
            endpoint.getCamelContext(), "producers", WritableHealthCheckRepository.class));
  }
}
