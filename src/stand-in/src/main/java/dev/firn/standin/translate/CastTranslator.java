package dev.firn.standin.translate;

import dev.firn.standin.catalog.ParameterValues;
import dev.firn.standin.sql.SqlError;
import dev.firn.standin.sql.SqlType;
import dev.firn.standin.sql.SqlType.Kind;
import dev.firn.standin.translate.function.JavaFunction;
import dev.firn.standin.value.DateFormats;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import java.util.function.UnaryOperator;

/** Conversions between types, under the time zone and formats of one session. */
public final class CastTranslator {
  private static final String PADDED_BASE64 =
      "'([A-Za-z0-9+/]{4})*([A-Za-z0-9+/]{2}[A-Za-z0-9+/=]=)?'";

  private final ParameterValues parameters;
  private final ZoneId zone;

  CastTranslator(ParameterValues parameters) {
    this.parameters = parameters;
    this.zone = parameters.zone();
  }

  /** A conversion that the statement did not spell out. */
  public TypedSql implicit(TypedSql term, SqlType to) {
    if (!Coercion.allowed(term.type(), to)) {
      throw impossible(term, to);
    }
    return explicit(term, to);
  }

  public List<String> all(List<TypedSql> terms, SqlType to) {
    return terms.stream().map(term -> explicit(term, to).sql()).toList();
  }

  /** TRY_CAST. */
  public TypedSql lenient(TypedSql term, SqlType to) {
    if (!(term.is(Kind.TEXT) || term.is(Kind.NULL)) || to.semiStructured()) {
      throw SqlError.compilation(
          1065,
          "22023",
          "Function TRY_CAST cannot be used with arguments of types %s and %s"
              .formatted(term.type(), to));
    }
    TypedSql text = explicit(term, SqlType.TEXT);
    return switch (to.kind()) {
      case TEXT -> new TypedSql(limited(text, to, "NULL"), to);
      case BINARY -> new TypedSql(limited(binary(text, "HEX", true), to, "NULL"), to);
      default -> TextCasts.parse(text, to, zone, true);
    };
  }

  public TypedSql explicit(TypedSql term, SqlType to) {
    SqlType from = term.type();
    if (from.equals(to)) {
      return term;
    } else if (from.is(Kind.NULL)) {
      return TypedSql.cast("NULL", to);
    } else if (to.is(Kind.VECTOR) && (from.is(Kind.VARIANT) || from.is(Kind.ARRAY))) {
      return new TypedSql(JavaFunction.VECTOR.call(term.sql(), to.size()), to);
    } else if (from.is(Kind.VECTOR) && to.is(Kind.ARRAY)) {
      return new TypedSql(term.sql(), to);
    } else if (from.standsAlone() || to.standsAlone()) {
      throw impossible(term, to);
    } else if (to.semiStructured()) {
      return new TypedSql(container(term, to), to);
    } else if (to.is(Kind.TEXT)) {
      TypedSql text = text(term);
      String constant = text.type().size() <= to.size() ? text.constant() : null;
      return new TypedSql(limited(text, to, DuckDbSql.fail(SqlError.tooLong(to))), to, constant);
    } else if (from.is(Kind.VARIANT)) {
      return explicit(text(term), to);
    } else if (to.is(Kind.BINARY) && (from.is(Kind.TEXT) || from.is(Kind.BINARY))) {
      TypedSql bytes = from.is(Kind.TEXT) ? binary(term, "HEX", false) : term;
      return new TypedSql(limited(bytes, to, DuckDbSql.fail(SqlError.tooLong(to))), to);
    } else if (from.is(Kind.TEXT)) {
      return TextCasts.parse(term, to, zone, false);
    } else if (from.temporal() && to.temporal()) {
      return new TypedSql(temporal(term, to), to);
    } else if (from.is(Kind.NUMBER) && from.scale() == 0 && to.timestamp()) {
      return new TypedSql(
          "make_timestamp(" + DuckDbSql.cast(term.sql(), "BIGINT") + " * 1000000)", to);
    } else if (to.is(Kind.NUMBER) && (from.numeric() || from.is(Kind.BOOLEAN))) {
      return new TypedSql(number(term, to), to);
    } else if (from.numeric() && (to.is(Kind.FLOAT) || to.is(Kind.BOOLEAN))) {
      return TypedSql.cast(term.sql(), to);
    }
    throw impossible(term, to);
  }

  /** Only base64 that is not spelt in the usual way needs Java to judge it. */
  public TypedSql binary(TypedSql text, String format, boolean lenient) {
    UnaryOperator<String> strict =
        value ->
            DuckDbSql.call(
                "from_hex", JavaFunction.BINARY.call(value, DuckDbSql.literal(format), lenient));
    UnaryOperator<String> base64 =
        value ->
            DuckDbSql.when(
                DuckDbSql.call("regexp_full_match", value, PADDED_BASE64),
                DuckDbSql.call("from_base64", value),
                strict.apply(value));
    return new TypedSql(
        format.equals("BASE64") ? DuckDbSql.once(text.sql(), base64) : strict.apply(text.sql()),
        SqlType.BINARY);
  }

  /** A date, time or timestamp as text by a format model. */
  public TypedSql format(TypedSql term, TypedSql model) {
    ZoneId shownIn = term.is(Kind.TIMESTAMP_LTZ) ? zone : ZoneOffset.UTC;
    UnaryOperator<String> inJava =
        value ->
            JavaFunction.FORMAT.call(
                DuckDbSql.cast(DuckDbSql.call("epoch_us", value), SqlType.TEXT),
                shownIn,
                model.sql(),
                term.type().scale());
    String constant = model.constant();
    String pattern =
        constant != null && shownIn.normalized().equals(ZoneOffset.UTC)
            ? DateFormats.strftime(constant, term.type().scale())
            : null;
    if (pattern == null) {
      return new TypedSql(inJava.apply(term.sql()), SqlType.TEXT);
    }
    String literal = DuckDbSql.literal(pattern);
    if (term.is(Kind.TIME)) {
      return new TypedSql(
          DuckDbSql.call("strftime", "DATE '1970-01-01' + " + term.sql(), literal), SqlType.TEXT);
    }
    // The two spell other years differently.
    UnaryOperator<String> either =
        value ->
            DuckDbSql.when(
                value + " BETWEEN '0001-01-01' AND '9999-12-31'",
                DuckDbSql.call("strftime", value, literal),
                inJava.apply(value));
    return new TypedSql(DuckDbSql.once(term.sql(), either), SqlType.TEXT);
  }

  /** The text of a stored JSON value. */
  public static String unquoted(String json) {
    return DuckDbSql.once(
        json,
        value ->
            "CASE WHEN starts_with(%1$s, '\"') THEN json_extract_string(%1$s, '$') WHEN %1$s <> 'null' THEN %1$s END"
                .formatted(value));
  }

  /** Sorts the numbers in a VARIANT by their value, before all else. */
  public static String sortKey(TypedSql term) {
    return term.is(Kind.VARIANT)
        ? DuckDbSql.once(
            term.sql(),
            "CASE WHEN %1$s IS NOT NULL THEN row(TRY_CAST(%1$s AS DOUBLE), %1$s) END"::formatted)
        : term.sql();
  }

  private TypedSql text(TypedSql term) {
    String plain = DuckDbSql.cast(term.sql(), SqlType.TEXT);
    return switch (term.type().kind()) {
      case TEXT -> term;
      case VARIANT, OBJECT, ARRAY -> new TypedSql(unquoted(term.sql()), SqlType.TEXT);
      case NUMBER -> TypedSql.cast(TextCasts.narrowed(term), SqlType.TEXT);
      case GEOGRAPHY, GEOMETRY, VECTOR -> throw impossible(term, SqlType.TEXT);
      case BOOLEAN, NULL -> new TypedSql(plain, SqlType.TEXT);
      case FLOAT -> new TypedSql(JavaFunction.FLOAT_TEXT.call(plain), SqlType.TEXT);
      case BINARY -> new TypedSql(DuckDbSql.call("hex", term.sql()), SqlType.TEXT);
      case DATE, TIME, TIMESTAMP_NTZ, TIMESTAMP_LTZ, TIMESTAMP_TZ ->
          format(term, TypedSql.text(parameters.outputFormat(term.type())));
    };
  }

  private String container(TypedSql term, SqlType to) {
    if (to.is(Kind.VARIANT)) {
      return variant(term);
    } else if (!term.is(Kind.VARIANT)) {
      throw impossible(term, to);
    }
    String noObject =
        DuckDbSql.fail(new SqlError(100071, "22000", "Failed to cast variant value to OBJECT"));
    return DuckDbSql.once(
        term.sql(),
        json ->
            "CASE WHEN starts_with(%1$s, '%2$s') THEN %1$s WHEN %1$s <> 'null' THEN %3$s END"
                .formatted(
                    json,
                    to.is(Kind.ARRAY) ? "[" : "{",
                    to.is(Kind.ARRAY) ? "'[' || " + json + " || ']'" : noObject));
  }

  private String variant(TypedSql term) {
    String plain = DuckDbSql.cast(term.sql(), SqlType.TEXT);
    return switch (term.type().kind()) {
      case VARIANT, OBJECT, ARRAY -> term.sql();
      case BOOLEAN -> plain;
      case NUMBER -> term.type().scale() == 0 ? plain : "rtrim(rtrim(" + plain + ", '0'), '.')";
      case FLOAT -> JavaFunction.FLOAT_JSON.call(plain);
      default -> DuckDbSql.cast(DuckDbSql.call("to_json", text(term).sql()), SqlType.TEXT);
    };
  }

  private static String limited(TypedSql term, SqlType to, String ifTooLong) {
    if (term.type().size() <= to.size()) {
      return term.sql();
    }
    String tooLong =
        to.is(Kind.TEXT) ? "strlen(%1$s) > %2$s AND length(%1$s) > %2$s" : "octet_length(%s) > %s";
    return DuckDbSql.once(
        term.sql(), value -> DuckDbSql.when(tooLong.formatted(value, to.size()), ifTooLong, value));
  }

  private static String number(TypedSql term, SqlType to) {
    SqlType from = term.type();
    boolean rounds = from.is(Kind.FLOAT) || from.scale() > to.scale();
    String value =
        from.is(Kind.FLOAT) && to.scale() == 0 ? DuckDbSql.call("round", term.sql()) : term.sql();
    String scaled = DuckDbSql.cast(value, to);
    int whole = to.size() - to.scale();
    boolean fits = !from.is(Kind.FLOAT) && from.size() - from.scale() + (rounds ? 1 : 0) <= whole;
    if (fits || to.size() == SqlType.MAX_PRECISION) {
      return scaled;
    }
    String limit = DuckDbSql.cast("'1" + "0".repeat(whole) + "'", to);
    return DuckDbSql.once(
        scaled,
        number ->
            DuckDbSql.when(
                "abs(" + number + ") >= " + limit,
                DuckDbSql.fail(SqlError.outOfRange(to)),
                number));
  }

  private String temporal(TypedSql term, SqlType to) {
    SqlType from = term.type();
    if ((from.is(Kind.TIME) && !to.is(Kind.TIME)) || (from.is(Kind.DATE) && to.is(Kind.TIME))) {
      throw impossible(term, to);
    }
    String value = term.sql();
    if (from.is(Kind.TIMESTAMP_LTZ) && !to.instant()) {
      value = shifted(value, "UTC", zone.getId());
    }
    value = DuckDbSql.cast(value, to);
    if (to.instant() && !from.instant()) {
      value = shifted(value, zone.getId(), "UTC");
    }
    if (to.is(Kind.DATE) || to.scale() >= Math.min(from.scale(), 6)) {
      return value;
    }
    String step = "1" + "0".repeat(6 - to.scale());
    return DuckDbSql.once(
        value, time -> "(%1$s - to_microseconds(microsecond(%1$s) %% %2$s))".formatted(time, step));
  }

  private static String shifted(String timestamp, String fromZone, String toZone) {
    return fromZone.equals(toZone)
        ? timestamp
        : "timezone('%s', timezone('%s', %s))".formatted(toZone, fromZone, timestamp);
  }

  static SqlError impossible(TypedSql term, SqlType to) {
    return SqlError.compilation(
        1007, "22023", "Can not convert a value of type [" + term.type() + "] into [" + to + "]");
  }
}
