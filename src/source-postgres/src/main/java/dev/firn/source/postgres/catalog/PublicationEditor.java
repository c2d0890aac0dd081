package dev.firn.source.postgres.catalog;

import dev.firn.source.SourceException;
import dev.firn.source.postgres.connection.PostgresSession;
import dev.firn.source.postgres.connection.PostgresSql;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Adds tables to the publications and removes them, one at a time. The application's updates of a
 * table that has lost its identity fail until it is removed, so locks on other tables, however
 * many, must not hold that up.
 */
final class PublicationEditor {

  /**
   * @param table as SQL spells it
   * @param adds false if it removes the table
   */
  record Edit(PublicationAccess access, long oid, String table, boolean adds) {}

  private static final Logger LOG = LoggerFactory.getLogger(PublicationEditor.class);
  private static final String LOCK_TIMEOUT = "55P03";

  /** A timeout of 0 would be none. */
  private static final long NO_WAIT_MILLIS = 1;

  /** For all tables together. Autovacuum gives way to a wait past deadlock_timeout, a second. */
  static final long MAX_WAIT_MILLIS = 1200;

  /** New writers queue behind the request for a SHARE lock, so Firn waits only briefly. */
  static final long MAX_WRITERS_WAIT_MILLIS = 100;

  /** For this long after a wait in vain, a table is tried only without waiting. */
  private static final Duration BETWEEN_WAITS = Duration.ofSeconds(5);

  private final PostgresSession session;
  private final Map<Long, Instant> noWaitUntil = new HashMap<>();
  private Duration spent = Duration.ZERO;

  PublicationEditor(PostgresSession session) {
    this.session = session;
  }

  /** Says whether anything has changed. A table that is locked or gone is left for next time. */
  boolean edit(List<Edit> edits) {
    Instant start = Instant.now();
    noWaitUntil.values().removeIf(start::isAfter);
    boolean changed = false;
    List<Edit> waiting = new ArrayList<>();
    for (Edit edit : edits) {
      if (!edit.adds() && alter(edit, NO_WAIT_MILLIS)) {
        changed = true;
      } else {
        waiting.add(edit);
      }
    }
    waiting.sort(Comparator.comparing(Edit::adds));
    Instant deadline = Instant.now().plusMillis(MAX_WAIT_MILLIS);
    for (Edit edit : waiting) {
      changed |= alterBefore(deadline, edit);
    }
    spent = spent.plus(Duration.between(start, Instant.now()));
    return changed;
  }

  /** How long all edits so far have taken, which is mostly their waits for locks. */
  Duration spent() {
    return spent;
  }

  private boolean alterBefore(Instant deadline, Edit edit) {
    long left = Duration.between(Instant.now(), deadline).toMillis();
    boolean waits = left >= MAX_WRITERS_WAIT_MILLIS && !noWaitUntil.containsKey(edit.oid());
    boolean done = alter(edit, waits ? left : NO_WAIT_MILLIS);
    if (waits && !done) {
      noWaitUntil.put(edit.oid(), Instant.now().plus(BETWEEN_WAITS));
    }
    return done;
  }

  private String statements(Edit edit, long waitMillis) {
    String publication = edit.access().publication();
    if (edit.access().definer() != null) {
      return PublishFunction.call(
          session.settings(), publication, edit.oid(), edit.adds(), waitMillis);
    }
    String statements =
        "SET LOCAL lock_timeout = %d; ALTER PUBLICATION %s %s TABLE ONLY %s;"
            .formatted(
                waitMillis,
                PostgresSql.name(publication),
                edit.adds() ? "ADD" : "DROP",
                edit.table());
    if (edit.adds() && StaleDecodingBug.affects(session)) {
      // It must commit while no transaction is writing to the table.
      statements +=
          " SET LOCAL lock_timeout = %d; LOCK TABLE %s IN SHARE MODE;"
              .formatted(Math.min(waitMillis, MAX_WRITERS_WAIT_MILLIS), edit.table());
    }
    return statements;
  }

  private boolean alter(Edit edit, long waitMillis) {
    try {
      session.execute(
          "BEGIN ISOLATION LEVEL READ COMMITTED; " + statements(edit, waitMillis) + " COMMIT;");
      return true;
    } catch (SourceException e) {
      if (!session.isConnected()) {
        throw e;
      }
      session.execute("ROLLBACK");
      LOG.debug(
          LOCK_TIMEOUT.equals(e.sqlState()) ? "{} is locked" : "{} stays as it is",
          edit.table(),
          e);
      return false;
    }
  }
}
