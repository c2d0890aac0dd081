package dev.firn.buffer.control;

import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.warehouse.storage.ListedTable;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * What a table stores, and how much of it Firn's MERGEs have lately rewritten, by estimate.
 *
 * @param retentionDays of Time Travel
 * @param since from when {@code rewrittenBytes} count
 */
public record TableFootprint(
    String target,
    long bytes,
    boolean isTransient,
    int retentionDays,
    Instant since,
    long rewrittenBytes) {
  private static final Duration DAY = Duration.ofDays(1);

  /** Keeps one large round from passing for every round. */
  private static final Duration MIN_OBSERVATION = Duration.ofHours(1);

  public static TableFootprint of(
      QualifiedName target, ListedTable listed, @Nullable TableFootprint before, Instant now) {
    return new TableFootprint(
        target.toString(),
        listed.bytes(),
        listed.isTransient(),
        listed.retentionDays(),
        before == null ? now : before.since,
        before == null ? 0 : before.rewrittenBytes);
  }

  /** What is older than a day fades. */
  public TableFootprint plus(long rewritten, Instant now) {
    boolean fades = since.isBefore(now.minus(DAY));
    return new TableFootprint(
        target,
        bytes,
        isTransient,
        retentionDays,
        fades ? now.minus(DAY) : since,
        (fades ? rewrittenPerDay(now) : rewrittenBytes) + rewritten);
  }

  public long rewrittenPerDay(Instant now) {
    long observed = Math.max(MIN_OBSERVATION.toSeconds(), Duration.between(since, now).toSeconds());
    return Math.round((double) rewrittenBytes / observed * DAY.toSeconds());
  }
}
