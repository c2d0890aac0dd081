package dev.firn.standin.translate;

import dev.firn.standin.sql.SqlError;
import dev.firn.standin.sql.SqlType;
import dev.firn.standin.translate.function.JavaFunction;
import java.math.BigDecimal;
import java.time.ZoneId;
import org.jspecify.annotations.Nullable;

/**
 * Reads text as a number, boolean, date or time. DuckDB is fast but takes far more than Snowflake
 * does, so it gets only the usual spellings; the rest goes to Java.
 */
final class TextCasts {
  private static final String DATE = "\\d{4}-\\d\\d-\\d\\d";
  private static final String TIME = "([01]\\d|2[0-3]):[0-5]\\d:[0-5]\\d(\\.\\d{1,6})?";

  /** DuckDB reads a wider decimal fifty times more slowly. */
  private static final int FAST_DIGITS = 18;

  private TextCasts() {}

  static TypedSql parse(TypedSql text, SqlType to, ZoneId zone, boolean lenient) {
    String constant = text.constant();
    if (constant != null) {
      try {
        return new TypedSql(
            exact(DuckDbSql.literal(JavaFunction.convert(constant, to, zone)), to), to);
      } catch (SqlError e) {
        return TypedSql.cast(lenient ? "NULL" : DuckDbSql.fail(e), to);
      }
    }
    return new TypedSql(
        DuckDbSql.once(text.sql(), value -> eitherWay(value, to, zone, lenient)), to);
  }

  /** A number in the type that DuckDB prints fastest. */
  static String narrowed(TypedSql number) {
    int scale = number.type().scale();
    return scale > 0 && number.type().size() < FAST_DIGITS
        ? DuckDbSql.cast(number.sql(), "DECIMAL(" + FAST_DIGITS + "," + scale + ")")
        : number.sql();
  }

  /** A number from the text of its digits without the point. */
  static String unscaled(String digits, int scale) {
    String integer = DuckDbSql.cast(digits, "HUGEINT");
    if (scale == 0) {
      return integer;
    }
    String unit = DuckDbSql.literal(BigDecimal.ONE.movePointLeft(scale).toPlainString());
    return "(%s * %s)"
        .formatted(
            DuckDbSql.cast(integer, DuckDbSql.decimal(0)),
            DuckDbSql.cast(unit, DuckDbSql.decimal(scale)));
  }

  private static String eitherWay(String text, SqlType to, ZoneId zone, boolean lenient) {
    String strict =
        exact(JavaFunction.CONVERT.call(text, to.kind(), to.size(), to.scale(), zone, lenient), to);
    String usual = usualSpelling(to);
    if (usual == null) {
      return strict;
    }
    boolean decimal = to.is(SqlType.Kind.NUMBER) && to.scale() > 0;
    String via = decimal ? "DECIMAL(" + FAST_DIGITS + "," + to.scale() + ")" : DuckDbSql.type(to);
    String fast = DuckDbSql.cast("TRY_CAST(" + text + " AS " + via + ")", to);
    String matches = DuckDbSql.call("regexp_full_match", text, DuckDbSql.literal(usual));
    return DuckDbSql.call("coalesce", DuckDbSql.when(matches, fast, "NULL"), strict);
  }

  private static @Nullable String usualSpelling(SqlType to) {
    return switch (to.kind()) {
      case NUMBER -> {
        if (to.scale() == 0) {
          yield "-?\\d{1," + to.size() + "}";
        }
        int whole = Math.min(to.size(), FAST_DIGITS) - to.scale();
        yield whole < 1 ? null : "-?\\d{1," + whole + "}(\\.\\d{1," + to.scale() + "})?";
      }
      case FLOAT -> "-?\\d+(\\.\\d+)?([eE][-+]?\\d\\d?)?";
      case BOOLEAN -> "true|false";
      case DATE -> DATE;
      case TIME -> to.scale() < 6 ? null : TIME;
      default -> to.scale() < 6 ? null : DATE + "[T ]" + TIME + (to.instant() ? "Z" : "");
    };
  }

  /** Reads what {@link JavaFunction#CONVERT} returns. */
  private static String exact(String converted, SqlType to) {
    if (to.timestamp()) {
      return DuckDbSql.call("make_timestamp", DuckDbSql.cast(converted, "BIGINT"));
    }
    return switch (to.kind()) {
      case NUMBER -> unscaled(converted, to.scale());
      case DATE -> "(DATE '1970-01-01' + " + DuckDbSql.cast(converted, "INTEGER") + ")";
      default -> DuckDbSql.cast(converted, to);
    };
  }
}
