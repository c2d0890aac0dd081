package dev.firn.source.mysql.ddl;

import java.time.Instant;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What a QUERY event says of its session, as far as that bears on the values that DDL writes.
 *
 * @param timeZone null if the statement did not use it
 * @param fullUnicode whether its literals reached the server's parser as UTF-8
 * @param explicitTimestamps whether a TIMESTAMP that does not say so can be NULL
 * @param second in which the statement began; null where that is unknown
 * @param micros into that second; 0 if the statement did not use them, and -1 if unknown
 */
record StatementSettings(
    long sqlMode,
    @Nullable String timeZone,
    boolean fullUnicode,
    boolean explicitTimestamps,
    @Nullable Instant second,
    long micros) {
  static final StatementSettings UNKNOWN = new StatementSettings(0, null, false, false, null, 0);

  private static final long STRICT_TRANS_TABLES = 1L << 21;
  private static final long STRICT_ALL_TABLES = 1L << 22;
  private static final long PAD_CHAR_TO_FULL_LENGTH = 1L << 31;

  /** Whether an ALTER fails rather than cut a value off or replace it. */
  boolean isStrict() {
    return (sqlMode & (STRICT_TRANS_TABLES | STRICT_ALL_TABLES)) != 0;
  }

  StatementSettings begunIn(Instant other) {
    return new StatementSettings(sqlMode, timeZone, fullUnicode, explicitTimestamps, other, micros);
  }

  Optional<Instant> began() {
    return Optional.ofNullable(second)
        .filter(start -> micros >= 0)
        .map(start -> start.plus(micros, ChronoUnit.MICROS));
  }

  boolean padsChar() {
    return (sqlMode & PAD_CHAR_TO_FULL_LENGTH) != 0;
  }

  /** Empty for SYSTEM and for a region, whose rules are the server's own. */
  Optional<ZoneOffset> offset() {
    if ("UTC".equalsIgnoreCase(timeZone)) {
      return Optional.of(ZoneOffset.UTC);
    }
    return Optional.ofNullable(timeZone)
        .filter(zone -> zone.matches("[+-]\\d\\d:\\d\\d"))
        .map(ZoneOffset::of);
  }
}
