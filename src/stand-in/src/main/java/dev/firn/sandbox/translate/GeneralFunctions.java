package dev.firn.sandbox.translate;

import static dev.firn.sandbox.translate.Functions.ANY;

import dev.firn.sandbox.catalog.Access;
import dev.firn.sandbox.catalog.Context;
import dev.firn.sandbox.sql.ObjectKind;
import dev.firn.sandbox.sql.SqlError;
import dev.firn.sandbox.sql.Type;
import dev.firn.sandbox.sql.Type.Kind;
import dev.firn.sandbox.value.NumberFormats;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Conditional, conversion and context functions. */
final class GeneralFunctions {
  private GeneralFunctions() {}

  static void addTo(Functions f) {
    f.scalar("IFF", 3, 3, call -> choose(call, call.get(0), call.get(1), call.get(2)));
    f.scalar("NVL2", 3, 3, call -> choose(call, isNull(call), call.get(2), call.get(1)));
    f.scalar("NULLIF", 2, 2, call -> choose(call, compare(call, "="), Term.NULL, call.get(0)));
    f.scalar("EQUAL_NULL", 2, 2, call -> compare(call, "IS NOT DISTINCT FROM"));
    f.scalar("COALESCE", 2, ANY, call -> overCommonType(call, "coalesce"));
    f.scalar("NVL IFNULL", 2, 2, call -> overCommonType(call, "coalesce"));
    f.scalar("GREATEST", 1, ANY, call -> nullIfAnyIs(call, overCommonType(call, "greatest")));
    f.scalar("LEAST", 1, ANY, call -> nullIfAnyIs(call, overCommonType(call, "least")));
    f.scalar("GREATEST_IGNORE_NULLS", 1, ANY, call -> overCommonType(call, "greatest"));
    f.scalar("LEAST_IGNORE_NULLS", 1, ANY, call -> overCommonType(call, "least"));
    f.scalar("DECODE", 3, ANY, GeneralFunctions::decode);
    addConversions(f);
    f.scalar("CURRENT_DATABASE", 0, 0, call -> textOrNull(context(call).database()));
    f.scalar("CURRENT_SCHEMA", 0, 0, call -> textOrNull(context(call).schema()));
    f.scalar(
        "CURRENT_WAREHOUSE",
        0,
        0,
        call ->
            textOrNull(
                context(call).canCompute(call.translation().account())
                    ? context(call).warehouse()
                    : null));
    f.scalar("CURRENT_ACCOUNT", 0, 0, call -> Term.text(Context.ACCOUNT));
    f.scalar("CURRENT_USER", 0, 0, call -> Term.text(context(call).user()));
    f.scalar("CURRENT_ROLE", 0, 0, call -> Term.text(context(call).role()));
    f.scalar("IS_ROLE_IN_SESSION", 1, 1, GeneralFunctions::isRoleInSession);
    f.scalar("CURRENT_VERSION", 0, 0, call -> Term.text(Translator.SERVER_VERSION));
  }

  /** A searched CASE. There is one result more than conditions: that of ELSE. */
  static Term firstMatch(Translation translation, List<Term> conditions, List<Term> results) {
    Type type = Coercion.common(results);
    List<String> sql = translation.casts().all(results, type);
    StringBuilder text = new StringBuilder("CASE");
    for (int i = 0; i < conditions.size(); i++) {
      text.append(" WHEN ").append(translation.operators().condition(conditions.get(i)));
      text.append(" THEN ").append(sql.get(i));
    }
    return new Term(text + " ELSE " + sql.get(conditions.size()) + " END", type);
  }

  private static void addConversions(Functions f) {
    Map.of(
            "TO_DOUBLE", Type.FLOAT,
            "TO_BOOLEAN", Type.BOOLEAN,
            "TO_DATE", Type.DATE,
            "TO_TIME", Type.TIME,
            "TO_TIMESTAMP", Type.TIMESTAMP_NTZ,
            "TO_TIMESTAMP_NTZ", Type.TIMESTAMP_NTZ,
            "TO_TIMESTAMP_LTZ", Type.TIMESTAMP_LTZ,
            "TO_TIMESTAMP_TZ", Type.TIMESTAMP_TZ)
        .forEach(
            (name, type) -> f.scalar(name + " TRY_" + name, 1, 1, call -> convert(call, type)));
    f.scalar("DATE", 1, 1, call -> convert(call, Type.DATE));
    f.scalar("TO_VARIANT", 1, 1, call -> convert(call, Type.VARIANT));
    f.scalar("TO_OBJECT", 1, 1, call -> convert(call, Type.OBJECT));
    f.scalar("TO_CHAR TO_VARCHAR", 1, 1, call -> convert(call, Type.TEXT));
    f.scalar("TO_CHAR TO_VARCHAR", 2, 2, GeneralFunctions::formatted);
    f.scalar("TO_BINARY TRY_TO_BINARY", 1, 2, GeneralFunctions::binary);
    f.scalar(
        "TO_NUMBER TO_DECIMAL TO_NUMERIC TRY_TO_NUMBER TRY_TO_DECIMAL TRY_TO_NUMERIC",
        1,
        3,
        GeneralFunctions::number);
  }

  private static Term number(Arguments call) {
    int precision = call.constantInteger(1, Type.MAX_PRECISION);
    int scale = call.constantInteger(2, 0);
    if (precision > Type.MAX_PRECISION || scale < 0 || scale > precision) {
      throw call.invalidTypes();
    }
    return convert(call, Type.number(precision, scale));
  }

  private static Term convert(Arguments call, Type type) {
    return isLenient(call)
        ? call.casts().lenient(call.get(0), type)
        : call.casts().explicit(call.get(0), type);
  }

  private static Term binary(Arguments call) {
    String format = call.count() == 1 ? "HEX" : call.constant(1).toUpperCase(Locale.ROOT);
    return call.casts().binary(call.as(0, Type.TEXT), format, isLenient(call));
  }

  private static boolean isLenient(Arguments call) {
    return call.function().startsWith("TRY_");
  }

  private static Term formatted(Arguments call) {
    Term value = call.get(0);
    if (value.type().temporal()) {
      return call.casts().format(value, call.text(1));
    }
    String format = call.constant(1).toUpperCase(Locale.ROOT);
    if (value.type().numeric()) {
      return formattedNumber(call.casts().explicit(value, Type.TEXT), call.constant(1));
    }
    String encoder = Map.of("HEX", "hex", "BASE64", "to_base64", "UTF-8", "decode").get(format);
    if (!value.is(Kind.BINARY) || encoder == null) {
      throw SqlError.unsupported(call.function() + " of " + value.type() + " with a format");
    }
    return new Term(Duck.call(encoder, value.sql()), Type.TEXT);
  }

  private static Term formattedNumber(Term digits, String model) {
    NumberFormats.check(model);
    return new Term(JavaFunction.FORMAT_NUMBER.call(digits.sql(), Duck.literal(model)), Type.TEXT);
  }

  private static Term choose(Arguments call, Term condition, Term then, Term otherwise) {
    return firstMatch(call.translation(), List.of(condition), List.of(then, otherwise));
  }

  private static Term decode(Arguments call) {
    List<Term> conditions = new ArrayList<>();
    List<Term> results = new ArrayList<>();
    for (int i = 1; i + 1 < call.count(); i += 2) {
      conditions.add(call.operators().compare("IS NOT DISTINCT FROM", call.get(0), call.get(i)));
      results.add(call.get(i + 1));
    }
    results.add(call.count() % 2 == 0 ? call.get(call.count() - 1) : Term.NULL);
    return firstMatch(call.translation(), conditions, results);
  }

  private static Term isNull(Arguments call) {
    return call.operators().apply("IS NULL", call.terms());
  }

  private static Term compare(Arguments call, String operator) {
    return call.operators().compare(operator, call.get(0), call.get(1));
  }

  private static Term overCommonType(Arguments call, String duckFunction) {
    Type type = Coercion.common(call.terms());
    return new Term(Duck.call(duckFunction, call.casts().all(call.terms(), type)), type);
  }

  /** DuckDB skips a NULL where Snowflake returns it. */
  static Term nullIfAnyIs(Arguments call, Term result) {
    List<String> nulls = call.terms().stream().map(term -> term.sql() + " IS NULL").toList();
    return new Term(Duck.when(Duck.chain("OR", nulls), "NULL", result.sql()), result.type());
  }

  private static Term isRoleInSession(Arguments call) {
    List<String> held =
        Access.heldBy(call.translation().account(), ObjectKind.ROLE, context(call).role()).stream()
            .map(Duck::literal)
            .toList();
    return new Term("(" + call.text(0) + " IN (" + String.join(", ", held) + "))", Type.BOOLEAN);
  }

  private static Context context(Arguments call) {
    return call.translation().session();
  }

  private static Term textOrNull(@Nullable String value) {
    return value == null ? new Term(Duck.cast("NULL", Type.TEXT), Type.TEXT) : Term.text(value);
  }
}
