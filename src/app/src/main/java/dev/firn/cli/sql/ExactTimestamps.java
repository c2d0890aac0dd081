package dev.firn.cli.sql;

import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.Calendar;
import java.util.TimeZone;
import net.snowflake.client.internal.api.implementation.resultset.SnowflakeBaseResultSet;
import net.snowflake.client.internal.core.SFJsonResultSet;
import org.jspecify.annotations.Nullable;

/**
 * A time or timestamp as Snowflake sent it: seconds since 1970. Every public getter of the driver
 * cuts a TIME to milliseconds and takes a timestamp through the Julian calendar, which has no
 * 1582-10-10. Only {@code firn sql} needs this; elsewhere Firn has the server print its times.
 */
final class ExactTimestamps {

  private ExactTimestamps() {}

  /** For a zoned timestamp, in UTC. */
  static LocalDateTime read(ResultSet rows, int column) throws SQLException {
    String sent = sent(rows, column);
    if (sent == null) {
      Calendar utc = Calendar.getInstance(TimeZone.getTimeZone(ZoneOffset.UTC));
      return LocalDateTime.ofInstant(rows.getTimestamp(column, utc).toInstant(), ZoneOffset.UTC);
    }
    BigDecimal seconds =
        new BigDecimal(sent.split(" ", 2)[0]).setScale(9, RoundingMode.UNNECESSARY);
    BigDecimal whole = seconds.setScale(0, RoundingMode.FLOOR);
    return LocalDateTime.ofEpochSecond(
        whole.longValueExact(),
        seconds.subtract(whole).unscaledValue().intValueExact(),
        ZoneOffset.UTC);
  }

  /** Null if the user has switched the session's results from JSON to Arrow. */
  private static @Nullable String sent(ResultSet rows, int column) {
    try {
      Field inner = SnowflakeBaseResultSet.class.getDeclaredField("sfBaseResultSet");
      Method cell = SFJsonResultSet.class.getDeclaredMethod("getObjectInternal", int.class);
      inner.setAccessible(true);
      cell.setAccessible(true);
      return inner.get(rows) instanceof SFJsonResultSet json
          ? cell.invoke(json, column).toString()
          : null;
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("This is not the Snowflake driver that Firn was built with", e);
    }
  }
}
