package dev.firn.apply;

import dev.firn.apply.chunk.ChunkCopier;
import dev.firn.apply.live.CheckpointStream;
import dev.firn.apply.live.LiveViewWatch;
import dev.firn.apply.state.ApplySessionPool;
import dev.firn.apply.state.TargetResolver;
import dev.firn.buffer.DeadLetter;
import dev.firn.buffer.control.ControlTopic;
import dev.firn.buffer.state.CaptureState;
import dev.firn.config.Settings;
import dev.firn.config.properties.SettingsException;
import dev.firn.snowflake.sql.SnowflakeSession;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.commons.lang3.ObjectUtils;
import org.jspecify.annotations.Nullable;

/** One source's apply stage. */
public final class ApplyStage implements AutoCloseable {

  private final String source;
  private final ApplySessionPool sessions;

  private final ApplySessionPool copying;
  private final RoundSteps steps;
  private final ChunkSteps chunks;
  private final ApplySessionPool streaming;
  private final ApplySessionPool tending;
  private final LiveSteps live;

  /**
   * @param database the one that has the change logs
   */
  public ApplyStage(
      Settings settings,
      String source,
      String database,
      SnowflakeSession.Connector connector,
      CaptureState capture,
      ControlTopic controlTopic,
      Supplier<List<DeadLetter>> deadLetters,
      InstantSource clock) {
    this.source = source;
    this.sessions = new ApplySessionPool(connector, clock);
    TargetResolver resolver = new TargetResolver(settings, source, database);
    ChunkCopier copier = new ChunkCopier(capture, controlTopic, resolver, settings.destination());
    this.steps =
        new RoundSteps(
            settings,
            source,
            resolver,
            sessions,
            capture,
            controlTopic,
            copier,
            deadLetters,
            clock);
    this.copying = new ApplySessionPool(connector, clock);
    this.chunks =
        new ChunkSteps(
            copier,
            copying.primary(),
            new ApplyRetryState("the chunks of " + source, resolver.interval(), clock),
            settings.source(source).snapshots().bufferBytes());
    this.streaming = new ApplySessionPool(connector, clock);
    this.tending = new ApplySessionPool(connector, clock);
    CheckpointStream checkpoints =
        new CheckpointStream(
            streaming.primary(),
            capture,
            controlTopic,
            resolver,
            steps.liveTiming,
            clock.instant());
    this.live =
        new LiveSteps(
            source,
            checkpoints,
            new LiveViewWatch(tending, capture, controlTopic, resolver, steps.liveViews),
            clock);
  }

  /** The beans that {@code routes/apply.yaml} and the routes beside it call, by name. */
  public Map<String, Object> beans() {
    return Map.of("apply-" + source, steps, "chunks-" + source, chunks, "live-" + source, live);
  }

  /** What keeps the stage from working, with the fix. */
  public @Nullable String problem() {
    return ObjectUtils.firstNonNull(steps.problem(), chunks.problem(), live.problem());
  }

  /** Is told if the settings do not go with the tables that are there. */
  public void onRefusal(Consumer<SettingsException> listener) {
    var unused = steps.refusal().thenAccept(listener);
  }

  /** When a round is due by the clock; in the past until it has ended. For any thread. */
  public Instant nextRound() {
    return steps.nextRound();
  }

  /** How many changes this process has applied. */
  public long applied() {
    return steps.applied();
  }

  @Override
  public void close() {
    sessions.close();
    copying.close();
    streaming.close();
    tending.close();
  }
}
