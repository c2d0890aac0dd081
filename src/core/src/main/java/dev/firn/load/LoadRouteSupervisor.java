package dev.firn.load;

import dev.firn.config.properties.SettingsException;
import dev.firn.kafka.KafkaFaults;
import dev.firn.snowflake.Backoff;
import dev.firn.warehouse.SnowflakeErrorText;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.apache.camel.CamelContext;
import org.apache.camel.Exchange;
import org.apache.camel.spi.RouteController;
import org.apache.camel.support.SynchronizationAdapter;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Watches a route that loads, and starts it over where its records must be read again. */
public final class LoadRouteSupervisor {
  private static final Logger LOG = LoggerFactory.getLogger(LoadRouteSupervisor.class);
  private static final Backoff FIRST_BACKOFF =
      Backoff.doubling(Duration.ofSeconds(1), Duration.ofSeconds(20));

  private final String route;
  private final String name;
  private final String brokers;
  private final BooleanSupplier hasConsumer;
  private final LoadProgress progress;
  private final Runnable invalidateTables;
  private Consumer<CamelContext> preparation = camel -> {};
  private Backoff backoff = FIRST_BACKOFF;
  private Instant lastRestart = Instant.now();
  private volatile @Nullable String problem;

  /**
   * @param kind the route's template, which with the name makes its id
   */
  public LoadRouteSupervisor(
      String kind,
      String name,
      String brokers,
      BooleanSupplier hasConsumer,
      LoadProgress progress,
      Runnable invalidateTables) {
    this.route = kind + "-" + name;
    this.name = name;
    this.brokers = brokers;
    this.hasConsumer = hasConsumer;
    this.progress = progress;
    this.invalidateTables = invalidateTables;
  }

  /** Has {@link #watch} see to something that the route needs, even while no record comes. */
  LoadRouteSupervisor preparing(Consumer<CamelContext> idempotent) {
    preparation = idempotent;
    return this;
  }

  /**
   * Records why a batch fails, if it does. The consumer then reads it again, and the pause keeps it
   * from spinning while Snowflake is away.
   */
  public void noteOutcome(Exchange batch) {
    batch
        .getExchangeExtension()
        .addOnCompletion(
            new SynchronizationAdapter() {
              @Override
              public void onComplete(Exchange done) {
                // It has not been sent, and the next batch would move the channels past it.
                if (done.isRouteStop()) {
                  done.setException(
                      new IllegalStateException(
                          "A stop step in your copy of the route would end a whole batch. To drop a record, put the steps that keep it inside a filter."));
                  onFailure(done);
                }
              }

              @Override
              public void onFailure(Exchange failed) {
                progress.fail(failed.getException());
                LockSupport.parkNanos(FIRST_BACKOFF.delay().toNanos());
              }
            });
  }

  /** Posts what has landed, and starts the route over where rows must be read again. */
  public void watch(CamelContext camel) throws Exception {
    try {
      preparation.accept(camel);
      progress.publish();
      if (!hasConsumer.getAsBoolean()
          && Instant.now().isAfter(lastRestart.plus(backoff.maxDelay()))) {
        progress.fail(new IllegalStateException("Its Kafka consumer has ended."));
      }
      Throwable failure = progress.failure();
      boolean backedOff = Instant.now().isAfter(lastRestart.plus(backoff.delay()));
      if (failure != null) {
        report(failure);
      } else if (backedOff) {
        problem = null;
        backoff = FIRST_BACKOFF;
      }
      if (!camel.isStopping() && ((failure != null && backedOff) || progress.restartRequested())) {
        restart(camel.getRouteController());
      }
    } catch (KafkaException | SettingsException e) {
      report(e);
    }
  }

  public @Nullable String problem() {
    return problem;
  }

  private void restart(RouteController routes) throws Exception {
    routes.stopRoute(route, 10, TimeUnit.SECONDS);
    progress.beginAttempt();
    invalidateTables.run();
    lastRestart = Instant.now();
    backoff = backoff.next();
    if (!routes.getCamelContext().isStopping()) {
      routes.startRoute(route);
    }
  }

  private void report(Throwable thrown) {
    Throwable failure =
        thrown instanceof KafkaException kafka ? KafkaFaults.explain(kafka, brokers) : thrown;
    String message =
        failure instanceof SQLException
            ? SnowflakeErrorText.of(failure)
            : Objects.requireNonNullElse(failure.getMessage(), failure.toString());
    if (problem == null) {
      LOG.warn("Loading {} will be retried: {}", name, message);
      LOG.debug("The cause", failure);
    }
    problem = message;
  }
}
