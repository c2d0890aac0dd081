package dev.firn.status.report;

import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.control.ControlTopic;
import dev.firn.buffer.control.LastError;
import dev.firn.buffer.control.StageReport;
import dev.firn.config.LoaderSettings;
import dev.firn.status.PipelineStage;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.apache.commons.lang3.ObjectUtils;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Posts how one source's stages in this process are doing, for {@code status} to read. */
public final class StageReporter {

  private static final Logger LOG = LoggerFactory.getLogger(StageReporter.class);

  /** Snowflake commits even streamed rows only every few seconds. */
  private static final Duration MIN_LOAD_WINDOW = Duration.ofSeconds(20);

  private record Gauge(
      LongSupplier count,
      MovingRate rate,
      Supplier<@Nullable String> problem,
      BooleanSupplier paused) {}

  private final ControlTopic controlTopic;
  private final Map<PipelineStage, Gauge> gauges = new EnumMap<>(PipelineStage.class);
  private final Map<PipelineStage, BooleanSupplier> assignments =
      new EnumMap<>(PipelineStage.class);

  private final Map<String, String> postedErrors = new HashMap<>();
  private final List<Runnable> preparations = new ArrayList<>();
  private final Duration loadWindow;

  public StageReporter(ControlTopic controlTopic, LoaderSettings loader) {
    this.controlTopic = controlTopic;
    // Files land in bursts, between which the rate must not drop to 0.
    Duration bursts =
        loader.name().equals("streaming") ? Duration.ZERO : loader.fileInterval().multipliedBy(3);
    this.loadWindow = ObjectUtils.max(MIN_LOAD_WINDOW, bursts);
  }

  /**
   * Includes a stage in the reports.
   *
   * @param count the changes that the stage has handled since its start
   */
  public void watch(
      PipelineStage stage,
      LongSupplier count,
      Supplier<@Nullable String> problem,
      BooleanSupplier paused) {
    Duration window = stage == PipelineStage.LOAD ? loadWindow : Duration.ZERO;
    gauges.put(stage, new Gauge(count, new MovingRate(window, Instant.now()), problem, paused));
  }

  /** Leaves the stage's report to another process while the source is assigned to that one. */
  public void onlyWhile(PipelineStage stage, BooleanSupplier assigned) {
    assignments.put(stage, assigned);
  }

  public void beforeEachReport(Runnable preparation) {
    preparations.add(preparation);
  }

  /** Called by {@code routes/report.yaml}. */
  public void report() {
    preparations.forEach(Runnable::run);
    post(true);
  }

  public boolean hasProblem() {
    return active().values().stream().anyMatch(gauge -> gauge.problem().get() != null);
  }

  private Map<PipelineStage, Gauge> active() {
    Map<PipelineStage, Gauge> active = new EnumMap<>(gauges);
    active.keySet().removeIf(stage -> !assignments.getOrDefault(stage, () -> true).getAsBoolean());
    return active;
  }

  public void reportStopped() {
    post(false);
  }

  private synchronized void post(boolean running) {
    Instant now = Instant.now();

    Map<String, StageReport> reports = new HashMap<>();
    for (Map.Entry<PipelineStage, Gauge> stage : active().entrySet()) {
      Gauge gauge = stage.getValue();
      long rate = gauge.rate().next(now, gauge.count().getAsLong());
      boolean paused = gauge.paused().getAsBoolean();
      reports.put(
          stage.getKey().toString(),
          new StageReport(now, running, rate, gauge.problem().get(), paused));
    }
    try {
      controlTopic.post(ControlEntry.STAGES, reports);
      reports.forEach(this::keepError);
    } catch (KafkaException e) {
      // The stages name Kafka's outage themselves.
      LOG.debug("No report could be posted", e);
    }
  }

  private void keepError(String stage, StageReport report) {
    String problem = report.problem();
    if (problem == null) {
      postedErrors.remove(stage);
    } else if (!problem.equals(postedErrors.get(stage))) {
      controlTopic.post(ControlEntry.LAST_ERRORS, stage, new LastError(report.at(), problem));
      postedErrors.put(stage, problem);
    }
  }
}
