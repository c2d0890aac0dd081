package dev.firn.warehouse.changelog;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.firn.change.scalar.ByteSearch;
import dev.firn.change.scalar.DecimalText;
import dev.firn.change.scalar.Utf8Text;

/** Finds the ends of JSON's strings and numbers in UTF-8, without making an object of them. */
public final class JsonBytes {
  /** In place of an end, where the bytes are not what was looked for. */
  public static final int INVALID = -1;

  private static final String ESCAPES = "\"\\/bfnrt";
  private static final String ESCAPED = "\"\\/\b\f\n\r\t";
  private static final int UNICODE_ESCAPE_LENGTH = 6;

  private JsonBytes() {}

  /**
   * Just past the string that starts here with its quote. Half a surrogate pair is invalid, and so
   * are bytes that are not UTF-8.
   */
  public static int endOfString(byte[] json, int from, int to) {
    if (from >= to || json[from] != '"') {
      return INVALID;
    }
    for (int at = endOfPlainText(json, from + 1, to); at < to; at = endOfPlainText(json, at, to)) {
      if (json[at] == '"') {
        return at + 1;
      }
      at = json[at] == '\\' ? endOfEscape(json, at, to) : endOfSequence(json, at, to);
      if (at == INVALID) {
        break;
      }
    }
    return INVALID;
  }

  /** Past the ASCII that a string holds as it is. Looks at eight bytes at a time. */
  static int endOfPlainText(byte[] json, int from, int to) {
    for (int at = from; at < to; at += Long.BYTES) {
      long marks = ByteSearch.specialInJson(ByteSearch.word(json, at));
      if (marks != 0) {
        return Math.min(to, at + ByteSearch.first(marks));
      }
    }
    return to;
  }

  private static int endOfEscape(byte[] json, int from, int to) {
    if (from + 1 < to && (json[from + 1] == '"' || ESCAPES.indexOf(json[from + 1]) >= 0)) {
      return from + 2;
    }
    int unit = escapedUnit(json, from, to);
    int end = from + UNICODE_ESCAPE_LENGTH;
    if (unit == INVALID || Character.isLowSurrogate((char) unit)) {
      return INVALID;
    } else if (!Character.isHighSurrogate((char) unit)) {
      return end;
    }
    return Character.isLowSurrogate((char) escapedUnit(json, end, to))
        ? end + UNICODE_ESCAPE_LENGTH
        : INVALID;
  }

  private static int escapedUnit(byte[] json, int from, int to) {
    if (from + UNICODE_ESCAPE_LENGTH > to || json[from] != '\\' || json[from + 1] != 'u') {
      return INVALID;
    }
    int unit = 0;
    for (int at = from + 2; at < from + UNICODE_ESCAPE_LENGTH; at++) {
      int digit = Character.digit(json[at], 16);
      if (digit < 0) {
        return INVALID;
      }
      unit = 16 * unit + digit;
    }
    return unit;
  }

  private static int endOfSequence(byte[] utf8, int from, int to) {
    int length = Utf8Text.characterLength(utf8, from, to);
    return length == 0 ? INVALID : from + length;
  }

  /**
   * Writes what lies between a valid string's quotes as UTF-8, which is never longer.
   *
   * @return the length written
   */
  static int unescape(byte[] json, int from, int to, byte[] utf8) {
    int length = 0;
    int at = from;
    while (at < to) {
      byte next = json[at];
      if (next != '\\') {
        utf8[length++] = next;
        at++;
      } else if (json[at + 1] == '"') {
        utf8[length++] = '"';
        at += 2;
      } else if (json[at + 1] != 'u') {
        utf8[length++] = (byte) ESCAPED.charAt(ESCAPES.indexOf(json[at + 1]));
        at += 2;
      } else {
        StringBuilder units = new StringBuilder();
        for (int end = endOfEscape(json, at, to); at < end; at += UNICODE_ESCAPE_LENGTH) {
          units.append((char) escapedUnit(json, at, to));
        }
        for (byte each : units.toString().getBytes(UTF_8)) {
          utf8[length++] = each;
        }
      }
    }
    return length;
  }

  /** What lies between a valid string's quotes. */
  static String text(byte[] json, int from, int to) {
    byte[] utf8 = new byte[to - from];
    return new String(utf8, 0, unescape(json, from, to, utf8), UTF_8);
  }

  static int endOfNumber(byte[] json, int from, int to) {
    int end = endOfDecimal(json, from, to);
    if (end == INVALID || end == to || (json[end] != 'e' && json[end] != 'E')) {
      return end;
    }
    boolean signed = end + 1 < to && (json[end + 1] == '-' || json[end + 1] == '+');
    return endOfSomeDigits(json, end + (signed ? 2 : 1), to);
  }

  /** Of a number up to its exponent. */
  static int endOfDecimal(byte[] json, int from, int to) {
    int end = endOfInteger(json, from, to);
    return end != INVALID && end < to && json[end] == '.'
        ? endOfSomeDigits(json, end + 1, to)
        : end;
  }

  /** Of a number up to its fraction. */
  static int endOfInteger(byte[] json, int from, int to) {
    int start = from < to && json[from] == '-' ? from + 1 : from;
    return start < to && json[start] == '0' ? start + 1 : endOfSomeDigits(json, start, to);
  }

  private static int endOfSomeDigits(byte[] json, int from, int to) {
    int end = DecimalText.endOfDigits(json, from, to);
    return end == from ? INVALID : end;
  }

  /** Of a string, a number, a boolean or null. */
  public static int endOfScalar(byte[] json, int from, int to) {
    return switch (from < to ? json[from] : 0) {
      case '"' -> endOfString(json, from, to);
      case 't' -> endOfWord("true", json, from, to);
      case 'f' -> endOfWord("false", json, from, to);
      case 'n' -> endOfWord("null", json, from, to);
      default -> endOfNumber(json, from, to);
    };
  }

  private static int endOfWord(String word, byte[] json, int from, int to) {
    for (int i = 0; i < word.length(); i++) {
      if (from + i >= to || json[from + i] != word.charAt(i)) {
        return INVALID;
      }
    }
    return from + word.length();
  }
}
