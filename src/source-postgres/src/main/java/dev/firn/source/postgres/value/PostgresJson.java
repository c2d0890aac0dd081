package dev.firn.source.postgres.value;

import dev.firn.change.TextBuffer;

/**
 * Writes the JSON of {@link PostgresValues#parse}'s value straight from the server's UTF-8, where
 * the two are all but the same.
 */
public final class PostgresJson {
  private static final int DATE_LENGTH = "2024-02-29".length();
  private static final int UTC_LENGTH = "+00".length();

  /** Up to so many digits, no other decimal that is as short stands for the same double. */
  private static final int EXACT_DIGITS = 15;

  /** Java writes an exponent from 10^7 on, and below 10^-3. */
  private static final int PLAIN_DIGITS = 7;

  private static final int PLAIN_ZEROS = 3;

  private PostgresJson() {}

  public static boolean covers(PgType.Form form) {
    return switch (form) {
      case INTEGER, FLOAT, BOOLEAN, TIMESTAMP, TIMESTAMPTZ, NUMERIC, DATE, TIME, JSON, TEXT -> true;
      case MONEY, BYTEA, HSTORE, GEOMETRY, ARRAY, COMPOSITE -> false;
    };
  }

  /** Returns false, having written nothing, for a value that needs to be parsed. */
  public static boolean tryWrite(
      PgType.Form form, byte[] text, int start, int length, TextBuffer out) {
    return switch (form) {
      case INTEGER -> {
        out.write(text, start, length);
        yield true;
      }
      case BOOLEAN -> {
        out.writeAscii(text[start] == 't' ? "true" : "false");
        yield true;
      }
      case FLOAT -> tryWriteFloat(text, start, length, out);
      case TIMESTAMP, TIMESTAMPTZ ->
          tryWriteTimestamp(text, start, length, form == PgType.Form.TIMESTAMPTZ, out);
      case NUMERIC, DATE, TIME, JSON, TEXT -> out.tryWriteJsonString(text, start, length);
      case MONEY, BYTEA, HSTORE, GEOMETRY, ARRAY, COMPOSITE -> false;
    };
  }

  private static boolean tryWriteFloat(byte[] text, int start, int length, TextBuffer out) {
    int end = start + length;
    int first = text[start] == '-' ? start + 1 : start;
    int point = end;
    int zeros = 0;
    boolean leading = true;
    for (int at = first; at < end; at++) {
      if (text[at] == '.') {
        point = at;
      } else if (text[at] < '0' || text[at] > '9') {
        return false;
      } else {
        leading &= text[at] == '0';
        zeros += leading ? 1 : 0;
      }
    }
    if (point - first > PLAIN_DIGITS || zeros > PLAIN_ZEROS || end - first > EXACT_DIGITS + 1) {
      return false;
    }
    out.write(text, start, length);
    if (point == end) {
      out.writeAscii(".0");
    }
    return true;
  }

  private static boolean tryWriteTimestamp(
      byte[] text, int start, int length, boolean utc, TextBuffer out) {
    // Only BC ends with a letter, and only a year of four digits puts the space there.
    if (length <= DATE_LENGTH
        || text[start + DATE_LENGTH] != ' '
        || text[start + length - 1] > '9') {
      return false;
    }
    out.write('"');
    out.write(text, start, DATE_LENGTH);
    out.write('T');
    out.write(text, start + DATE_LENGTH + 1, length - DATE_LENGTH - 1 - (utc ? UTC_LENGTH : 0));
    out.writeAscii(utc ? "Z\"" : "\"");
    return true;
  }
}
