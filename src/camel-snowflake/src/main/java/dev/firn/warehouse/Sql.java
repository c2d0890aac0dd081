package dev.firn.warehouse;

import static java.util.stream.Collectors.joining;

import java.util.Collection;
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

  /** The items' spellings, with commas between them. */
  public static <T> String list(Collection<T> items, Function<T, String> spelling) {
    return items.stream().map(spelling).collect(joining(", "));
  }
}
