package dev.firn.apply;

import dev.firn.apply.live.CheckpointStream;
import dev.firn.apply.live.LiveViewWatch;
import dev.firn.apply.live.LiveViewWriter;
import dev.firn.apply.state.ApplySessionPool;
import dev.firn.snowflake.Append;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.concurrent.CompletionException;
import org.apache.camel.CamelContext;
import org.apache.camel.Exchange;
import org.apache.commons.lang3.ObjectUtils;
import org.jspecify.annotations.Nullable;

/** The steps that the two routes of {@code routes/apply-live.yaml} call, each from one thread. */
public final class LiveSteps {
  static final String ROW = "FirnCheckpointRow";
  private static final Duration BETWEEN_CHECKS = Duration.ofSeconds(30);

  private final CheckpointStream checkpoints;
  private final LiveViewWriter views;
  private final ApplySessionPool sessions;
  private final LiveViewWatch watch;
  private final InstantSource clock;
  private final ApplyRetryState streaming;
  private final ApplyRetryState tending;

  private Instant nextCheck = Instant.EPOCH;
  private boolean wasRefused;
  private volatile @Nullable String routeToRestart;

  LiveSteps(String source, CheckpointStream checkpoints, LiveViewWatch watch, InstantSource clock) {
    this.checkpoints = checkpoints;
    this.watch = watch;
    this.views = watch.writer();
    this.sessions = watch.sessions();
    this.clock = clock;
    this.streaming = new ApplyRetryState("the checkpoints of " + source, Duration.ZERO, clock);
    this.tending = new ApplyRetryState("the live views of " + source, Duration.ZERO, clock);
  }

  /** Whether a newer checkpoint has wholly landed, or a heartbeat is due. */
  public boolean hasNews(Exchange exchange) throws SQLException {
    if (routeToRestart != null || !streaming.mayRetry()) {
      return false;
    }
    Append row = checkpoints.next(clock.instant());
    if (!wasRefused || checkpoints.works()) {
      streaming.clear();
    }
    exchange.setProperty(ROW, row);
    return row != null;
  }

  public void startOver(Exception failure, Exchange exchange) {
    wasRefused = failure instanceof CompletionException;
    streaming.recordFailure(wasRefused && failure.getCause() instanceof Exception e ? e : failure);
    checkpoints.startOver();
    if (wasRefused || exchange.getProperty(ROW) != null) {
      routeToRestart = exchange.getFromRouteId();
    }
  }

  /** A channel that has failed takes no more rows until its route restarts. */
  public void restartFailedStream(CamelContext camel) throws Exception {
    String route = routeToRestart;
    if (route != null && camel.isStarted()) {
      camel.getRouteController().stopRoute(route);
      camel.getRouteController().startRoute(route);
      routeToRestart = null;
    }
  }

  public void checkViews() throws SQLException {
    Instant now = clock.instant();
    if (tending.mayRetry() && !now.isBefore(nextCheck)) {
      watch.lookForPolicies();
      watch.lookForDroppedViews();
      nextCheck = now.plus(BETWEEN_CHECKS);
    }
  }

  public void refitViews() throws SQLException {
    if (tending.mayRetry()) {
      views.refit(sessions.primary());
      tending.clear();
    }
  }

  public void retryLater(Exception failure) {
    tending.recordFailure(failure);
    sessions.disconnect();
  }

  @Nullable String problem() {
    return ObjectUtils.firstNonNull(views.problem(), streaming.problem(), tending.problem());
  }
}
