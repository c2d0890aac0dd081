package dev.firn.standin.translate;

import dev.firn.standin.sql.SqlType;
import org.jspecify.annotations.Nullable;

/**
 * A DuckDB expression and its Snowflake type. The SQL needs no further parentheses.
 *
 * @param constant the value of a text or number literal
 */
public record TypedSql(String sql, SqlType type, @Nullable String constant) {
  public static final TypedSql NULL = new TypedSql("NULL", SqlType.NULL);

  public TypedSql(String sql, SqlType type) {
    this(sql, type, null);
  }

  public static TypedSql text(String value) {
    int length = Math.max(1, value.codePointCount(0, value.length()));
    return new TypedSql(DuckDbSql.literal(value), new SqlType(SqlType.Kind.TEXT, length, 0), value);
  }

  public static TypedSql cast(String sql, SqlType type) {
    return new TypedSql(DuckDbSql.cast(sql, type), type);
  }

  public boolean is(SqlType.Kind kind) {
    return type.is(kind);
  }
}
