package dev.firn.standin.value;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.BiConsumer;

/**
 * Takes stored VARIANT values apart. {@link CanonicalJson} has checked them, so a scan is enough.
 */
public final class VariantScanner {
  private VariantScanner() {}

  /** The members of an object; other values have none. */
  public static NavigableMap<String, String> members(String json) {
    NavigableMap<String, String> members = new TreeMap<>();
    forEachMember(json, members::put);
    return members;
  }

  /** The members at the wanted positions, with an empty string for each that is absent. */
  public static String[] pick(String json, Map<String, Integer> wanted) {
    String[] picked = new String[wanted.size()];
    Arrays.fill(picked, "");
    forEachMember(
        json,
        (key, value) -> {
          Integer position = wanted.get(key);
          if (position != null) {
            picked[position] = value;
          }
        });
    return picked;
  }

  /** The elements of an array; other values have none. */
  public static List<String> elements(String json) {
    List<String> elements = new ArrayList<>();
    for (int start = 1; json.charAt(0) == '[' && start < json.length() - 1; ) {
      int end = endOfValue(json, start);
      elements.add(json.substring(start, end));
      start = end + 1;
    }
    return elements;
  }

  /** The result of TYPEOF. */
  public static String typeOf(String json) {
    return switch (json.charAt(0)) {
      case '{' -> "OBJECT";
      case '[' -> "ARRAY";
      case '"' -> "VARCHAR";
      case 'n' -> "NULL_VALUE";
      case 't', 'f' -> "BOOLEAN";
      default -> {
        if (json.chars().anyMatch(Character::isLetter)) {
          yield "DOUBLE";
        }
        yield json.contains(".") ? "DECIMAL" : "INTEGER";
      }
    };
  }

  /** Indented, as Snowflake sends a VARIANT to a client. */
  public static String pretty(String json) {
    StringBuilder out = new StringBuilder(json.length() + 32);
    int depth = 0;
    int at = 0;
    while (at < json.length()) {
      char c = json.charAt(at);
      int end = at + 1;
      if (c == '"') {
        end = endOfString(json, at);
        out.append(json, at, end);
      } else if (opens(c) && closes(json.charAt(end))) {
        out.append(json, at, ++end);
      } else if (opens(c) || c == ',') {
        depth += opens(c) ? 1 : 0;
        out.append(c).append('\n').append("  ".repeat(depth));
      } else if (closes(c)) {
        out.append('\n').append("  ".repeat(--depth)).append(c);
      } else {
        out.append(c).append(c == ':' ? " " : "");
      }
      at = end;
    }
    return out.toString();
  }

  private static void forEachMember(String json, BiConsumer<String, String> action) {
    for (int start = 1; json.charAt(0) == '{' && start < json.length() - 1; ) {
      int colon = endOfString(json, start);
      int end = endOfValue(json, colon + 1);
      action.accept(
          CanonicalJson.unquote(json.substring(start, colon)), json.substring(colon + 1, end));
      start = end + 1;
    }
  }

  /** Where the comma or bracket after a nested value is. */
  private static int endOfValue(String json, int start) {
    int depth = 0;
    int at = start;
    while (true) {
      char c = json.charAt(at);
      if (depth == 0 && (c == ',' || closes(c))) {
        return at;
      }
      depth += (opens(c) ? 1 : 0) - (closes(c) ? 1 : 0);
      at = c == '"' ? endOfString(json, at) : at + 1;
    }
  }

  private static int endOfString(String json, int start) {
    int quote = start;
    int backslashes;
    do {
      quote = json.indexOf('"', quote + 1);
      backslashes = 0;
      while (json.charAt(quote - 1 - backslashes) == '\\') {
        backslashes++;
      }
    } while (backslashes % 2 == 1);
    return quote + 1;
  }

  private static boolean opens(char c) {
    return c == '{' || c == '[';
  }

  private static boolean closes(char c) {
    return c == '}' || c == ']';
  }
}
