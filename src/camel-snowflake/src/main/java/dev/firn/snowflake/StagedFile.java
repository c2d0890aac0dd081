package dev.firn.snowflake;

import java.time.Duration;
import java.time.Instant;

/**
 * A file of rows, as its name describes it. No name is ever used for other content.
 *
 * @param stream a digest of the stream that the offsets count in
 * @param way {@link #BY_COPY}, or the end of the name of the pipe that loads it
 */
record StagedFile(
    Turn turn, String stream, long first, long last, long rows, Instant madeAt, String way) {
  static final String BY_COPY = "COPY";
  static final String FORM = Turn.FORM + "_\\p{XDigit}{16}(?:_\\d{1,19}){4}_\\p{Alnum}+";

  static StagedFile parse(String stem) {
    String[] parts = stem.split("_", -1);
    return new StagedFile(
        Turn.parse(parts[0]),
        parts[1],
        Long.parseLong(parts[2]),
        Long.parseLong(parts[3]),
        Long.parseLong(parts[4]),
        Instant.ofEpochSecond(Long.parseLong(parts[5])),
        parts[6]);
  }

  String stem() {
    return "%s_%s_%s_%s_%s_%s_%s"
        .formatted(turn, stream, first, last, rows, madeAt.getEpochSecond(), way);
  }

  String name() {
    return Ledger.VERSION + stem() + ".json.gz";
  }

  boolean isOf(String streamName) {
    return stream.equals(Slugs.digest(streamName));
  }

  boolean isPiped() {
    return !way.equals(BY_COPY);
  }

  Duration age() {
    return Duration.between(madeAt, Instant.now());
  }
}
