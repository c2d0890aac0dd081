package dev.firn.sandbox.translate;

import dev.firn.sandbox.sql.SqlError;
import dev.firn.sandbox.sql.Type;
import dev.firn.sandbox.sql.Type.Kind;
import dev.firn.sandbox.value.Temporals;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Locale;

/** Functions of dates and times. */
final class TimeFunctions {
  private static final List<String> DATE_UNITS = List.of("year", "quarter", "month", "week", "day");

  private TimeFunctions() {}

  static void addTo(Functions f) {
    f.scalar(
        "CURRENT_TIMESTAMP LOCALTIMESTAMP GETDATE",
        0,
        1,
        call -> now(call, new Type(Kind.TIMESTAMP_LTZ, 0, call.constantInteger(0, 9))));
    f.scalar("CURRENT_DATE", 0, 0, call -> now(call, Type.DATE));
    f.scalar("CURRENT_TIME LOCALTIME", 0, 0, call -> now(call, Type.TIME));
    f.scalar(
        "SYSDATE", 0, 0, call -> new Term(now(call, Type.TIMESTAMP_LTZ).sql(), Type.TIMESTAMP_NTZ));
    f.scalar(
        "DATEADD TIMEADD TIMESTAMPADD",
        3,
        3,
        call -> add(call.casts(), call.constant(0), call.as(1, Type.INTEGER).sql(), call.get(2)));
    f.scalar("DATEDIFF TIMEDIFF TIMESTAMPDIFF", 3, 3, TimeFunctions::difference);
    f.scalar("DATE_TRUNC", 2, 2, TimeFunctions::truncated);
    f.scalar("DATE_PART EXTRACT", 2, 2, call -> part(call, call.constant(0), call.get(1)));
    f.scalar(
        "YEAR QUARTER MONTH WEEK DAY DAYOFMONTH DAYOFWEEK DAYOFYEAR HOUR MINUTE SECOND",
        1,
        1,
        call -> part(call, call.function(), call.get(0)));
    f.template("LAST_DAY", Type.DATE, "last_day(%s)", Type.DATE);
    f.template("DAYNAME", Type.TEXT, "strftime(%s, '%%a')", Type.DATE);
    f.template("MONTHNAME", Type.TEXT, "strftime(%s, '%%b')", Type.DATE);
    f.template(
        "DATE_FROM_PARTS",
        Type.DATE,
        "CAST(make_date(%s, 1, 1) + to_months(%s - 1) + to_days(%s - 1) AS DATE)",
        Functions.INDEX,
        Functions.INDEX,
        Functions.INDEX);
    f.template(
        "CONVERT_TIMEZONE",
        Type.TIMESTAMP_NTZ,
        "timezone(%2$s, timezone(%1$s, %3$s))",
        Type.TEXT,
        Type.TEXT,
        Type.TIMESTAMP_NTZ);
    f.scalar("CONVERT_TIMEZONE", 2, 2, TimeFunctions::toUtc);
    for (Type type : List.of(Type.TIMESTAMP_NTZ, Type.TIMESTAMP_LTZ, Type.TIMESTAMP_TZ)) {
      String names = "TO_" + type.kind() + (type.instant() ? "" : " TO_TIMESTAMP");
      f.scalar(names, 2, 2, call -> fromEpoch(call, type));
    }
  }

  static Term add(Casts casts, String unitName, String amount, Term operand) {
    String unit = unit(unitName);
    Term time = temporal(casts, operand);
    boolean staysDate = DATE_UNITS.contains(unit);
    Type type = time.is(Kind.DATE) && !staysDate ? Type.TIMESTAMP_NTZ : time.type();
    String interval =
        "to_" + unit + "s(" + Duck.cast(amount, staysDate ? "INTEGER" : "BIGINT") + ")";
    return new Term(Duck.cast(time.sql() + " + " + interval, type), type);
  }

  private static Term now(Arguments call, Type type) {
    long micros =
        Temporals.epochMicros(LocalDateTime.ofInstant(call.translation().now(), ZoneOffset.UTC));
    return call.casts()
        .explicit(new Term("make_timestamp(" + micros + ")", Type.TIMESTAMP_LTZ), type);
  }

  private static Term difference(Arguments call) {
    String unit = unit(call.constant(0));
    List<Term> times =
        List.of(temporal(call.casts(), call.get(1)), temporal(call.casts(), call.get(2)));
    Type type = Coercion.common(times);
    List<String> ends =
        times.stream()
            .map(time -> call.casts().explicit(time, type))
            .map(time -> DATE_UNITS.contains(unit) ? onTheClock(call, time) : time)
            .map(time -> time.is(Kind.TIME) ? time.sql() : truncate(unit, time))
            .toList();
    return new Term(
        Duck.call("date_diff", Duck.literal(unit), ends.get(0), ends.get(1)), Type.COUNT);
  }

  private static Term truncated(Arguments call) {
    Term time = temporal(call.casts(), call.get(1));
    Term local = onTheClock(call, time);
    Term cut =
        new Term(Duck.cast(truncate(unit(call.constant(0)), local), local.type()), local.type());
    return call.casts().explicit(cut, time.type());
  }

  private static String truncate(String unit, Term time) {
    return Duck.call("date_trunc", Duck.literal(unit), time.sql());
  }

  private static Term part(Arguments call, String name, Term operand) {
    Term time = temporal(call.casts(), operand);
    String local = onTheClock(call, time).sql();
    String micros = Duck.call("epoch_us", time.sql());
    String sql =
        switch (name.toUpperCase(Locale.ROOT)) {
          case "EPOCH", "EPOCH_SECOND" -> "(epoch_us(" + truncate("second", time) + ") // 1000000)";
          case "EPOCH_MILLISECOND" -> "(epoch_us(" + truncate("millisecond", time) + ") // 1000)";
          case "EPOCH_MICROSECOND" -> micros;
          case "EPOCH_NANOSECOND" -> "(" + Duck.cast(micros, Type.INTEGER) + " * 1000)";
          case "NANOSECOND" -> "(microsecond(" + local + ") % 1000000 * 1000)";
          case "DAYOFWEEK", "DOW" -> Duck.call("dayofweek", local);
          case "DAYOFYEAR", "DOY" -> Duck.call("dayofyear", local);
          default -> {
            if (unit(name).matches("m.+second")) {
              throw SqlError.invalid("invalid value [" + name + "] for parameter 'DATE_PART'");
            }
            yield Duck.call(unit(name), local);
          }
        };
    return new Term(sql, Type.INTEGER);
  }

  /** A TIMESTAMP_TZ is always shown in UTC here, so no other target could be honoured. */
  private static Term toUtc(Arguments call) {
    if (!call.constant(0).equals("UTC")) {
      throw SqlError.unsupported("CONVERT_TIMEZONE of a TIMESTAMP_TZ to a zone other than UTC");
    }
    return call.as(1, Type.TIMESTAMP_TZ);
  }

  private static Term fromEpoch(Arguments call, Type type) {
    if (!call.get(0).is(Kind.NUMBER)) {
      throw SqlError.unsupported(call.function() + " with a format");
    }
    int toMicros = 6 - call.constantInteger(1, 0);
    String factor = (toMicros < 0 ? " // 1" : " * 1") + "0".repeat(Math.abs(toMicros));
    String micros = Duck.cast(call.get(0).sql(), Type.INTEGER) + factor;
    return new Term(Duck.call("make_timestamp", Duck.cast(micros, "BIGINT")), type);
  }

  private static Term temporal(Casts casts, Term term) {
    return term.type().temporal() ? term : casts.implicit(term, Type.TIMESTAMP_NTZ);
  }

  private static Term onTheClock(Arguments call, Term time) {
    return time.is(Kind.TIMESTAMP_LTZ) ? call.casts().explicit(time, Type.TIMESTAMP_NTZ) : time;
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
