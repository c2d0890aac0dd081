package dev.firn.status.report;

import dev.firn.buffer.SourceBuffer;
import dev.firn.buffer.control.ChangeRates;
import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.control.SourceLogSize;
import dev.firn.change.TableId;
import dev.firn.change.TableState;
import dev.firn.config.SourceSettings;
import dev.firn.status.SourceStatus;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Posts what only a process beside capture can measure: the source's log and the tables' rates. */
public final class SourceMetricsReporter {
  private static final Logger LOG = LoggerFactory.getLogger(SourceMetricsReporter.class);
  private static final Duration LOG_INTERVAL = Duration.ofSeconds(30);

  private final SourceSettings source;
  private final SourceBuffer buffer;
  private Map<TableId, TableState> before = Map.of();
  private Instant countedAt = Instant.now();
  private Instant nextLog = Instant.MIN;
  private @Nullable FutureTask<Optional<SourceLogSize>> measuring;
  private boolean wasIdle;

  public SourceMetricsReporter(SourceSettings source, SourceBuffer buffer) {
    this.source = source;
    this.buffer = buffer;
  }

  /** Called by {@code routes/report.yaml}, from one thread. */
  public void survey() throws InterruptedException {
    try {
      postRates();
      // Before capture has worked, asking the source would only repeat its failed logins.
      if (measuring == null && !before.isEmpty() && Instant.now().isAfter(nextLog)) {
        nextLog = Instant.now().plus(LOG_INTERVAL);
        measuring = new FutureTask<>(() -> SourceStatus.measureLog(source));
        Thread thread = new Thread(measuring, "survey " + source.name());
        thread.setDaemon(true);
        thread.start();
      }
      if (measuring != null) {
        postLog(measuring);
      }
    } catch (KafkaException | ExecutionException e) {
      // Capture names an outage itself.
      LOG.debug("{} cannot be measured", source.name(), e);
    }
  }

  /** A late answer is left for the next call, so that a source which hangs holds up no stop. */
  private void postLog(FutureTask<Optional<SourceLogSize>> answer)
      throws InterruptedException, ExecutionException {
    measuring = null;
    try {
      answer
          .get(1, TimeUnit.SECONDS)
          .ifPresent(
              log -> buffer.controlTopic().post(ControlEntry.SOURCE_LOG, SourceLogSize.KEY, log));
    } catch (TimeoutException late) {
      measuring = answer;
    }
  }

  private void postRates() {
    Map<TableId, TableState> tables = buffer.state().tableStates();
    Instant now = Instant.now();
    long millis = Math.max(1, Duration.between(countedAt, now).toMillis());
    Map<String, Double> rates = new HashMap<>();
    tables.forEach(
        (id, table) -> {
          long fresh = table.records() - before.getOrDefault(id, table).records();
          if (fresh > 0) {
            rates.put(id.key(), Math.ceil(fresh * 10_000.0 / millis) / 10);
          }
        });
    before = tables;
    countedAt = now;
    if (!rates.isEmpty() || !wasIdle) {
      buffer.controlTopic().post(ControlEntry.RATES, ChangeRates.KEY, new ChangeRates(now, rates));
    }
    wasIdle = rates.isEmpty();
  }
}
