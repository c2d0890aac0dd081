package dev.firn.wiring;

import static java.util.Objects.requireNonNull;

import dev.firn.config.Settings;
import dev.firn.config.SnowflakeSettings;
import dev.firn.config.properties.SettingsException;
import dev.firn.doctor.SnowflakeCheckup;
import dev.firn.snowflake.InvalidOptionException;
import dev.firn.snowflake.SnowflakeAccount;
import dev.firn.snowflake.SnowflakeComponent;
import dev.firn.snowflake.SnowflakeFault;
import dev.firn.snowflake.sql.SnowflakeSession;
import dev.firn.status.cost.AutoSuspend;
import dev.firn.status.cost.CreditMeter;
import dev.firn.status.cost.WarehouseMeter;
import dev.firn.status.cost.WarehouseRate;
import dev.firn.status.cost.WarehouseSuspender;
import dev.firn.warehouse.SnowflakeErrorText;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs in to Snowflake, and words its refusals in terms of the settings. */
public final class SnowflakeLogin {

  private static final Logger LOG = LoggerFactory.getLogger(SnowflakeLogin.class);

  private final String pipelineName;
  private final SnowflakeAccount account;

  private final WarehouseMeter meter;
  private final CreditMeter credits;

  SnowflakeLogin(Settings settings, WarehouseMeter meter, CreditMeter credits) {
    this.credits = credits;
    this.meter = meter;
    SnowflakeSettings given = settings.snowflake();
    this.pipelineName = settings.name();
    try {
      this.account =
          SnowflakeAccount.of(given.login(), given.database())
              .watchedBy(meter::watch)
              .countingStreamedBytes(credits::streamed);
    } catch (InvalidOptionException e) {
      throw SnowflakeSettings.refusal(settings.values(), e);
    }
  }

  public SnowflakeAccount account() {
    return account;
  }

  /** A new {@code snowflake:} component, whose endpoints start from the settings. */
  SnowflakeComponent component() {
    SnowflakeComponent component = new SnowflakeComponent();
    component.setAccount(account);
    component.getConfiguration().setQueryTag(pipelineName + ":load");
    return component;
  }

  /** Opens a session whose statements are tagged with the purpose. */
  public Connection connect(String purpose) throws SQLException {
    try {
      return account.connect(pipelineName + ":" + purpose);
    } catch (SQLException e) {
      if (SnowflakeFault.classify(e) == SnowflakeFault.Kind.REFUSED) {
        throw new SettingsException(explain(e));
      }
      throw new SQLException(explain(e), e.getSQLState(), e.getErrorCode(), e);
    }
  }

  /** The same, logging in with its first statement. */
  public SnowflakeSession session(String purpose) {
    return new SnowflakeSession(() -> connect(purpose));
  }

  WarehouseSuspender suspender(List<Supplier<Instant>> nextRounds) {
    return new WarehouseSuspender(
        meter,
        () -> account.connect(pipelineName + ":suspend"),
        requireNonNull(account.warehouse()),
        nextRounds,
        InstantSource.system());
  }

  /** Why a login failed, with the fix. */
  public String explain(SQLException e) {
    return SnowflakeErrorText.ofLogin(e, account);
  }

  /** Refuses wrong settings without waking a warehouse. An outage is only named. */
  void check() {
    try (SnowflakeSession session = session("check")) {
      // Snowflake lets a login pass whose database or warehouse it cannot use.
      String warehouse =
          session.queryOne(
              "SELECT CURRENT_DATABASE(), CURRENT_WAREHOUSE()",
              row -> {
                require(row.getString(1), "database", account.database());
                return require(row.getString(2), "warehouse", account.warehouse());
              });
      AutoSuspend.read(session, warehouse).ifPresent(meter::setAutoSuspend);
      credits.setRate(WarehouseRate.read(session, warehouse));
    } catch (SQLException e) {
      LOG.warn("{} Firn keeps trying.", e.getMessage());
    }
  }

  private static String require(@Nullable String inUse, String what, @Nullable String name) {
    if (inUse == null) {
      throw new SettingsException(SnowflakeCheckup.unusable(what, name));
    }
    return inUse;
  }
}
