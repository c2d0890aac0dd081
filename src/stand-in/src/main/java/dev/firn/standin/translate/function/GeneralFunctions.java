package dev.firn.standin.translate.function;

import static dev.firn.standin.translate.function.FunctionRegistry.ANY;

import dev.firn.standin.catalog.Privileges;
import dev.firn.standin.catalog.SessionContext;
import dev.firn.standin.sql.ObjectKind;
import dev.firn.standin.sql.SqlError;
import dev.firn.standin.sql.SqlType;
import dev.firn.standin.sql.SqlType.Kind;
import dev.firn.standin.translate.Coercion;
import dev.firn.standin.translate.DuckDbSql;
import dev.firn.standin.translate.StatementTranslator;
import dev.firn.standin.translate.Translation;
import dev.firn.standin.translate.TypedSql;
import dev.firn.standin.value.NumberFormats;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Conditional, conversion and context functions. */
public final class GeneralFunctions {
  private GeneralFunctions() {}

  static void addTo(FunctionRegistry f) {
    f.scalar("IFF", 3, 3, call -> choose(call, call.get(0), call.get(1), call.get(2)));
    f.scalar("NVL2", 3, 3, call -> choose(call, isNull(call), call.get(2), call.get(1)));
    f.scalar("NULLIF", 2, 2, call -> choose(call, compare(call, "="), TypedSql.NULL, call.get(0)));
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
    f.scalar("CURRENT_WAREHOUSE", 0, 0, GeneralFunctions::warehouse);
    f.scalar("CURRENT_ACCOUNT", 0, 0, call -> TypedSql.text(SessionContext.ACCOUNT));
    f.scalar("CURRENT_USER", 0, 0, call -> TypedSql.text(context(call).user()));
    f.scalar("CURRENT_ROLE", 0, 0, call -> TypedSql.text(context(call).role()));
    f.scalar("IS_ROLE_IN_SESSION", 1, 1, GeneralFunctions::isRoleInSession);
    f.scalar("CURRENT_VERSION", 0, 0, call -> TypedSql.text(StatementTranslator.SERVER_VERSION));
  }

  /** A searched CASE. There is one result more than conditions: that of ELSE. */
  public static TypedSql firstMatch(
      Translation translation, List<TypedSql> conditions, List<TypedSql> results) {
    SqlType type = Coercion.common(results);
    List<String> sql = translation.casts().all(results, type);
    StringBuilder text = new StringBuilder("CASE");
    for (int i = 0; i < conditions.size(); i++) {
      text.append(" WHEN ").append(translation.operators().condition(conditions.get(i)));
      text.append(" THEN ").append(sql.get(i));
    }
    return new TypedSql(text + " ELSE " + sql.get(conditions.size()) + " END", type);
  }

  private static void addConversions(FunctionRegistry f) {
    Map.of(
            "TO_DOUBLE", SqlType.FLOAT,
            "TO_BOOLEAN", SqlType.BOOLEAN,
            "TO_DATE", SqlType.DATE,
            "TO_TIME", SqlType.TIME,
            "TO_TIMESTAMP", SqlType.TIMESTAMP_NTZ,
            "TO_TIMESTAMP_NTZ", SqlType.TIMESTAMP_NTZ,
            "TO_TIMESTAMP_LTZ", SqlType.TIMESTAMP_LTZ,
            "TO_TIMESTAMP_TZ", SqlType.TIMESTAMP_TZ)
        .forEach(
            (name, type) -> f.scalar(name + " TRY_" + name, 1, 1, call -> convert(call, type)));
    f.scalar("DATE", 1, 1, call -> convert(call, SqlType.DATE));
    f.scalar("TO_VARIANT", 1, 1, call -> convert(call, SqlType.VARIANT));
    f.scalar("TO_OBJECT", 1, 1, call -> convert(call, SqlType.OBJECT));
    f.scalar("TO_CHAR TO_VARCHAR", 1, 1, call -> convert(call, SqlType.TEXT));
    f.scalar("TO_CHAR TO_VARCHAR", 2, 2, GeneralFunctions::formatted);
    f.scalar("TO_BINARY TRY_TO_BINARY", 1, 2, GeneralFunctions::binary);
    f.scalar(
        "TO_NUMBER TO_DECIMAL TO_NUMERIC TRY_TO_NUMBER TRY_TO_DECIMAL TRY_TO_NUMERIC",
        1,
        3,
        GeneralFunctions::number);
  }

  private static TypedSql number(FunctionCall call) {
    int precision = call.constantInteger(1, SqlType.MAX_PRECISION);
    int scale = call.constantInteger(2, 0);
    if (precision > SqlType.MAX_PRECISION || scale < 0 || scale > precision) {
      throw call.invalidTypes();
    }
    return convert(call, SqlType.number(precision, scale));
  }

  private static TypedSql convert(FunctionCall call, SqlType type) {
    return isLenient(call)
        ? call.casts().lenient(call.get(0), type)
        : call.casts().explicit(call.get(0), type);
  }

  private static TypedSql binary(FunctionCall call) {
    String format = call.count() == 1 ? "HEX" : call.constant(1).toUpperCase(Locale.ROOT);
    return call.casts().binary(call.as(0, SqlType.TEXT), format, isLenient(call));
  }

  private static boolean isLenient(FunctionCall call) {
    return call.function().startsWith("TRY_");
  }

  private static TypedSql formatted(FunctionCall call) {
    TypedSql value = call.get(0);
    if (value.type().temporal()) {
      return call.casts().format(value, call.as(1, SqlType.TEXT));
    }
    String format = call.constant(1).toUpperCase(Locale.ROOT);
    if (value.type().numeric()) {
      return formattedNumber(call.casts().explicit(value, SqlType.TEXT), call.constant(1));
    }
    String encoder = Map.of("HEX", "hex", "BASE64", "to_base64", "UTF-8", "decode").get(format);
    if (!value.is(Kind.BINARY) || encoder == null) {
      throw SqlError.unsupported(call.function() + " of " + value.type() + " with a format");
    }
    return new TypedSql(DuckDbSql.call(encoder, value.sql()), SqlType.TEXT);
  }

  private static TypedSql formattedNumber(TypedSql digits, String model) {
    NumberFormats.check(model);
    return new TypedSql(
        JavaFunction.FORMAT_NUMBER.call(digits.sql(), DuckDbSql.literal(model)), SqlType.TEXT);
  }

  private static TypedSql choose(
      FunctionCall call, TypedSql condition, TypedSql then, TypedSql otherwise) {
    return firstMatch(call.translation(), List.of(condition), List.of(then, otherwise));
  }

  private static TypedSql decode(FunctionCall call) {
    List<TypedSql> conditions = new ArrayList<>();
    List<TypedSql> results = new ArrayList<>();
    for (int i = 1; i + 1 < call.count(); i += 2) {
      conditions.add(call.operators().compare("IS NOT DISTINCT FROM", call.get(0), call.get(i)));
      results.add(call.get(i + 1));
    }
    results.add(call.count() % 2 == 0 ? call.get(call.count() - 1) : TypedSql.NULL);
    return firstMatch(call.translation(), conditions, results);
  }

  private static TypedSql isNull(FunctionCall call) {
    return call.operators().apply("IS NULL", call.terms());
  }

  private static TypedSql compare(FunctionCall call, String operator) {
    return call.operators().compare(operator, call.get(0), call.get(1));
  }

  private static TypedSql overCommonType(FunctionCall call, String duckFunction) {
    SqlType type = Coercion.common(call.terms());
    return new TypedSql(DuckDbSql.call(duckFunction, call.casts().all(call.terms(), type)), type);
  }

  /** DuckDB skips a NULL where Snowflake returns it. */
  static TypedSql nullIfAnyIs(FunctionCall call, TypedSql result) {
    List<String> nulls = call.terms().stream().map(term -> term.sql() + " IS NULL").toList();
    return new TypedSql(
        DuckDbSql.when(DuckDbSql.chain("OR", nulls), "NULL", result.sql()), result.type());
  }

  private static TypedSql isRoleInSession(FunctionCall call) {
    List<String> held =
        Privileges.heldBy(call.translation().account(), ObjectKind.ROLE, context(call).role())
            .stream()
            .map(DuckDbSql::literal)
            .toList();
    return new TypedSql(
        "(" + call.text(0) + " IN (" + String.join(", ", held) + "))", SqlType.BOOLEAN);
  }

  private static TypedSql warehouse(FunctionCall call) {
    boolean usable = context(call).canCompute(call.translation().account());
    return textOrNull(usable ? context(call).warehouse() : null);
  }

  private static SessionContext context(FunctionCall call) {
    return call.translation().session();
  }

  private static TypedSql textOrNull(@Nullable String value) {
    return value == null ? TypedSql.cast("NULL", SqlType.TEXT) : TypedSql.text(value);
  }
}
