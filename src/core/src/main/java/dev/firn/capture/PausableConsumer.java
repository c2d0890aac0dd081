package dev.firn.capture;

import java.util.concurrent.ExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.camel.support.DefaultConsumer;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs capture's consumer unless its source is paused. The route stays up, and ready. */
final class PausableConsumer extends DefaultConsumer {
  private static final Logger LOG = LoggerFactory.getLogger(PausableConsumer.class);
  private static final int POLL_MILLIS = 500;

  private final CaptureConsumer capture;
  private final CaptureStage stage;
  private final PauseSwitch pause;
  private @Nullable ScheduledExecutorService thread;

  PausableConsumer(CaptureConsumer capture, CaptureStage stage, PauseSwitch pause) {
    super(capture.getEndpoint(), capture.getProcessor());
    this.capture = capture;
    this.stage = stage;
    this.pause = pause;
  }

  @Override
  protected void doInit() throws Exception {
    super.doInit();
    setHealthCheck(new CaptureHealthCheck(stage));
    capture.setRoute(getRoute());
    capture.setRouteId(getRouteId());
    capture.init();
  }

  @Override
  protected void doStart() throws Exception {
    super.doStart();
    thread =
        getEndpoint()
            .getCamelContext()
            .getExecutorServiceManager()
            .newSingleThreadScheduledExecutor(this, "pause");
    try {
      thread.submit(this::follow).get(3, TimeUnit.SECONDS);
    } catch (ExecutionException e) {
      throw e.getCause() instanceof Exception mistake ? mistake : e;
    } catch (TimeoutException e) {
      LOG.debug("Kafka is slow, which must not hold up the start", e);
    }
    var unused =
        thread.scheduleWithFixedDelay(
            this::followOrReport, POLL_MILLIS, POLL_MILLIS, TimeUnit.MILLISECONDS);
  }

  private void followOrReport() {
    try {
      follow();
    } catch (RuntimeException e) {
      stage.failed(e);
    }
  }

  private void follow() {
    try {
      obey(pause.isOrdered());
    } catch (KafkaException e) {
      // A capture that runs names the outage itself.
      if (!capture.isStarted() && !isStoppingOrStopped()) {
        stage.failed(e);
      }
    }
  }

  private void obey(boolean paused) {
    synchronized (capture) {
      if (paused) {
        capture.stop();
        stage.recovered();
      } else if (!capture.isStarted() && !isStoppingOrStopped()) {
        capture.start();
      }
    }
    if (paused != pause.isObeyed()) {
      LOG.info("Capture of {} {}", stage.settings().name(), paused ? "is paused" : "goes on");
      pause.obeyed(paused);
    }
  }

  @Override
  protected void doStop() throws Exception {
    synchronized (capture) {
      capture.stop();
    }
    if (thread != null) {
      getEndpoint().getCamelContext().getExecutorServiceManager().shutdownNow(thread);
    }
    super.doStop();
  }
}
