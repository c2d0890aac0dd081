package dev.firn.load;

import dev.firn.snowflake.IngestException;
import java.util.HashSet;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Notices that Snowflake keeps refusing one kind of file, so that load can do without them. */
final class StageRefusals {

  private static final Logger LOG = LoggerFactory.getLogger(StageRefusals.class);

  /** A stage that was dropped is refused once, and made again by the next attempt. */
  private static final int MOST_REFUSALS = 2;

  private final String consequence;

  /** Those in which Snowflake has refused a file, since it last took one. */
  private final Set<Object> attempts = new HashSet<>();

  StageRefusals(String consequence) {
    this.consequence = consequence;
  }

  synchronized boolean persist() {
    return attempts.size() >= MOST_REFUSALS;
  }

  synchronized void clear() {
    attempts.clear();
  }

  /**
   * Counts a failure if it is a refusal.
   *
   * @param attempt differs each time the route is started over
   */
  synchronized void note(Object attempt, Throwable failure) {
    if (failure instanceof IngestException refusal
        && refusal.reason() == IngestException.Reason.PERMANENT
        && attempts.add(attempt)
        && attempts.size() == MOST_REFUSALS) {
      LOG.warn("Until a restart, {}: {}", consequence, refusal.getMessage());
    }
  }
}
