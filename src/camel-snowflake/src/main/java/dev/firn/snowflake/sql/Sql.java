package dev.firn.snowflake.sql;

import static java.util.stream.Collectors.joining;

import java.util.Collection;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Spells names and values so that they stay text in a statement. */
public final class Sql {

  private Sql() {}

  public static String name(String name) {
    return '"' + name.replace("\"", "\"\"") + '"';
  }

  public static String text(@Nullable String text) {
    return text == null ? "NULL" : "'" + text.replace("\\", "\\\\").replace("'", "''") + "'";
  }

  /** The SET clause of an UPDATE, from the SQL of its columns and their values. */
  public static String set(Map<String, String> values) {
    return "SET " + list(values.entrySet(), value -> value.getKey() + " = " + value.getValue());
  }

  /** The items' spellings, with commas between them. */
  public static <T> String list(Collection<T> items, Function<T, String> spelling) {
    return items.stream().map(spelling).collect(joining(", "));
  }
}
