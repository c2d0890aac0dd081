package dev.firn.standin.translate.function;

import dev.firn.standin.sql.SqlError;
import dev.firn.standin.sql.SqlType;
import dev.firn.standin.translate.DuckDbSql;
import dev.firn.standin.value.CanonicalJson;
import dev.firn.standin.value.DateFormats;
import dev.firn.standin.value.NumberFormats;
import dev.firn.standin.value.ScalarParser;
import dev.firn.standin.value.Shapes;
import dev.firn.standin.value.TemporalParser;
import dev.firn.standin.value.VariantScanner;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NavigableMap;
import org.duckdb.DuckDBColumnType;
import org.duckdb.DuckDBDataChunkReader;
import org.duckdb.DuckDBFunctions;
import org.duckdb.DuckDBLogicalType;
import org.duckdb.DuckDBReadableVector;
import org.duckdb.DuckDBWritableVector;
import org.jspecify.annotations.Nullable;

/**
 * What DuckDB calls back into Java for, because its own version is lax or inexact. Arguments and
 * results are text, and a NULL argument gives NULL.
 */
public enum JavaFunction {
  /** (text, kind, size, scale, zone, lenient): the value in a form that DuckDB reads exactly. */
  CONVERT,
  /** (text, format, lenient): hex. */
  BINARY,
  /** (text, lenient) */
  PARSE_JSON,
  /** (object, constant array of keys): their values, separated. */
  PICK,
  /** (object, key) */
  MEMBER,
  /** (array, index) */
  ELEMENT,
  /** (array): its elements, separated. */
  ELEMENTS,
  /**
   * (variant, path, mode, recursive): key, path, index, value and any inner container of each item,
   * all separated.
   */
  FLATTEN,
  /** (object): an array. */
  KEYS,
  /** (object, key, value or nothing, whether the key may exist) */
  PUT,
  /** (array, dimension): an array of 32-bit floats. */
  VECTOR,
  /** (text, whether it is a geography, SRID, lenient): as {@link Shapes} stores it. */
  SHAPE,
  /** (shape, WKT or X or Y) */
  SHAPE_AS,
  TYPEOF,
  FLOAT_TEXT,
  FLOAT_JSON,
  /** (epoch microseconds, zone, format model, scale) */
  FORMAT,
  /** (digits, format model) */
  FORMAT_NUMBER,
  /** (dividend, divisor, scale): the unscaled quotient. */
  DIVIDE;

  /** Stored JSON never holds these raw, so they can separate values and their fields. */
  private static final String ITEM_SEPARATOR = "\u0001";

  private static final String FIELD_SEPARATOR = "\u0002";

  /** Makes the functions known to every connection of a database. */
  public static void registerAll(Connection connection) throws SQLException {
    for (JavaFunction function : values()) {
      try (DuckDBLogicalType text = DuckDBLogicalType.of(DuckDBColumnType.VARCHAR)) {
        DuckDBFunctions.scalarFunction()
            .withName(function.duckName())
            .withVarArgs(text)
            .withReturnType(DuckDBColumnType.VARCHAR)
            .withVectorizedFunction(function == PICK ? JavaFunction::pick : function::applyToAll)
            .register(connection);
      }
    }
  }

  public static String items(String separated) {
    return "string_split(" + separated + ", chr(1))";
  }

  static String fields(String item) {
    return "string_split(" + item + ", chr(2))";
  }

  /** A call in SQL. What is not a string already is passed as a constant. */
  public String call(Object... arguments) {
    List<String> sql = new ArrayList<>();
    for (Object argument : arguments) {
      sql.add(argument instanceof String given ? given : DuckDbSql.literal(argument.toString()));
    }
    return DuckDbSql.call(duckName(), sql);
  }

  private String duckName() {
    return "java_" + name().toLowerCase(Locale.ROOT);
  }

  private void applyToAll(DuckDBDataChunkReader in, DuckDBWritableVector out) {
    String[] arguments = new String[(int) in.columnCount()];
    for (long row = 0; row < in.rowCount(); row++) {
      int read = 0;
      for (; read < arguments.length && !in.vector(read).isNull(row); read++) {
        arguments[read] = in.vector(read).getString(row);
      }
      String result = read == arguments.length ? applyOrFail(arguments) : null;
      if (result == null) {
        out.setNull(row);
      } else {
        out.setString(row, result);
      }
    }
  }

  private @Nullable String applyOrFail(String[] arguments) {
    try {
      return apply(arguments);
    } catch (SqlError e) {
      boolean canBeLenient =
          this == CONVERT || this == BINARY || this == PARSE_JSON || this == SHAPE;
      if (canBeLenient && Boolean.parseBoolean(arguments[arguments.length - 1])) {
        return null;
      }
      throw new IllegalArgumentException(e.packed(), e);
    }
  }

  private @Nullable String apply(String[] a) {
    return switch (this) {
      case CONVERT -> {
        SqlType.Kind kind = SqlType.Kind.valueOf(a[1]);
        SqlType type = new SqlType(kind, Integer.parseInt(a[2]), Integer.parseInt(a[3]));
        yield convert(a[0], type, ZoneId.of(a[4]));
      }
      case BINARY -> HexFormat.of().formatHex(ScalarParser.binary(a[0], a[1]));
      case PARSE_JSON -> CanonicalJson.parse(a[0]);
      case MEMBER -> VariantScanner.members(a[0]).get(a[1]);
      case ELEMENT -> element(VariantScanner.elements(a[0]), Long.parseLong(a[1]));
      case ELEMENTS -> separated(VariantScanner.elements(a[0]));
      case FLATTEN -> separated(flatten(a[0], "", a[1], a[2], Boolean.parseBoolean(a[3])));
      case KEYS ->
          CanonicalJson.array(
              VariantScanner.members(a[0]).keySet().stream().map(CanonicalJson::quote).toList());
      case PUT -> put(VariantScanner.members(a[0]), a[1], a[2], Boolean.parseBoolean(a[3]));
      case VECTOR -> vector(a[0], Integer.parseInt(a[1]));
      case SHAPE -> Shapes.parse(a[0], Boolean.parseBoolean(a[1]), Integer.parseInt(a[2]));
      case SHAPE_AS -> Shapes.print(a[0], a[1]);
      case TYPEOF -> VariantScanner.typeOf(a[0]);
      case FLOAT_TEXT -> ScalarParser.text(ScalarParser.floating(a[0].replace("-nan", "nan")));
      case FLOAT_JSON -> CanonicalJson.ofDouble(ScalarParser.floating(a[0].replace("-nan", "nan")));
      case FORMAT -> {
        OffsetDateTime value =
            OffsetDateTime.ofInstant(TemporalParser.instant(Long.parseLong(a[0])), ZoneId.of(a[1]));
        yield DateFormats.format(value, a[2], Integer.parseInt(a[3]));
      }
      case FORMAT_NUMBER -> NumberFormats.format(a[0], a[1]);
      case DIVIDE -> divide(new BigDecimal(a[0]), new BigDecimal(a[1]), Integer.parseInt(a[2]));
      case PICK -> throw new IllegalStateException("PICK works on whole vectors");
    };
  }

  public static String convert(String text, SqlType type, ZoneId zone) {
    return switch (type.kind()) {
      case NUMBER -> ScalarParser.number(text, type).unscaledValue().toString();
      case FLOAT -> Double.toString(ScalarParser.floating(text));
      case BOOLEAN -> Boolean.toString(ScalarParser.bool(text));
      case DATE -> Long.toString(TemporalParser.date(text).toEpochDay());
      case TIME -> TemporalParser.time(text, type).toString();
      default ->
          Long.toString(TemporalParser.epochMicros(TemporalParser.timestamp(text, type, zone)));
    };
  }

  private static void pick(DuckDBDataChunkReader in, DuckDBWritableVector out) {
    Map<String, Integer> wanted = new HashMap<>();
    DuckDBReadableVector objects = in.vector(0);
    for (long row = 0; row < in.rowCount(); row++) {
      if (row == 0) {
        for (String key : VariantScanner.elements(in.vector(1).getString(0))) {
          wanted.put(CanonicalJson.text(key), wanted.size());
        }
      }
      if (objects.isNull(row)) {
        out.setNull(row);
      } else {
        out.setString(
            row, String.join(ITEM_SEPARATOR, VariantScanner.pick(objects.getString(row), wanted)));
      }
    }
  }

  private static String vector(String array, int dimension) {
    List<Float> elements =
        VariantScanner.elements(array).stream()
            .map(each -> ScalarParser.isNumber(each) ? (float) Double.parseDouble(each) : Float.NaN)
            .toList();
    if (elements.size() != dimension || !elements.stream().allMatch(Float::isFinite)) {
      throw new SqlError(
          100071,
          "22000",
          "Array-like value being cast to a float vector has incorrect dimension or elements");
    }
    return CanonicalJson.array(elements.stream().map(CanonicalJson::ofDouble).toList());
  }

  private static @Nullable String element(List<String> elements, long index) {
    if (index < 0) {
      throw new SqlError(1852, "22023", "Invalid extraction path: the array index is negative.");
    }
    return index < elements.size() ? elements.get((int) index) : null;
  }

  private static @Nullable String separated(List<String> items) {
    return items.isEmpty() ? null : String.join(ITEM_SEPARATOR, items);
  }

  private static List<String> flatten(
      String json, String container, String path, String mode, boolean recursive) {
    List<List<String>> children = new ArrayList<>();
    for (String element :
        mode.equals("OBJECT") ? List.<String>of() : VariantScanner.elements(json)) {
      children.add(
          List.of(
              "null",
              path + "[" + children.size() + "]",
              String.valueOf(children.size()),
              element));
    }
    (mode.equals("ARRAY") ? Map.<String, String>of() : VariantScanner.members(json))
        .forEach(
            (key, value) -> {
              String step =
                  key.matches("\\w+") ? (path.isEmpty() ? "" : ".") + key : "['" + key + "']";
              children.add(List.of(CanonicalJson.quote(key), path + step, "null", value));
            });
    List<String> items = new ArrayList<>();
    for (List<String> child : children) {
      items.add(
          String.join(
              FIELD_SEPARATOR,
              child.get(0),
              CanonicalJson.quote(child.get(1)),
              child.get(2),
              child.get(3),
              container));
      if (recursive) {
        items.addAll(flatten(child.get(3), child.get(3), child.get(1), mode, true));
      }
    }
    return items;
  }

  private static String put(
      NavigableMap<String, String> members, String key, String value, boolean mayExist) {
    if (members.remove(key) != null && !mayExist) {
      throw new SqlError(100103, "22000", "Duplicate field key " + CanonicalJson.quote(key));
    }
    if (!value.isEmpty()) {
      members.put(key, value);
    }
    return CanonicalJson.object(members);
  }

  private static String divide(BigDecimal dividend, BigDecimal divisor, int scale) {
    if (divisor.signum() == 0) {
      throw SqlError.divisionByZero();
    }
    return dividend.divide(divisor, scale, RoundingMode.HALF_UP).unscaledValue().toString();
  }
}
