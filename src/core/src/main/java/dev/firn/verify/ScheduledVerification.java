package dev.firn.verify;

import dev.firn.config.ClockAlignedInterval;
import dev.firn.transform.TransformHooks;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.function.Supplier;
import org.apache.camel.CamelContext;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The step of {@code routes/verify.yaml}. */
public final class ScheduledVerification {

  private static final Logger LOG = LoggerFactory.getLogger(ScheduledVerification.class);

  private static final int CLOSING_MILLIS = 2000;

  private final Supplier<Verifier> verifiers;

  private final ClockAlignedInterval cadence;
  private Instant last = Instant.now();

  public ScheduledVerification(Supplier<Verifier> verifiers, Duration interval) {
    this.verifiers = verifiers;
    this.cadence = new ClockAlignedInterval(interval);
  }

  /** By the clock, like apply, so that both share one wake of the warehouse. */
  public boolean isDue() {
    return cadence.isDue(last, Instant.now());
  }

  /** A stop does not wait for the result, which can take hours, or hang with a server. */
  public void verify(CamelContext camel) throws InterruptedException {
    Thread thread = new Thread(() -> compare(camel), "scheduled verify");
    thread.setDaemon(true);
    thread.start();
    try {
      while (thread.isAlive() && !camel.isStopping()) {
        thread.join(200);
      }
    } finally {
      thread.interrupt();
      last = Instant.now();
    }
    thread.join(CLOSING_MILLIS);
  }

  /** Logs no key or value. The next run comes whatever happens to this one. */
  private void compare(CamelContext camel) {
    try (Verifier verifier = verifiers.get()) {
      verifier.useRoutes(TransformHooks.of(camel));
      for (TableFinding finding :
          verifier.verify(table -> true, VerifyLevel.CELLS, false, ApplyWaiter.Result.NONE)) {
        if (finding.result() == TableFinding.Result.DIFFERENT) {
          LOG.warn(
              "{} differs from its source. Run: firn verify --repair '{}'",
              finding.id(),
              finding.id());
        }
      }
    } catch (InterruptedException e) {
      LOG.debug("The scheduled verify was stopped", e);
    } catch (SQLException | IOException | RuntimeException e) {
      LOG.warn("The scheduled verify could not finish: {}", e.getMessage());
      LOG.debug("The cause", e);
    }
  }
}
