package dev.firn.source.postgres.value;

import static dev.firn.change.scalar.TemporalText.DATE_LENGTH;

/** Respells the server's timestamps as ISO 8601 does. */
public final class PostgresTimestamps {

  private static final int UTC_LENGTH = "+00".length();

  private PostgresTimestamps() {}

  /**
   * Works in place, and returns the new end. One that is infinite, before year 1 or after 9999
   * stays as the server prints it.
   */
  public static int toIso(PgType.Form form, byte[] text, int from, int to) {
    // Only a year of four digits puts the space there, and only BC ends with that letter.
    if (to - from <= DATE_LENGTH || text[from + DATE_LENGTH] != ' ' || text[to - 1] == 'C') {
      return to;
    }
    text[from + DATE_LENGTH] = 'T';
    if (form == PgType.Form.TIMESTAMP) {
      return to;
    }
    text[to - UTC_LENGTH] = 'Z';
    return to - UTC_LENGTH + 1;
  }
}
