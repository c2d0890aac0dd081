package dev.firn.warehouse.chunk;

import dev.firn.change.Digests;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.warehouse.SnowflakeTypes;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A chunk on the stage, whose name has what its rows share. Part of a stored format. */
public record ChunkFile(long firstSeq, int rows, Instant time, long schemaVersion) {
  /**
   * Each row's {@code seq}, for a COPY. The parts count from the end, since the folder may have
   * some.
   */
  static final String SEQ =
      "CAST(SPLIT_PART(METADATA$FILENAME, '_', -4) AS NUMBER(38,0)) + METADATA$FILE_ROW_NUMBER - 1";

  static final String TIME =
      "CAST(REPLACE(SPLIT_PART(METADATA$FILENAME, '_', -2), 'h', ':') AS "
          + SnowflakeTypes.INSTANT
          + ")";

  private static final Pattern NAME =
      Pattern.compile("1_(\\d+)_(\\d+)_([-\\d.ThZ]+)_(\\d+)\\.csv\\.zst");

  /** Where the chunks for a change log lie on a stage, which other pipelines may use too. */
  public static String folder(QualifiedName log) {
    return "firn/chunks/%s/%s/".formatted(log.name(), Digests.hex(log.schemaSql()));
  }

  /** Empty for any other file. */
  public static Optional<ChunkFile> parse(String path) {
    Matcher name = NAME.matcher(path.substring(path.lastIndexOf('/') + 1));
    if (!name.matches()) {
      return Optional.empty();
    }
    return Optional.of(
        new ChunkFile(
            Long.parseLong(name.group(1)),
            Integer.parseInt(name.group(2)),
            Instant.parse(name.group(3).replace('h', ':')),
            Long.parseLong(name.group(4))));
  }

  /** Not every file system takes a colon. */
  public String name() {
    String at = time.truncatedTo(ChronoUnit.MICROS).toString().replace(':', 'h');
    return "1_%s_%s_%s_%s.csv.zst".formatted(firstSeq, rows, at, schemaVersion);
  }

  long lastSeq() {
    return firstSeq + rows - 1;
  }
}
