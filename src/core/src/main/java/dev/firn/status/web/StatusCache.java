package dev.firn.status.web;

import dev.firn.kafka.KafkaFaults;
import dev.firn.rawtopic.RawTopicStatus;
import dev.firn.status.PipelineStage;
import dev.firn.status.PipelineStatus;
import dev.firn.status.RawTopicBlockStatus;
import dev.firn.status.SourceStatus;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps a recent status at hand, so that no request waits for Kafka, and a short past for charts.
 */
public final class StatusCache {
  private static final Logger LOG = LoggerFactory.getLogger(StatusCache.class);
  private static final Duration HISTORY_LENGTH = Duration.ofMinutes(30);
  private static final Duration OUTDATED = Duration.ofSeconds(30);

  /**
   * One point of a source's or a topic block's charts. Lag is in seconds, or for a block in
   * offsets.
   */
  public record Sample(Instant at, long changesPerSecond, @Nullable Long lag) {}

  /**
   * What {@code /status.json} answers.
   *
   * @param status the last that could be read
   * @param problem why there is no newer one
   */
  public record View(
      @Nullable PipelineStatus status,
      @Nullable String problem,
      Map<String, List<Sample>> history) {}

  private final Supplier<PipelineStatus> reader;
  private final String brokers;
  private final InstantSource clock;
  private volatile View view = new View(null, null, Map.of());

  public StatusCache(Supplier<PipelineStatus> reader, String brokers, InstantSource clock) {
    this.reader = reader;
    this.brokers = brokers;
    this.clock = clock;
  }

  /** A reading that hangs must not keep an old verdict alive. */
  public View view() {
    View last = view;
    PipelineStatus status = last.status();
    if (status == null
        || last.problem() != null
        || clock.instant().isBefore(status.at().plus(OUTDATED))) {
      return last;
    }
    return new View(
        status,
        "Kafka has given no status since %s. Check that its brokers are up."
            .formatted(status.at().truncatedTo(ChronoUnit.SECONDS)),
        last.history());
  }

  /** Called by {@code routes/report.yaml}, from one thread. */
  public void sample() {
    try {
      PipelineStatus status = reader.get();
      Map<String, List<Sample>> history = new HashMap<>();
      for (SourceStatus source : status.sources()) {
        long rate = source.stage(PipelineStage.CAPTURE).changesPerSecond();
        Long lag = source.stage(PipelineStage.APPLY).lagSeconds();
        extend(history, source.source(), new Sample(status.at(), rate, lag));
      }
      for (RawTopicBlockStatus block : status.topicBlocks()) {
        long lag = block.topics().stream().mapToLong(RawTopicStatus::lag).sum();
        extend(
            history, block.block(), new Sample(status.at(), block.load().changesPerSecond(), lag));
      }
      view = new View(status, null, history);
    } catch (RuntimeException e) {
      LOG.debug("The status cannot be read", e);
      Exception cause = e instanceof KafkaException kafka ? KafkaFaults.explain(kafka, brokers) : e;
      String problem = Objects.requireNonNullElse(cause.getMessage(), cause.toString());
      view = new View(view.status(), problem, view.history());
    }
  }

  private void extend(Map<String, List<Sample>> history, String name, Sample sample) {
    List<Sample> samples = new ArrayList<>(view.history().getOrDefault(name, List.of()));
    samples.removeIf(old -> !old.at().plus(HISTORY_LENGTH).isAfter(sample.at()));
    samples.add(sample);
    history.put(name, samples);
  }
}
