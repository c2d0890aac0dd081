package dev.firn.apply;

import dev.firn.apply.state.ApplyStateStore;
import dev.firn.apply.state.ConcurrentApplyException;
import dev.firn.apply.writer.ChangeLogChangedException;
import dev.firn.snowflake.Backoff;
import dev.firn.snowflake.SnowflakeFault;
import dev.firn.warehouse.SnowflakeErrorText;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Collections;
import java.util.List;
import org.apache.camel.RuntimeCamelException;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What keeps a source's rounds from finishing, and the backoff before the next attempt. */
final class ApplyRetryState {

  private static final Logger LOG = LoggerFactory.getLogger(ApplyRetryState.class);
  private static final Backoff FIRST =
      Backoff.doubling(Duration.ofMillis(500), Duration.ofSeconds(20));

  private final String source;
  private final Duration interval;
  private final InstantSource clock;
  private Backoff backoff = FIRST;
  private Instant retryAt = Instant.MIN;
  private boolean isOutage;
  private volatile @Nullable String problem;

  ApplyRetryState(String source, Duration interval, InstantSource clock) {
    this.source = source;
    this.interval = interval;
    this.clock = clock;
  }

  void recordFailure(Exception thrown) {
    Throwable failure = thrown;
    while ((failure instanceof RuntimeCamelException
            || failure instanceof ApplyStateStore.StateWriteException)
        && failure.getCause() != null) {
      failure = failure.getCause();
    }
    LOG.debug("A merge of {} failed", source, failure);
    SnowflakeFault.Kind kind = SnowflakeFault.classify(failure);
    boolean ofKafka = failure instanceof KafkaException;
    if (failure instanceof ConcurrentApplyException) {
      LOG.info("Another process is applying {} too. Each change is still applied once.", source);
    } else if (failure instanceof ChangeLogChangedException) {
      LOG.info("{}", failure.getMessage());
    } else {
      String said =
          ofKafka
              ? "Kafka cannot be used: " + SnowflakeFault.quote(failure) + "."
              : SnowflakeErrorText.of(failure);
      if (!said.equals(problem)) {
        // No setting mends an Error, so whoever looks into it needs its stack.
        Throwable stack = failure instanceof Error ? failure : null;
        LOG.atWarn().setCause(stack).log("Applying {} will be retried: {}", source, said);
      }
      problem = said;
    }
    // Chance keeps two rivals from overtaking each other for ever.
    retryAt = clock.instant().plus(backoff.jitteredDelay());
    // An attempt that gets as far as a statement wakes a warehouse.
    isOutage = kind != SnowflakeFault.Kind.OTHER || ofKafka;
    backoff =
        isOutage
            ? backoff.next()
            : backoff.next(Collections.max(List.of(FIRST.maxDelay(), interval)));
  }

  /** A round may wait long for the loaders, and must not show an outage that is over meanwhile. */
  void roundBegan() {
    if (isOutage) {
      problem = null;
    }
  }

  void clear() {
    if (problem != null) {
      LOG.info("Applying {} works again", source);
    }
    problem = null;
    backoff = FIRST;
  }

  boolean mayRetry() {
    return !clock.instant().isBefore(retryAt);
  }

  @Nullable String problem() {
    return problem;
  }
}
