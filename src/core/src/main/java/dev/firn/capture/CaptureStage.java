package dev.firn.capture;

import dev.firn.buffer.SourceBuffer;
import dev.firn.buffer.format.SchemaRegistryException;
import dev.firn.capture.state.CaptureContext;
import dev.firn.capture.state.OtherSources;
import dev.firn.capture.steps.CaptureSteps;
import dev.firn.config.SourceSettings;
import dev.firn.config.TableRules;
import dev.firn.config.properties.SettingsException;
import dev.firn.kafka.KafkaFaults;
import dev.firn.source.Source;
import dev.firn.source.SourceException;
import dev.firn.transform.TransformHooks;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.apache.camel.CamelContext;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One source's capture stage: what its route needs, and how it is doing. */
public final class CaptureStage {

  private static final Logger LOG = LoggerFactory.getLogger(CaptureStage.class);

  private final SourceSettings settings;
  private final TableRules rules;
  private final Source source;
  private final SourceBuffer buffer;
  private final OtherSources otherSources;
  private final BooleanSupplier hasBuiltInRoute;
  private final LongAdder captured = new LongAdder();
  private volatile @Nullable String problem;
  private volatile @Nullable Consumer<SettingsException> refusal;
  private volatile boolean hasWorked;
  private volatile boolean paused;

  public CaptureStage(
      SourceSettings settings,
      TableRules rules,
      Source source,
      SourceBuffer buffer,
      OtherSources otherSources,
      BooleanSupplier hasBuiltInRoute) {
    this.hasBuiltInRoute = hasBuiltInRoute;
    this.settings = settings;
    this.rules = rules;
    this.source = source;
    this.buffer = buffer;
    this.otherSources = otherSources;
  }

  /** The names of the sources that are captured in this context. */
  public static List<String> sources(CamelContext camel) {
    return camel.getRegistry().findByType(CaptureStage.class).stream()
        .map(stage -> stage.settings.name())
        .sorted()
        .toList();
  }

  static String beanName(String source) {
    return "capture-" + source;
  }

  /** By the names that {@code routes/capture-*.yaml} knows them by. */
  public Map<String, Object> beans() {
    Map<String, Object> beans = new HashMap<>(CaptureSteps.BEANS);
    beans.put(beanName(settings.name()), this);
    return beans;
  }

  /**
   * Hands over a setting or credential that is refused before the first commit. Later, capture
   * retries whatever happens, since it did work once.
   */
  public void onRefusal(Consumer<SettingsException> action) {
    refusal = action;
  }

  public @Nullable String problem() {
    return problem;
  }

  /** How many changes have reached Kafka since the start. */
  public long captured() {
    return captured.sum();
  }

  /** Whether a person has paused the source, and this process has let go of it. */
  public boolean isPaused() {
    return paused;
  }

  void setPaused(boolean now) {
    if (now) {
      recovered();
    }
    if (now != paused) {
      LOG.info("Capture of {} {}", settings.name(), now ? "is paused" : "goes on");
    }
    paused = now;
  }

  SourceSettings settings() {
    return settings;
  }

  public CaptureContext context(TransformHooks hooks) {
    return new CaptureContext(
        settings,
        rules,
        source,
        hooks,
        otherSources,
        buffer.topics(),
        buffer.partitions(),
        buffer.cluster().maxMessageBytes(),
        !hasBuiltInRoute.getAsBoolean());
  }

  SourceBuffer buffer() {
    return buffer;
  }

  void committed(int changes) {
    captured.add(changes);
    if (!hasWorked) {
      LOG.info("Capturing {}", settings.name());
    }
    hasWorked = true;
  }

  void recovered() {
    if (problem != null) {
      LOG.info("Capture of {} is working again", settings.name());
    }
    problem = null;
  }

  void failed(Throwable failure) {
    Throwable cause =
        failure instanceof KafkaException kafka
            ? KafkaFaults.explain(kafka, buffer.cluster().brokers())
            : failure;
    String said = Objects.requireNonNullElse(cause.getMessage(), cause.toString());
    if (cause instanceof SourceException e && e.kind() == SourceException.Kind.GAP) {
      said +=
          source.hasTables()
              ? " Firn does not go on across a gap. To resync every table, run: firn snapshot '%s.*.*' (source.%s.on-gap = snapshot does so unasked)"
                  .formatted(settings.name(), settings.name())
              : " Firn does not go on across a gap. To go on from the oldest records that are left, run: firn snapshot '%s.*.*'. Then have Debezium take a snapshot."
                  .formatted(settings.name());
    }
    boolean refused =
        cause instanceof SettingsException
            || (cause instanceof SchemaRegistryException registry && registry.refused())
            || (cause instanceof SourceException e && e.kind() == SourceException.Kind.REFUSED);
    if (refused && !hasWorked && refusal != null) {
      refusal.accept(new SettingsException(said));
    } else if (!said.equals(problem)) {
      LOG.warn("Capture of {} is waiting: {}", settings.name(), said);
    }
    LOG.debug("The cause", failure);
    problem = said;
  }

  @Override
  public String toString() {
    return beanName(settings.name());
  }
}
