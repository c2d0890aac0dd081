package dev.firn.standin.translate;

import dev.firn.standin.sql.SqlType;

/** A value under the exact name by which a statement can refer to it. */
public record NamedSql(String name, TypedSql term) {
  public NamedSql(String name, String sql, SqlType type) {
    this(name, new TypedSql(sql, type));
  }
}
