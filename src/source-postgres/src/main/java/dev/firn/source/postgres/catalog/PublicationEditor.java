package dev.firn.source.postgres.catalog;

import dev.firn.source.SourceException;
import dev.firn.source.postgres.connection.PostgresSession;
import dev.firn.source.postgres.connection.PostgresSql;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Adds tables to the publication and removes them, one at a time. The application's updates of a
 * table that has lost its identity fail until it is removed, so locks on other tables, however
 * many, must not hold that up.
 */
final class PublicationEditor {

  private static final Logger LOG = LoggerFactory.getLogger(PublicationEditor.class);
  private static final String LOCK_TIMEOUT = "55P03";

  /** A timeout of 0 would be none. */
  private static final long NO_WAIT_MILLIS = 1;

  /** For all tables together. Autovacuum gives way to a wait past deadlock_timeout, a second. */
  private static final long MAX_WAIT_MILLIS = 1200;

  /** New writers queue behind the request for a SHARE lock, so Firn waits only briefly. */
  private static final long MAX_WRITERS_WAIT_MILLIS = 100;

  /** For this long after a wait in vain, a table is tried only without waiting. */
  private static final Duration BETWEEN_WAITS = Duration.ofSeconds(5);

  private final PostgresSession session;
  private final String publication;
  private final Map<String, Instant> noWaitUntil = new HashMap<>();
  private Duration spent = Duration.ZERO;

  PublicationEditor(PostgresSession session, String publication) {
    this.session = session;
    this.publication = publication;
  }

  /** Says whether anything has changed. A table that is locked or gone is left for next time. */
  boolean edit(List<String> removed, List<String> added) {
    Instant start = Instant.now();
    noWaitUntil.values().removeIf(start::isAfter);
    List<String> locked = new ArrayList<>();
    for (String table : removed) {
      if (!alter("DROP", table, NO_WAIT_MILLIS, false)) {
        locked.add(table);
      }
    }
    boolean changed = locked.size() < removed.size();
    Instant deadline = Instant.now().plusMillis(MAX_WAIT_MILLIS);
    for (String table : locked) {
      changed |= alterBefore(deadline, "DROP", table, false);
    }
    boolean betweenWriters = !added.isEmpty() && StaleDecodingBug.affects(session);
    for (String table : added) {
      changed |= alterBefore(deadline, "ADD", table, betweenWriters);
    }
    spent = spent.plus(Duration.between(start, Instant.now()));
    return changed;
  }

  /** How long all edits so far have taken, which is mostly their waits for locks. */
  Duration spent() {
    return spent;
  }

  private boolean alterBefore(Instant deadline, String verb, String table, boolean betweenWriters) {
    long left = Duration.between(Instant.now(), deadline).toMillis();
    boolean waits = left >= MAX_WRITERS_WAIT_MILLIS && !noWaitUntil.containsKey(table);
    boolean done = alter(verb, table, waits ? left : NO_WAIT_MILLIS, betweenWriters);
    if (waits && !done) {
      noWaitUntil.put(table, Instant.now().plus(BETWEEN_WAITS));
    }
    return done;
  }

  /**
   * @param betweenWriters whether to commit only while no transaction is writing to the table
   */
  private boolean alter(String verb, String table, long waitMillis, boolean betweenWriters) {
    String statements =
        "SET LOCAL lock_timeout = %d; ALTER PUBLICATION %s %s TABLE ONLY %s;"
            .formatted(waitMillis, PostgresSql.name(publication), verb, table);
    if (betweenWriters) {
      statements +=
          " SET LOCAL lock_timeout = %d; LOCK TABLE %s IN SHARE MODE;"
              .formatted(Math.min(waitMillis, MAX_WRITERS_WAIT_MILLIS), table);
    }
    try {
      session.execute("BEGIN; " + statements + " COMMIT;");
      return true;
    } catch (SourceException e) {
      if (!session.isConnected()) {
        throw e;
      }
      session.execute("ROLLBACK");
      LOG.debug(LOCK_TIMEOUT.equals(e.sqlState()) ? "{} is locked" : "{} stays as it is", table, e);
      return false;
    }
  }
}
