package dev.firn.snowflake;

import java.time.Duration;

/**
 * When rows are sent: at this many, at this many bytes of JSON, or this long after the last were.
 */
record Flush(int rows, int bytes, Duration interval) {

  Flush atOnce() {
    return new Flush(rows, bytes, Duration.ZERO);
  }
}
