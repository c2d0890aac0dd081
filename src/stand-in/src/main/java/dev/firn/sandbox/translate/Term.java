package dev.firn.sandbox.translate;

import dev.firn.sandbox.sql.Type;
import org.jspecify.annotations.Nullable;

/**
 * A DuckDB expression and its Snowflake type. The SQL needs no further parentheses.
 *
 * @param constant the value of a text or number literal
 */
record Term(String sql, Type type, @Nullable String constant) {
  static final Term NULL = new Term("NULL", Type.NULL);

  Term(String sql, Type type) {
    this(sql, type, null);
  }

  static Term text(String value) {
    int length = Math.max(1, value.codePointCount(0, value.length()));
    return new Term(Duck.literal(value), new Type(Type.Kind.TEXT, length, 0), value);
  }

  boolean is(Type.Kind kind) {
    return type.is(kind);
  }
}
