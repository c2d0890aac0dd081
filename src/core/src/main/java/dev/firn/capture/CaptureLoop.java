package dev.firn.capture;

import dev.firn.buffer.state.CapturePosition;
import dev.firn.capture.state.CaptureContext;
import dev.firn.capture.state.KafkaCaptureStore;
import dev.firn.capture.steps.CaptureBatch;
import dev.firn.capture.steps.CaptureSteps;
import dev.firn.kafka.KafkaFaults;
import dev.firn.snowflake.Backoff;
import dev.firn.source.SourceException;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs one {@link CaptureSession} after another, each from what Kafka has, until it is stopped. */
final class CaptureLoop {

  private static final Logger LOG = LoggerFactory.getLogger(CaptureLoop.class);
  private static final Backoff FIRST_RETRY =
      Backoff.doubling(Duration.ofMillis(500), Duration.ofSeconds(10));

  /** A working capture commits at least every ten seconds or so. */
  private static final Duration RIVAL_SILENCE = Duration.ofSeconds(30);

  /** A session that meets the same fault again has often committed something first. */
  private static final Duration TRIAL = Duration.ofSeconds(2);

  /** How long a stop waits for the source, and then for Kafka to take the batch in hand. */
  private static final Duration GRACE = Duration.ofSeconds(2);

  private static final Duration DRAIN = Duration.ofSeconds(10);

  private final CaptureStage stage;
  private final Map<String, String> debezium;
  private final BiConsumer<CaptureSteps, CaptureBatch.Sequenced> route;
  private final CountDownLatch stopping = new CountDownLatch(1);
  private final CountDownLatch ended = new CountDownLatch(1);
  private volatile @Nullable CaptureSession open;
  private Backoff retry = FIRST_RETRY;
  private @Nullable SourceException gap;

  CaptureLoop(
      CaptureStage stage,
      Map<String, String> debezium,
      BiConsumer<CaptureSteps, CaptureBatch.Sequenced> route) {
    this.stage = stage;
    this.debezium = debezium;
    this.route = route;
  }

  void run(CaptureContext context) {
    try {
      while (isRunning()) {
        try (KafkaCaptureStore store = new KafkaCaptureStore(stage.buffer());
            CaptureSession session = new CaptureSession(context, store, debezium, gap)) {
          follow(session, store);
        } catch (RuntimeException | Error failure) {
          recover(failure);
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } finally {
      ended.countDown();
    }
  }

  /** A session that is still opening has nothing to finish, and closes itself if it ever opens. */
  void stop() throws InterruptedException {
    stopping.countDown();
    CaptureSession late = opensWithin(ended, GRACE) ? null : open;
    if (late != null) {
      late.abort();
      if (!opensWithin(ended, DRAIN)) {
        LOG.debug("{} is stopped in the middle of a batch", stage);
      }
    }
  }

  private void follow(CaptureSession session, KafkaCaptureStore store) {
    gap = null;
    open = session;
    try {
      Instant proven = Instant.now().plus(TRIAL);
      while (isRunning() && !session.isOutdated() && !store.isOutdated()) {
        session.poll(route);
        if (Instant.now().isAfter(proven)) {
          retry = FIRST_RETRY;
          stage.recovered();
        }
      }
    } finally {
      open = null;
    }
  }

  private void recover(Throwable failure) throws InterruptedException {
    if (!isRunning()) {
      LOG.debug("While stopping", failure);
    } else if (KafkaFaults.isFenced(failure)) {
      stage.failed(
          new IllegalStateException(
              "Another process has taken over its capture. This one stands by.", failure));
      standBy();
    } else {
      if (failure instanceof SourceException e && e.kind() == SourceException.Kind.GAP) {
        gap = e;
      }
      stage.failed(failure);
      opensWithin(stopping, retry.delay());
      retry = retry.next();
    }
  }

  /** Taking over again at once would fence the other in turn, and neither would get anywhere. */
  private void standBy() throws InterruptedException {
    try {
      Optional<CapturePosition> before;
      do {
        before = stage.buffer().state().position();
      } while (!opensWithin(stopping, RIVAL_SILENCE)
          && !stage.buffer().state().position().equals(before));
    } catch (RuntimeException e) {
      stage.failed(e);
    }
  }

  private boolean isRunning() {
    return stopping.getCount() > 0;
  }

  private static boolean opensWithin(CountDownLatch latch, Duration time)
      throws InterruptedException {
    return latch.await(time.toMillis(), TimeUnit.MILLISECONDS);
  }
}
