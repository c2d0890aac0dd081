package dev.firn.snowflake.files;

import java.time.Duration;
import java.time.Instant;

/**
 * A file of rows, as its name describes it. No name is ever used for other content.
 *
 * @param stream a digest of the stream that the offsets count in
 * @param loadMethod {@link #BY_COPY}, or the end of the name of the pipe that loads it
 */
record StagedFile(
    WriterTurn turn,
    String stream,
    long first,
    long last,
    long rows,
    Instant madeAt,
    String loadMethod) {
  static final String BY_COPY = "COPY";
  static final String FORM = WriterTurn.FORM + "_\\p{XDigit}{16}(?:_\\d{1,19}){4}_\\p{Alnum}+";

  static StagedFile parse(String stem) {
    String[] parts = stem.split("_", -1);
    return new StagedFile(
        WriterTurn.parse(parts[0]),
        parts[1],
        Long.parseLong(parts[2]),
        Long.parseLong(parts[3]),
        Long.parseLong(parts[4]),
        Instant.ofEpochSecond(Long.parseLong(parts[5])),
        parts[6]);
  }

  String stem() {
    return "%s_%s_%s_%s_%s_%s_%s"
        .formatted(turn, stream, first, last, rows, madeAt.getEpochSecond(), loadMethod);
  }

  String name() {
    return StageCommitLog.VERSION + stem() + ".json.gz";
  }

  boolean isOf(String streamName) {
    return stream.equals(SafeNames.digest(streamName));
  }

  boolean isPiped() {
    return !loadMethod.equals(BY_COPY);
  }

  Duration age() {
    return Duration.between(madeAt, Instant.now());
  }
}
