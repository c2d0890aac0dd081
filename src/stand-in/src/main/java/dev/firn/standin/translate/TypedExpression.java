package dev.firn.standin.translate;

import dev.firn.standin.sql.SqlType;
import org.jspecify.annotations.Nullable;

/**
 * A DuckDB expression and its Snowflake type. The SQL needs no further parentheses.
 *
 * @param constant the value of a text or number literal
 */
public record TypedExpression(String sql, SqlType type, @Nullable String constant) {
  public static final TypedExpression NULL = new TypedExpression("NULL", SqlType.NULL);

  public TypedExpression(String sql, SqlType type) {
    this(sql, type, null);
  }

  public static TypedExpression text(String value) {
    int length = Math.max(1, value.codePointCount(0, value.length()));
    return new TypedExpression(
        DuckDbSql.literal(value), new SqlType(SqlType.Kind.TEXT, length, 0), value);
  }

  public boolean is(SqlType.Kind kind) {
    return type.is(kind);
  }
}
