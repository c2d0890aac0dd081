package dev.firn.snowflake.channel;

import java.time.Duration;

/**
 * When rows are sent: at this many, at this many bytes of JSON, or this long after the last were.
 */
public record FlushPolicy(int rows, int bytes, Duration interval) {

  FlushPolicy atOnce() {
    return new FlushPolicy(rows, bytes, Duration.ZERO);
  }
}
