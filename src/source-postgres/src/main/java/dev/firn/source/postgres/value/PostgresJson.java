package dev.firn.source.postgres.value;

import dev.firn.change.TextBuffer;
import dev.firn.change.scalar.DecimalText;

/**
 * Writes the JSON of {@link PostgresValues#parse}'s value straight from the server's UTF-8, where
 * the two are all but the same.
 */
public final class PostgresJson {
  private PostgresJson() {}

  public static boolean covers(PgType.Form form) {
    return switch (form) {
      case INTEGER,
          FLOAT,
          BOOLEAN,
          TIMESTAMP,
          TIMESTAMPTZ,
          NUMERIC,
          DATE,
          TIME,
          JSON,
          VECTOR,
          TEXT ->
          true;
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
      case TIMESTAMP, TIMESTAMPTZ -> {
        out.write('"');
        out.write(text, start, length);
        out.truncate(PostgresTimestamps.toIso(form, out.array(), out.size() - length, out.size()));
        out.write('"');
        yield true;
      }
      case NUMERIC, DATE, TIME, JSON, VECTOR, TEXT -> out.tryWriteJsonString(text, start, length);
      case MONEY, BYTEA, HSTORE, GEOMETRY, ARRAY, COMPOSITE -> false;
    };
  }

  private static boolean tryWriteFloat(byte[] text, int start, int length, TextBuffer out) {
    int before = out.size();
    int end = start + length;
    out.write(text, start, length);
    if (DecimalText.endOfDigits(text, start + 1, end) == end) {
      out.writeAscii(".0");
    }
    boolean alike = DecimalText.isAsJavaPrints(out.array(), before, out.size());
    if (!alike) {
      out.truncate(before);
    }
    return alike;
  }
}
