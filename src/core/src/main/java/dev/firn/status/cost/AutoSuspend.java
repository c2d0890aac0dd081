package dev.firn.status.cost;

import dev.firn.buffer.control.ControlEntry;
import dev.firn.snowflake.sql.SnowflakeSession;
import dev.firn.snowflake.sql.Sql;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/**
 * How long the warehouse stays up after a statement. Stored.
 *
 * @param seconds 0 if it never suspends
 */
public record AutoSuspend(int seconds) {
  /** The shortest that is advised, and also the least that Snowflake bills for a resume. */
  static final AutoSuspend USUAL = new AutoSuspend(60);

  static final String KEY = "warehouse";

  static ControlEntry<AutoSuspend> entry(Optional<String> destination) {
    return new ControlEntry<>(
        "auto-suspend" + destination.map(name -> "@" + name).orElse(""), AutoSuspend.class);
  }

  /** Wakes no warehouse. Empty if the role does not see it. */
  public static Optional<AutoSuspend> read(SnowflakeSession session, String warehouse)
      throws SQLException {
    Map<String, AutoSuspend> alike = new HashMap<>();
    session.forEachRow(
        "SHOW WAREHOUSES LIKE " + Sql.text(warehouse),
        row -> alike.put(row.getString("name"), of(row)));
    return Optional.ofNullable(alike.get(warehouse));
  }

  /** From a row of SHOW WAREHOUSES. */
  public static AutoSuspend of(ResultSet row) throws SQLException {
    String idle = Objects.requireNonNullElse(row.getString("auto_suspend"), "0");
    return new AutoSuspend(idle.matches("\\d{1,9}") ? Integer.parseInt(idle) : 0);
  }

  /** An interval is stored with the usual wait, since not every process knows the true one. */
  BilledInterval applyTo(BilledInterval stored, Instant now) {
    Instant byItself = seconds == 0 ? now : stored.to().plusSeconds(seconds - USUAL.seconds);
    Instant end = stored.suspended() ? stored.to() : byItself;
    return new BilledInterval(
        stored.from(), Collections.max(List.of(end, stored.from().plusSeconds(USUAL.seconds))));
  }
}
