package dev.firn.warehouse.changelog;

import static dev.firn.warehouse.changelog.JsonBytes.INVALID;
import static java.nio.charset.StandardCharsets.US_ASCII;

import com.fasterxml.jackson.core.io.NumberOutput;
import dev.firn.change.ValueType;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;

/**
 * Decides whether Snowflake's PARSE_JSON would take a document and leave all of it as it is. Each
 * method that reads a part of it returns that part's end, or {@link JsonBytes#INVALID}.
 */
final class VariantCompatibility {
  private static final int MOST_DEPTH = 500;
  private static final int LONGEST_NUMBER = 1000;
  private static final int LONGEST_KEY = 50_000;

  /** Up to so many keys are compared with each other, which is cheaper than a set of them. */
  private static final int FEW_KEYS = 24;

  private final byte[] json;
  private final int to;

  /** The start and the end of each key so far of the objects that are open, without its quotes. */
  private int[] keys = new int[32];

  private int keysEnd;

  private VariantCompatibility(byte[] json, int to) {
    this.json = json;
    this.to = to;
  }

  static boolean holdsExactly(byte[] utf8, int from, int to) {
    VariantCompatibility document = new VariantCompatibility(utf8, to);
    return document.value(from, 0) == to;
  }

  /** With the spaces around it. */
  private int value(int from, int depth) {
    int start = skipSpaces(from);
    int end =
        switch (byteAt(start)) {
          case '{' -> depth < MOST_DEPTH ? object(start, depth + 1) : INVALID;
          case '[' -> depth < MOST_DEPTH ? array(start, depth + 1) : INVALID;
          case '"', 't', 'f', 'n' -> JsonBytes.endOfScalar(json, start, to);
          default -> number(start);
        };
    return end == INVALID ? INVALID : skipSpaces(end);
  }

  private int array(int from, int depth) {
    int at = skipSpaces(from + 1);
    if (byteAt(at) != ']') {
      at = value(at, depth);
      while (byteAt(at) == ',') {
        at = value(at + 1, depth);
      }
    }
    return byteAt(at) == ']' ? at + 1 : INVALID;
  }

  private int object(int from, int depth) {
    int firstKey = keysEnd;
    int at = skipSpaces(from + 1);
    if (byteAt(at) != '}') {
      at = member(at, depth);
      while (byteAt(at) == ',') {
        at = member(skipSpaces(at + 1), depth);
      }
    }
    boolean valid = byteAt(at) == '}' && areDistinct(firstKey);
    keysEnd = firstKey;
    return valid ? at + 1 : INVALID;
  }

  private int member(int from, int depth) {
    int end = JsonBytes.endOfString(json, from, to);
    if (end == INVALID
        || (end - from > LONGEST_KEY
            && JsonBytes.text(json, from + 1, end - 1).length() > LONGEST_KEY)) {
      return INVALID;
    }
    if (keysEnd == keys.length) {
      keys = Arrays.copyOf(keys, 2 * keysEnd);
    }
    keys[keysEnd++] = from + 1;
    keys[keysEnd++] = end - 1;
    int colon = skipSpaces(end);
    return byteAt(colon) == ':' ? value(colon + 1, depth) : INVALID;
  }

  private boolean areDistinct(int firstKey) {
    if (keysEnd - firstKey > 2 * FEW_KEYS) {
      return areDistinctAsText(firstKey);
    }
    for (int key = firstKey; key < keysEnd; key += 2) {
      int start = keys[key];
      int end = keys[key + 1];
      // With escapes, equal keys can be spelt in different ways.
      if (JsonBytes.endOfPlainText(json, start, to) != end) {
        return areDistinctAsText(firstKey);
      }
      for (int other = firstKey; other < key; other += 2) {
        if (keys[other + 1] - keys[other] == end - start
            && Arrays.equals(json, start, end, json, keys[other], keys[other + 1])) {
          return false;
        }
      }
    }
    return true;
  }

  private boolean areDistinctAsText(int firstKey) {
    Set<String> seen = new HashSet<>();
    for (int key = firstKey; key < keysEnd; key += 2) {
      if (!seen.add(JsonBytes.text(json, keys[key], keys[key + 1]))) {
        return false;
      }
    }
    return true;
  }

  private int number(int from) {
    int end = JsonBytes.endOfDecimal(json, from, to);
    boolean plain = byteAt(end) != 'e' && byteAt(end) != 'E';
    if (plain && end - from < ValueType.MOST_DIGITS) {
      return end;
    }
    end = JsonBytes.endOfNumber(json, from, to);
    return end != INVALID
            && end - from <= LONGEST_NUMBER
            && isExact(new String(json, from, end - from, US_ASCII), plain)
        ? end
        : INVALID;
  }

  /** A number with an exponent, or too wide for NUMBER, becomes a double. */
  private static boolean isExact(String digits, boolean plain) {
    try {
      BigDecimal number = new BigDecimal(digits);
      if (plain && ValueType.fitsNumber(number.precision(), number.scale())) {
        return true;
      }
      double nearest = Double.parseDouble(digits);
      return Double.isFinite(nearest)
          && new BigDecimal(NumberOutput.toString(nearest, true)).compareTo(number) == 0;
    } catch (NumberFormatException exponentTooLarge) {
      return false;
    }
  }

  private int skipSpaces(int from) {
    int at = from;
    while (at < to && json[at] <= ' ' && isSpace(json[at])) {
      at++;
    }
    return at;
  }

  private static boolean isSpace(byte next) {
    return next == ' ' || next == '\n' || next == '\t' || next == '\r';
  }

  /** Zero outside the document. */
  private byte byteAt(int at) {
    return at != INVALID && at < to ? json[at] : 0;
  }
}
