package dev.firn.status.cost;

import dev.firn.snowflake.sql.SnowflakeSession;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The steps that {@code routes/suspend.yaml} calls, all from one thread. */
public final class WarehouseSuspender {
  private static final Logger LOG = LoggerFactory.getLogger(WarehouseSuspender.class);

  /**
   * Nearly the minute that a wake is billed for anyway. Suspending sooner would save nothing, and a
   * statement in the rest of that minute would be billed another.
   */
  private static final Duration PAID = Duration.ofSeconds(55);

  private final WarehouseMeter meter;
  private final SnowflakeSession.Connector connector;
  private final String warehouse;
  private final List<Supplier<Instant>> nextRounds;
  private final InstantSource clock;
  private @Nullable BilledInterval tried;
  private @Nullable String lastWarning;

  /**
   * @param nextRounds when each of this process's sources has a round due
   */
  public WarehouseSuspender(
      WarehouseMeter meter,
      SnowflakeSession.Connector connector,
      String warehouse,
      List<Supplier<Instant>> nextRounds,
      InstantSource clock) {
    this.meter = meter;
    this.connector = connector;
    this.warehouse = warehouse;
    this.nextRounds = nextRounds;
    this.clock = clock;
  }

  /** Whether no round is running, or due within a minute of this process's last statement. */
  public boolean isUnneeded() {
    BilledInterval wake = meter.idleWake();
    return wake != null
        && !wake.equals(tried)
        && !clock.instant().isBefore(wake.from().plus(PAID))
        && nextRounds.stream().map(Supplier::get).allMatch(wake.to()::isBefore);
  }

  /** Tries once for each wake. AUTO_SUSPEND ends those that this does not. */
  public void suspend() {
    BilledInterval wake = meter.idleWake();
    try (SnowflakeSession session = new SnowflakeSession(connector)) {
      DedicatedWarehouse own = new DedicatedWarehouse(session, warehouse);
      Set<String> others = own.otherUsers();
      if (!others.isEmpty()) {
        warnOnce(own.sharedWith(others));
      } else if (wake == null || !isUnneeded()) {
        // A round has begun during the login.
        return;
      } else if (own.suspendIfIdle()) {
        meter.suspended(wake);
      }
    } catch (SQLException e) {
      warnOnce(DedicatedWarehouse.failure(e));
    }
    tried = wake;
  }

  private void warnOnce(String warning) {
    if (!warning.equals(lastWarning)) {
      LOG.warn("{}", warning);
    }
    lastWarning = warning;
  }
}
