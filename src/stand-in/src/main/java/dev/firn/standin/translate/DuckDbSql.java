package dev.firn.standin.translate;

import dev.firn.standin.sql.SqlError;
import dev.firn.standin.sql.SqlType;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;

/** How types, literals and a few idioms are spelt in DuckDB. */
public final class DuckDbSql {
  /** The column of every stored table that identifies a row. */
  public static final String ROW_ID = "id";

  private static final Pattern CHEAP = Pattern.compile("\\w+");

  private DuckDbSql() {}

  /** An instant is stored in UTC, and a VARIANT as text. */
  public static String type(SqlType type) {
    return switch (type.kind()) {
      case NUMBER -> type.scale() == 0 ? "HUGEINT" : decimal(type.scale());
      case FLOAT -> "DOUBLE";
      case TEXT, VARIANT, OBJECT, ARRAY, GEOGRAPHY, GEOMETRY, VECTOR, NULL -> "VARCHAR";
      case BINARY -> "BLOB";
      case BOOLEAN, DATE, TIME -> type.kind().name();
      case TIMESTAMP_NTZ, TIMESTAMP_LTZ, TIMESTAMP_TZ -> "TIMESTAMP";
    };
  }

  /** DuckDB's parser stops at a NUL character, so such text travels as hex. */
  public static String literal(String text) {
    if (text.indexOf('\0') < 0) {
      return "'" + text.replace("'", "''") + "'";
    }
    String hex = HexFormat.of().formatHex(text.getBytes(StandardCharsets.UTF_8));
    return "decode(from_hex('" + hex + "'))";
  }

  public static String decimal(int scale) {
    return "DECIMAL(38," + scale + ")";
  }

  public static String cast(String sql, SqlType type) {
    return cast(sql, type(type));
  }

  public static String cast(String sql, String duckType) {
    return "CAST(" + sql + " AS " + duckType + ")";
  }

  public static String call(String function, String... arguments) {
    return call(function, List.of(arguments));
  }

  public static String call(String function, List<String> arguments) {
    return function + "(" + String.join(", ", arguments) + ")";
  }

  /** An expression that fails the statement for any row that reaches it. */
  static String fail(SqlError error) {
    return call("error", literal(error.packed()));
  }

  public static String when(String condition, String then, String otherwise) {
    return "CASE WHEN " + condition + " THEN " + then + " ELSE " + otherwise + " END";
  }

  /** Lets the body mention a value many times while it is written and computed once. */
  public static String once(String sql, UnaryOperator<String> body) {
    return CHEAP.matcher(sql).matches()
        ? body.apply(sql)
        : "list_transform([" + sql + "], lambda v: " + body.apply("v") + ")[1]";
  }

  /** Joins operands as a balanced tree, since DuckDB limits the depth of an expression. */
  public static String chain(String operator, List<String> operands) {
    if (operands.size() == 1) {
      return operands.get(0);
    }
    int half = operands.size() / 2;
    return "(%s %s %s)"
        .formatted(
            chain(operator, operands.subList(0, half)),
            operator,
            chain(operator, operands.subList(half, operands.size())));
  }
}
