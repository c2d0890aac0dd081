package dev.firn.standin.value;

import dev.firn.standin.sql.SqlError;
import java.util.Arrays;

/**
 * Checks and measures a CSV file as its bytes pass. It refuses what Snowflake refuses and DuckDB
 * would let through, such as a blank line, and what the two might read differently.
 */
public final class CsvSyntax {
  private static final byte[] BYTE_ORDER_MARK = {(byte) 0xef, (byte) 0xbb, (byte) 0xbf};

  private long records;
  private int fields;
  private long longestRecord;

  // Positions count from the start of the file.
  private long passed;
  private long recordStart;
  private long fieldStart;
  private long afterQuote = -1;
  private int commas;
  private boolean quoted;

  public long records() {
    return records;
  }

  /** How many each record has. */
  public int fields() {
    return fields;
  }

  /** In bytes. */
  public long longestRecord() {
    return longestRecord;
  }

  public static SqlError mismatch(int found, int expected) {
    return new SqlError(
        100080,
        "22000",
        "Number of columns in file (%s) does not match the expected number (%s)"
            .formatted(found, expected));
  }

  /** Takes the next bytes of the file. */
  public void accept(byte[] bytes, int length) {
    if (passed == 0 && length >= 3 && Arrays.equals(bytes, 0, 3, BYTE_ORDER_MARK, 0, 3)) {
      recordStart = BYTE_ORDER_MARK.length;
      fieldStart = recordStart;
    }
    for (int i = next(bytes, 0, length); i < length; i = next(bytes, i + 1, length)) {
      long at = passed + i;
      if (quoted) {
        if (bytes[i] == '"') {
          quoted = false;
          afterQuote = at + 1;
        }
      } else if (bytes[i] == ',') {
        endField(at);
        commas++;
      } else if (bytes[i] == '\n') {
        endRecord(at);
      } else if (bytes[i] == '"' && (at == fieldStart || at == afterQuote)) {
        quoted = true;
      } else if (bytes[i] == '"' || bytes[i] == '\r') {
        throw SqlError.unsupported("CSV with a quote or carriage return in an unenclosed field");
      }
    }
    passed += length;
  }

  /** The last record needs no line feed. */
  public void end() {
    if (quoted) {
      throw malformed(100067, "matching enclosing character '\"' not found before end of file");
    } else if (passed > recordStart) {
      endRecord(passed);
    }
  }

  /** Skips bytes that cannot matter. */
  private int next(byte[] bytes, int from, int length) {
    int at = from;
    for (; at + Long.BYTES <= length; at += Long.BYTES) {
      long word = ByteWords.at(bytes, at);
      long marks = ByteWords.equal(word, '"');
      if (!quoted) {
        marks |= ByteWords.equal(word, ',') | ByteWords.below(word, ' ');
      }
      if (marks != 0) {
        return at + ByteWords.first(marks);
      }
    }
    return at;
  }

  private void endField(long at) {
    if (afterQuote > fieldStart && afterQuote != at) {
      throw malformed(100065, "Found a character instead of a delimiter after an enclosed field");
    }
    fieldStart = at + 1;
  }

  private void endRecord(long at) {
    endField(at);
    if (at == recordStart) {
      throw malformed(100068, "End of record reached while expected to parse a column");
    } else if (records > 0 && commas + 1 != fields) {
      throw mismatch(commas + 1, fields);
    }
    fields = commas + 1;
    commas = 0;
    records++;
    longestRecord = Math.max(longestRecord, at + 1 - recordStart);
    recordStart = at + 1;
  }

  private SqlError malformed(int code, String text) {
    return new SqlError(code, "22000", text + ", in row " + (records + 1));
  }
}
