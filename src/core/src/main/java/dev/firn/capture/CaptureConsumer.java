package dev.firn.capture;

import dev.firn.buffer.control.SourcePause;
import dev.firn.capture.state.CaptureContext;
import dev.firn.capture.steps.CaptureBatch;
import dev.firn.capture.steps.CaptureSteps;
import dev.firn.status.StageStatus.State;
import dev.firn.transform.TransformHooks;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.camel.Endpoint;
import org.apache.camel.Exchange;
import org.apache.camel.Processor;
import org.apache.camel.health.HealthCheckResultBuilder;
import org.apache.camel.impl.health.AbstractHealthCheck;
import org.apache.camel.spi.ExecutorServiceManager;
import org.apache.camel.support.DefaultConsumer;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs a {@link CaptureLoop} unless its source is paused. The route stays up, and ready. */
final class CaptureConsumer extends DefaultConsumer {

  private static final Logger LOG = LoggerFactory.getLogger(CaptureConsumer.class);
  private static final int PAUSE_POLL_MILLIS = 500;

  private record Running(CaptureLoop loop, ExecutorService thread) {}

  private final CaptureStage stage;
  private final Map<String, String> debezium;
  private final ExecutorServiceManager threads;
  private final Object loopLock = new Object();
  private @Nullable ScheduledExecutorService pauseWatch;
  private volatile @Nullable Running running;

  CaptureConsumer(
      Endpoint endpoint, Processor route, CaptureStage stage, Map<String, String> debezium) {
    super(endpoint, route);
    this.stage = stage;
    this.debezium = debezium;
    this.threads = endpoint.getCamelContext().getExecutorServiceManager();
  }

  @Override
  protected void doInit() throws Exception {
    super.doInit();
    setHealthCheck(new CaptureHealthCheck());
  }

  @Override
  protected void doStart() throws Exception {
    super.doStart();
    pauseWatch = threads.newSingleThreadScheduledExecutor(this, "pause");
    try {
      pauseWatch.submit(this::followPause).get(3, TimeUnit.SECONDS);
    } catch (ExecutionException e) {
      throw e.getCause() instanceof Exception mistake ? mistake : e;
    } catch (TimeoutException e) {
      LOG.debug("Kafka is slow, which must not hold up the start", e);
    }
    var unused =
        pauseWatch.scheduleWithFixedDelay(
            this::followPauseOrReport, PAUSE_POLL_MILLIS, PAUSE_POLL_MILLIS, TimeUnit.MILLISECONDS);
  }

  @Override
  protected void doStop() throws Exception {
    setRunning(false);
    if (pauseWatch != null) {
      threads.shutdownNow(pauseWatch);
    }
    super.doStop();
  }

  private void followPauseOrReport() {
    try {
      followPause();
    } catch (RuntimeException e) {
      stage.failed(e);
    }
  }

  private void followPause() {
    try {
      boolean paused = new SourcePause(stage.buffer().controlTopic()).ofSource() != null;
      setRunning(!paused);
      stage.setPaused(paused);
    } catch (KafkaException e) {
      // A capture that runs names the outage itself.
      if (running == null && !isStoppingOrStopped()) {
        stage.failed(e);
      }
    }
  }

  private void setRunning(boolean wanted) {
    synchronized (loopLock) {
      Running now = running;
      if (wanted && now == null && !isStoppingOrStopped()) {
        CaptureContext context = stage.context(TransformHooks.of(getEndpoint().getCamelContext()));
        CaptureLoop loop = new CaptureLoop(stage, debezium, this::deliver);
        ExecutorService thread = threads.newSingleThreadExecutor(this, stage.toString());
        thread.execute(() -> loop.run(context));
        running = new Running(loop, thread);
      } else if (!wanted && now != null) {
        running = null;
        try {
          now.loop().stop();
        } catch (InterruptedException e) {
          Thread.currentThread().interrupt();
        } finally {
          threads.shutdownNow(now.thread());
        }
      }
    }
  }

  private void deliver(CaptureSteps steps, CaptureBatch.Sequenced batch) {
    int captured = batch.records();
    Exchange exchange = createExchange(false);
    try {
      steps.send(batch, exchange, getProcessor());
    } finally {
      releaseExchange(exchange, false);
    }
    stage.committed(captured);
  }

  /** Down from a failure of capture until it works again. */
  private final class CaptureHealthCheck extends AbstractHealthCheck {
    CaptureHealthCheck() {
      super("firn", stage.toString());
    }

    @Override
    public boolean isLiveness() {
      return false;
    }

    @Override
    protected void doCall(HealthCheckResultBuilder result, Map<String, Object> options) {
      String problem = stage.problem();
      result.state(problem == null ? State.UP : State.DOWN).message(problem);
    }
  }
}
