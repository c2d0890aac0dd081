package dev.firn.sandbox.translate;

import dev.firn.sandbox.catalog.Parameters;
import dev.firn.sandbox.sql.SqlError;
import dev.firn.sandbox.sql.Type;
import dev.firn.sandbox.sql.Type.Kind;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import java.util.function.UnaryOperator;

/** Conversions between types, under the time zone and formats of one session. */
final class Casts {
  private static final String PADDED_BASE64 =
      "'([A-Za-z0-9+/]{4})*([A-Za-z0-9+/]{2}[A-Za-z0-9+/=]=)?'";

  private final Parameters parameters;
  private final ZoneId zone;

  Casts(Parameters parameters) {
    this.parameters = parameters;
    this.zone = parameters.zone();
  }

  /** A conversion that the statement did not spell out. */
  Term implicit(Term term, Type to) {
    if (!Coercion.allowed(term.type(), to)) {
      throw impossible(term, to);
    }
    return explicit(term, to);
  }

  List<String> all(List<Term> terms, Type to) {
    return terms.stream().map(term -> explicit(term, to).sql()).toList();
  }

  /** TRY_CAST. */
  Term lenient(Term term, Type to) {
    if (!(term.is(Kind.TEXT) || term.is(Kind.NULL)) || to.semiStructured()) {
      throw SqlError.compilation(
          1065,
          "22023",
          "Function TRY_CAST cannot be used with arguments of types %s and %s"
              .formatted(term.type(), to));
    }
    Term text = explicit(term, Type.TEXT);
    return switch (to.kind()) {
      case TEXT -> new Term(limited(text, to, "NULL"), to);
      case BINARY -> new Term(limited(binary(text, "HEX", true), to, "NULL"), to);
      default -> TextCasts.parse(text, to, zone, true);
    };
  }

  Term explicit(Term term, Type to) {
    Type from = term.type();
    if (from.equals(to)) {
      return term;
    } else if (from.is(Kind.NULL)) {
      return new Term(Duck.cast("NULL", to), to);
    } else if (to.semiStructured()) {
      return new Term(container(term, to), to);
    } else if (to.is(Kind.TEXT)) {
      Term text = text(term);
      String constant = text.type().size() <= to.size() ? text.constant() : null;
      return new Term(limited(text, to, Duck.fail(SqlError.tooLong(to))), to, constant);
    } else if (from.is(Kind.VARIANT)) {
      return explicit(text(term), to);
    } else if (to.is(Kind.BINARY) && (from.is(Kind.TEXT) || from.is(Kind.BINARY))) {
      Term bytes = from.is(Kind.TEXT) ? binary(term, "HEX", false) : term;
      return new Term(limited(bytes, to, Duck.fail(SqlError.tooLong(to))), to);
    } else if (from.is(Kind.TEXT)) {
      return TextCasts.parse(term, to, zone, false);
    } else if (from.temporal() && to.temporal()) {
      return new Term(temporal(term, to), to);
    } else if (from.is(Kind.NUMBER) && from.scale() == 0 && to.timestamp()) {
      return new Term("make_timestamp(" + Duck.cast(term.sql(), "BIGINT") + " * 1000000)", to);
    } else if (to.is(Kind.NUMBER) && (from.numeric() || from.is(Kind.BOOLEAN))) {
      return new Term(number(term, to), to);
    } else if (from.numeric() && (to.is(Kind.FLOAT) || to.is(Kind.BOOLEAN))) {
      return new Term(Duck.cast(term.sql(), to), to);
    }
    throw impossible(term, to);
  }

  /** Only base64 that is not spelt in the usual way needs Java to judge it. */
  Term binary(Term text, String format, boolean lenient) {
    UnaryOperator<String> strict =
        value ->
            Duck.call("from_hex", JavaFunction.BINARY.call(value, Duck.literal(format), lenient));
    UnaryOperator<String> base64 =
        value ->
            Duck.when(
                Duck.call("regexp_full_match", value, PADDED_BASE64),
                Duck.call("from_base64", value),
                strict.apply(value));
    return new Term(
        format.equals("BASE64") ? Duck.once(text.sql(), base64) : strict.apply(text.sql()),
        Type.BINARY);
  }

  /** A date, time or timestamp as text by a format model. */
  Term format(Term term, String model) {
    String micros = Duck.cast(Duck.call("epoch_us", term.sql()), Type.TEXT);
    ZoneId shownIn = term.is(Kind.TIMESTAMP_LTZ) ? zone : ZoneOffset.UTC;
    return new Term(
        JavaFunction.FORMAT.call(micros, shownIn, model, term.type().scale()), Type.TEXT);
  }

  /** The text of a stored JSON value. */
  static String unquoted(String json) {
    return Duck.once(
        json,
        value ->
            "CASE WHEN starts_with(%1$s, '\"') THEN json_extract_string(%1$s, '$') WHEN %1$s <> 'null' THEN %1$s END"
                .formatted(value));
  }

  /** Sorts the numbers in a VARIANT by their value, before all else. */
  static String sortKey(Term term) {
    return term.is(Kind.VARIANT)
        ? Duck.once(
            term.sql(),
            "CASE WHEN %1$s IS NOT NULL THEN row(TRY_CAST(%1$s AS DOUBLE), %1$s) END"::formatted)
        : term.sql();
  }

  private Term text(Term term) {
    String plain = Duck.cast(term.sql(), Type.TEXT);
    return switch (term.type().kind()) {
      case TEXT -> term;
      case VARIANT, OBJECT, ARRAY -> new Term(unquoted(term.sql()), Type.TEXT);
      case NUMBER, BOOLEAN, NULL -> new Term(plain, Type.TEXT);
      case FLOAT -> new Term(JavaFunction.FLOAT_TEXT.call(plain), Type.TEXT);
      case BINARY -> new Term(Duck.call("hex", term.sql()), Type.TEXT);
      case DATE, TIME, TIMESTAMP_NTZ, TIMESTAMP_LTZ, TIMESTAMP_TZ ->
          format(term, Duck.literal(parameters.outputFormat(term.type())));
    };
  }

  private String container(Term term, Type to) {
    if (to.is(Kind.VARIANT)) {
      return variant(term);
    } else if (!term.is(Kind.VARIANT)) {
      throw impossible(term, to);
    }
    String noObject =
        Duck.fail(new SqlError(100071, "22000", "Failed to cast variant value to OBJECT"));
    return Duck.once(
        term.sql(),
        json ->
            "CASE WHEN starts_with(%1$s, '%2$s') THEN %1$s WHEN %1$s <> 'null' THEN %3$s END"
                .formatted(
                    json,
                    to.is(Kind.ARRAY) ? "[" : "{",
                    to.is(Kind.ARRAY) ? "'[' || " + json + " || ']'" : noObject));
  }

  private String variant(Term term) {
    String plain = Duck.cast(term.sql(), Type.TEXT);
    return switch (term.type().kind()) {
      case VARIANT, OBJECT, ARRAY -> term.sql();
      case BOOLEAN -> plain;
      case NUMBER -> term.type().scale() == 0 ? plain : "rtrim(rtrim(" + plain + ", '0'), '.')";
      case FLOAT -> JavaFunction.FLOAT_JSON.call(plain);
      default -> Duck.cast(Duck.call("to_json", text(term).sql()), Type.TEXT);
    };
  }

  private static String limited(Term term, Type to, String ifTooLong) {
    if (term.type().size() <= to.size()) {
      return term.sql();
    }
    String tooLong =
        to.is(Kind.TEXT) ? "strlen(%1$s) > %2$s AND length(%1$s) > %2$s" : "octet_length(%s) > %s";
    return Duck.once(
        term.sql(), value -> Duck.when(tooLong.formatted(value, to.size()), ifTooLong, value));
  }

  private static String number(Term term, Type to) {
    Type from = term.type();
    boolean rounds = from.is(Kind.FLOAT) || from.scale() > to.scale();
    String value =
        from.is(Kind.FLOAT) && to.scale() == 0 ? Duck.call("round", term.sql()) : term.sql();
    String scaled = Duck.cast(value, to);
    int whole = to.size() - to.scale();
    boolean fits = !from.is(Kind.FLOAT) && from.size() - from.scale() + (rounds ? 1 : 0) <= whole;
    if (fits || to.size() == Type.MAX_PRECISION) {
      return scaled;
    }
    String limit = Duck.cast("'1" + "0".repeat(whole) + "'", to);
    return Duck.once(
        scaled,
        number ->
            Duck.when(
                "abs(" + number + ") >= " + limit, Duck.fail(SqlError.outOfRange(to)), number));
  }

  private String temporal(Term term, Type to) {
    Type from = term.type();
    if ((from.is(Kind.TIME) && !to.is(Kind.TIME)) || (from.is(Kind.DATE) && to.is(Kind.TIME))) {
      throw impossible(term, to);
    }
    String value = term.sql();
    if (from.is(Kind.TIMESTAMP_LTZ) && !to.instant()) {
      value = shifted(value, "UTC", zone.getId());
    }
    value = Duck.cast(value, to);
    if (to.instant() && !from.instant()) {
      value = shifted(value, zone.getId(), "UTC");
    }
    if (to.is(Kind.DATE) || to.scale() >= Math.min(from.scale(), 6)) {
      return value;
    }
    String step = "1" + "0".repeat(6 - to.scale());
    return Duck.once(
        value, time -> "(%1$s - to_microseconds(microsecond(%1$s) %% %2$s))".formatted(time, step));
  }

  private static String shifted(String timestamp, String fromZone, String toZone) {
    return fromZone.equals(toZone)
        ? timestamp
        : "timezone('%s', timezone('%s', %s))".formatted(toZone, fromZone, timestamp);
  }

  private static SqlError impossible(Term term, Type to) {
    return SqlError.compilation(
        1007, "22023", "Can not convert a value of type [" + term.type() + "] into [" + to + "]");
  }
}
