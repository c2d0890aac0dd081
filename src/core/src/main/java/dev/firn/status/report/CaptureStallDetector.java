package dev.firn.status.report;

import dev.firn.buffer.state.CapturePosition;
import dev.firn.config.properties.SettingsException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.temporal.ChronoUnit;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes it a problem of capture that the source's time stands still, which even an idle source
 * moves on. It judges by what reaches Kafka, so it also finds the hangs that raise no error.
 */
public final class CaptureStallDetector {
  private static final Logger LOG = LoggerFactory.getLogger(CaptureStallDetector.class);

  /** PostgreSQL is asked the time at least every 20 seconds, and may flush 15 seconds later. */
  private static final Duration STALL_THRESHOLD = Duration.ofSeconds(45);

  /**
   * The time stands still while changes flow, both inside one large transaction and until a backlog
   * of Debezium's topics has been read to its end.
   */
  private record Progress(Instant sourceTime, long captured) {}

  private final String source;
  private final Supplier<Optional<CapturePosition>> position;
  private final LongSupplier captured;
  private final BooleanSupplier paused;
  private final Supplier<@Nullable String> namedProblem;
  private final InstantSource clock;
  private Optional<Progress> last = Optional.empty();
  private boolean warned;
  private volatile @Nullable Instant movedAt;

  public CaptureStallDetector(
      String source,
      Supplier<Optional<CapturePosition>> position,
      LongSupplier captured,
      BooleanSupplier paused,
      Supplier<@Nullable String> namedProblem,
      InstantSource clock) {
    this.source = source;
    this.position = position;
    this.captured = captured;
    this.paused = paused;
    this.namedProblem = namedProblem;
    this.clock = clock;
  }

  /** Reads Kafka. For one thread. */
  public void check() {
    Optional<Progress> now = last;
    try {
      now = position.get().map(at -> new Progress(at.sourceTime(), captured.getAsLong()));
    } catch (KafkaException | SettingsException e) {
      // Capture reads the same topic, and names the fault itself.
      LOG.debug("The position of {} cannot be read", source, e);
    }
    if (movedAt == null || !now.equals(last) || paused.getAsBoolean()) {
      movedAt = clock.instant();
      warned = false;
    }
    last = now;
    String stall = stall();
    if (stall != null && !warned && namedProblem.get() == null) {
      LOG.warn("Capture of {} is waiting: {}", source, stall);
      warned = true;
    }
  }

  /** The one that capture names, or else the stall. Never blocks. */
  public @Nullable String problem() {
    String named = namedProblem.get();
    return named == null ? stall() : named;
  }

  private @Nullable String stall() {
    Instant since = movedAt;
    if (since == null || clock.instant().isBefore(since.plus(STALL_THRESHOLD))) {
      return null;
    }
    return "The source's time has stood still since %s, so changes may be waiting. Look at the source for a lock, a very large transaction or a clock that was set back, and at the network to it. If none explains it, restart Firn."
        .formatted(since.truncatedTo(ChronoUnit.SECONDS));
  }
}
