package dev.firn.standin.translate.function;

import dev.firn.standin.sql.SqlError;
import dev.firn.standin.sql.SqlType;
import dev.firn.standin.sql.SqlType.Kind;
import dev.firn.standin.translate.CastTranslator;
import dev.firn.standin.translate.Coercion;
import dev.firn.standin.translate.DuckDbSql;
import dev.firn.standin.translate.TypedSql;
import dev.firn.standin.value.TemporalParser;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Locale;

/** Functions of dates and times. */
public final class TimeFunctions {
  private static final List<String> DATE_UNITS = List.of("year", "quarter", "month", "week", "day");

  private TimeFunctions() {}

  static void addTo(FunctionRegistry f) {
    f.scalar(
        "CURRENT_TIMESTAMP LOCALTIMESTAMP GETDATE",
        0,
        1,
        call -> now(call, new SqlType(Kind.TIMESTAMP_LTZ, 0, call.constantInteger(0, 9))));
    f.scalar("CURRENT_DATE", 0, 0, call -> now(call, SqlType.DATE));
    f.scalar("CURRENT_TIME LOCALTIME", 0, 0, call -> now(call, SqlType.TIME));
    f.scalar(
        "SYSDATE",
        0,
        0,
        call -> new TypedSql(now(call, SqlType.TIMESTAMP_LTZ).sql(), SqlType.TIMESTAMP_NTZ));
    f.scalar(
        "DATEADD TIMEADD TIMESTAMPADD",
        3,
        3,
        call ->
            add(call.casts(), call.constant(0), call.as(1, SqlType.INTEGER).sql(), call.get(2)));
    f.scalar("DATEDIFF TIMEDIFF TIMESTAMPDIFF", 3, 3, TimeFunctions::difference);
    f.scalar("DATE_TRUNC", 2, 2, TimeFunctions::truncated);
    f.scalar("DATE_PART EXTRACT", 2, 2, call -> part(call, call.constant(0), call.get(1)));
    f.scalar(
        "YEAR QUARTER MONTH WEEK DAY DAYOFMONTH DAYOFWEEK DAYOFYEAR HOUR MINUTE SECOND",
        1,
        1,
        call -> part(call, call.function(), call.get(0)));
    f.template("LAST_DAY", SqlType.DATE, "last_day(%s)", SqlType.DATE);
    f.template("DAYNAME", SqlType.TEXT, "strftime(%s, '%%a')", SqlType.DATE);
    f.template("MONTHNAME", SqlType.TEXT, "strftime(%s, '%%b')", SqlType.DATE);
    f.template(
        "DATE_FROM_PARTS",
        SqlType.DATE,
        "CAST(make_date(%s, 1, 1) + to_months(%s - 1) + to_days(%s - 1) AS DATE)",
        FunctionRegistry.INDEX,
        FunctionRegistry.INDEX,
        FunctionRegistry.INDEX);
    f.template(
        "CONVERT_TIMEZONE",
        SqlType.TIMESTAMP_NTZ,
        "timezone(%2$s, timezone(%1$s, %3$s))",
        SqlType.TEXT,
        SqlType.TEXT,
        SqlType.TIMESTAMP_NTZ);
    f.scalar("CONVERT_TIMEZONE", 2, 2, TimeFunctions::toUtc);
    for (SqlType type :
        List.of(SqlType.TIMESTAMP_NTZ, SqlType.TIMESTAMP_LTZ, SqlType.TIMESTAMP_TZ)) {
      String names = "TO_" + type.kind() + (type.instant() ? "" : " TO_TIMESTAMP");
      f.scalar(names, 2, 2, call -> fromEpoch(call, type));
    }
  }

  public static TypedSql add(
      CastTranslator casts, String unitName, String amount, TypedSql operand) {
    String unit = unit(unitName);
    TypedSql time = temporal(casts, operand);
    boolean staysDate = DATE_UNITS.contains(unit);
    SqlType type = time.is(Kind.DATE) && !staysDate ? SqlType.TIMESTAMP_NTZ : time.type();
    String interval =
        "to_" + unit + "s(" + DuckDbSql.cast(amount, staysDate ? "INTEGER" : "BIGINT") + ")";
    return TypedSql.cast(time.sql() + " + " + interval, type);
  }

  private static TypedSql now(FunctionCall call, SqlType type) {
    long micros =
        TemporalParser.epochMicros(
            LocalDateTime.ofInstant(call.translation().now(), ZoneOffset.UTC));
    return call.casts()
        .explicit(new TypedSql("make_timestamp(" + micros + ")", SqlType.TIMESTAMP_LTZ), type);
  }

  private static TypedSql difference(FunctionCall call) {
    String unit = unit(call.constant(0));
    List<TypedSql> times =
        List.of(temporal(call.casts(), call.get(1)), temporal(call.casts(), call.get(2)));
    SqlType type = Coercion.common(times);
    List<String> ends =
        times.stream()
            .map(time -> call.casts().explicit(time, type))
            .map(time -> DATE_UNITS.contains(unit) ? onTheClock(call, time) : time)
            .map(time -> time.is(Kind.TIME) ? time.sql() : truncate(unit, time))
            .toList();
    return new TypedSql(
        DuckDbSql.call("date_diff", DuckDbSql.literal(unit), ends.get(0), ends.get(1)),
        SqlType.COUNT);
  }

  private static TypedSql truncated(FunctionCall call) {
    TypedSql time = temporal(call.casts(), call.get(1));
    TypedSql local = onTheClock(call, time);
    TypedSql cut = TypedSql.cast(truncate(unit(call.constant(0)), local), local.type());
    return call.casts().explicit(cut, time.type());
  }

  private static String truncate(String unit, TypedSql time) {
    return DuckDbSql.call("date_trunc", DuckDbSql.literal(unit), time.sql());
  }

  private static TypedSql part(FunctionCall call, String name, TypedSql operand) {
    TypedSql time = temporal(call.casts(), operand);
    String local = onTheClock(call, time).sql();
    String micros = DuckDbSql.call("epoch_us", time.sql());
    String sql =
        switch (name.toUpperCase(Locale.ROOT)) {
          case "EPOCH", "EPOCH_SECOND" -> "(epoch_us(" + truncate("second", time) + ") // 1000000)";
          case "EPOCH_MILLISECOND" -> "(epoch_us(" + truncate("millisecond", time) + ") // 1000)";
          case "EPOCH_MICROSECOND" -> micros;
          case "EPOCH_NANOSECOND" -> "(" + DuckDbSql.cast(micros, SqlType.INTEGER) + " * 1000)";
          case "NANOSECOND" -> "(microsecond(" + local + ") % 1000000 * 1000)";
          case "DAYOFWEEK", "DOW" -> DuckDbSql.call("dayofweek", local);
          case "DAYOFYEAR", "DOY" -> DuckDbSql.call("dayofyear", local);
          default -> {
            if (unit(name).matches("m.+second")) {
              throw SqlError.invalid("invalid value [" + name + "] for parameter 'DATE_PART'");
            }
            yield DuckDbSql.call(unit(name), local);
          }
        };
    return new TypedSql(sql, SqlType.INTEGER);
  }

  /** A TIMESTAMP_TZ is always shown in UTC here, so no other target could be honoured. */
  private static TypedSql toUtc(FunctionCall call) {
    if (!call.constant(0).equals("UTC")) {
      throw SqlError.unsupported("CONVERT_TIMEZONE of a TIMESTAMP_TZ to a zone other than UTC");
    }
    return call.as(1, SqlType.TIMESTAMP_TZ);
  }

  private static TypedSql fromEpoch(FunctionCall call, SqlType type) {
    if (!call.get(0).is(Kind.NUMBER)) {
      throw SqlError.unsupported(call.function() + " with a format");
    }
    int toMicros = 6 - call.constantInteger(1, 0);
    String factor = (toMicros < 0 ? " // 1" : " * 1") + "0".repeat(Math.abs(toMicros));
    String micros = DuckDbSql.cast(call.get(0).sql(), SqlType.INTEGER) + factor;
    return new TypedSql(DuckDbSql.call("make_timestamp", DuckDbSql.cast(micros, "BIGINT")), type);
  }

  private static TypedSql temporal(CastTranslator casts, TypedSql term) {
    return term.type().temporal() ? term : casts.implicit(term, SqlType.TIMESTAMP_NTZ);
  }

  private static TypedSql onTheClock(FunctionCall call, TypedSql time) {
    return time.is(Kind.TIMESTAMP_LTZ) ? call.casts().explicit(time, SqlType.TIMESTAMP_NTZ) : time;
  }

  private static String unit(String name) {
    return switch (name.toUpperCase(Locale.ROOT)) {
      case "YEAR", "YEARS", "Y", "YY", "YYYY", "YR" -> "year";
      case "QUARTER", "QUARTERS", "Q", "QTR" -> "quarter";
      case "MONTH", "MONTHS", "MM", "MON" -> "month";
      case "WEEK", "WEEKS", "W", "WK" -> "week";
      case "DAY", "DAYS", "D", "DD", "DAYOFMONTH" -> "day";
      case "HOUR", "HOURS", "H", "HH", "HR" -> "hour";
      case "MINUTE", "MINUTES", "M", "MI", "MIN" -> "minute";
      case "SECOND", "SECONDS", "S", "SEC" -> "second";
      case "MILLISECOND", "MILLISECONDS", "MS" -> "millisecond";
      case "MICROSECOND", "MICROSECONDS", "US" -> "microsecond";
      default -> throw SqlError.unsupported("date or time part " + name);
    };
  }
}
