package dev.firn.capture;

import dev.firn.buffer.KafkaFaults;
import dev.firn.buffer.state.Position;
import dev.firn.source.SourceException;
import dev.firn.transform.Places;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.TimeUnit;
import org.apache.camel.Endpoint;
import org.apache.camel.Exchange;
import org.apache.camel.Processor;
import org.apache.camel.support.DefaultConsumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs one {@link Session} after another, each from what Kafka has, until it is stopped. */
final class CaptureConsumer extends DefaultConsumer {

  private static final Logger LOG = LoggerFactory.getLogger(CaptureConsumer.class);
  private static final Duration FIRST_PAUSE = Duration.ofMillis(500);
  private static final Duration LONGEST_PAUSE = Duration.ofSeconds(10);

  /** A working capture commits at least every ten seconds or so. */
  private static final Duration RIVAL_SILENCE = Duration.ofSeconds(30);

  /** A session that meets the same fault again has often committed something first. */
  private static final Duration TRIAL = Duration.ofSeconds(2);

  /** How long a stop waits for the source, and then for Kafka to take the batch in hand. */
  private static final Duration GRACE = Duration.ofSeconds(2);

  private static final Duration DRAIN = Duration.ofSeconds(10);

  private final CaptureStage stage;
  private final Map<String, String> debezium;
  private CountDownLatch stopping = new CountDownLatch(1);
  private volatile @Nullable Session open;
  private @Nullable ExecutorService thread;
  private Duration pause = FIRST_PAUSE;
  private @Nullable SourceException gap;

  CaptureConsumer(
      Endpoint endpoint, Processor route, CaptureStage stage, Map<String, String> debezium) {
    super(endpoint, route);
    this.stage = stage;
    this.debezium = debezium;
  }

  @Override
  protected void doInit() throws Exception {
    super.doInit();
    stage.use(Places.of(getEndpoint().getCamelContext()));
    setHealthCheck(new CaptureHealthCheck(stage));
  }

  @Override
  protected void doStart() throws Exception {
    super.doStart();
    CountDownLatch stop = new CountDownLatch(1);
    stopping = stop;
    thread =
        getEndpoint()
            .getCamelContext()
            .getExecutorServiceManager()
            .newSingleThreadExecutor(this, stage.toString());
    thread.execute(() -> run(stop));
  }

  @Override
  protected void doStop() throws Exception {
    stopping.countDown();
    if (thread != null) {
      try {
        awaitEnd(thread);
      } finally {
        getEndpoint().getCamelContext().getExecutorServiceManager().shutdownNow(thread);
      }
    }
    super.doStop();
  }

  /** A session that is still opening has nothing to finish, and closes itself if it ever opens. */
  private void awaitEnd(ExecutorService running) throws InterruptedException {
    running.shutdown();
    Session late = running.awaitTermination(GRACE.toMillis(), TimeUnit.MILLISECONDS) ? null : open;
    if (late != null) {
      late.abort();
      if (!running.awaitTermination(DRAIN.toMillis(), TimeUnit.MILLISECONDS)) {
        LOG.debug("{} is stopped in the middle of a batch", stage);
      }
    }
  }

  private void run(CountDownLatch stop) {
    try {
      while (stop.getCount() > 0) {
        try (Session session = Session.open(stage, debezium, gap)) {
          if (stop.getCount() > 0) {
            follow(session, stop);
          }
        } catch (RuntimeException | Error failure) {
          recover(failure, stop);
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void follow(Session session, CountDownLatch stop) {
    gap = null;
    open = session;
    try {
      Instant proven = Instant.now().plus(TRIAL);
      while (stop.getCount() > 0 && !session.isOutdated()) {
        session.step(this::deliver);
        if (Instant.now().isAfter(proven)) {
          pause = FIRST_PAUSE;
          stage.recovered();
        }
      }
    } finally {
      open = null;
    }
  }

  private void deliver(Batch batch) {
    Exchange exchange = createExchange(false);
    try {
      exchange.getMessage().setBody(batch.changes());
      exchange.setProperty(Batch.PROPERTY, batch);
      getProcessor().process(exchange);
      if (exchange.getException() != null) {
        throw exchange.getException();
      }
    } catch (RuntimeException e) {
      throw e;
    } catch (Exception e) {
      throw new IllegalStateException("The capture route failed: " + e.getMessage(), e);
    } finally {
      releaseExchange(exchange, false);
    }
    if (!batch.isCommitted()) {
      throw new IllegalStateException(
          "The capture route ended without commitToKafka. It must reach that step, and handle no exception.");
    }
    stage.committed(batch.changes().size());
  }

  private void recover(Throwable failure, CountDownLatch stop) throws InterruptedException {
    if (stop.getCount() == 0) {
      LOG.debug("While stopping", failure);
    } else if (KafkaFaults.isFenced(failure)) {
      stage.failed(
          new IllegalStateException(
              "Another process has taken over its capture. This one stands by.", failure));
      standBy(stop);
    } else {
      if (failure instanceof SourceException e && e.kind() == SourceException.Kind.GAP) {
        gap = e;
      }
      stage.failed(failure);
      stopsWithin(stop, pause);
      pause = Collections.min(List.of(pause.multipliedBy(2), LONGEST_PAUSE));
    }
  }

  /** Taking over again at once would fence the other in turn, and neither would get anywhere. */
  private void standBy(CountDownLatch stop) throws InterruptedException {
    try {
      Optional<Position> before;
      Optional<Position> now = stage.buffer().state().position();
      do {
        before = now;
        if (stopsWithin(stop, RIVAL_SILENCE)) {
          return;
        }
        now = stage.buffer().state().position();
      } while (!now.equals(before));
    } catch (RuntimeException e) {
      stage.failed(e);
    }
  }

  private static boolean stopsWithin(CountDownLatch stop, Duration time)
      throws InterruptedException {
    return stop.await(time.toMillis(), TimeUnit.MILLISECONDS);
  }
}
