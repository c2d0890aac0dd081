package dev.firn.snowflake.files;

import java.time.Duration;

/**
 * What became of a file.
 *
 * @param rows how many of its rows the table got; negative where Snowflake no longer knows
 */
record FileLoadResult(long rows) {
  static final FileLoadResult UNKNOWN = new FileLoadResult(-1);

  /** Snowflake's load history lasts 14 days. A day is left for clocks that differ. */
  static final Duration HISTORY_RETENTION = Duration.ofDays(13);

  /** How far a search of that history starts before a file was made, for the same reason. */
  static final Duration CLOCK_SLACK = Duration.ofHours(2);

  /** The history spells a status with spaces and in mixed case. */
  static boolean hasEnded(String status) {
    return status.matches("(?i)LOADED|PARTIALLY[ _]LOADED|LOAD[ _]FAILED");
  }

  /** Of two reports on one file, that of the load itself. */
  FileLoadResult larger(FileLoadResult other) {
    return other.rows > rows ? other : this;
  }
}
