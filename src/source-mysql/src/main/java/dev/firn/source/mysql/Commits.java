package dev.firn.source.mysql;

import dev.firn.change.Origin;
import dev.firn.source.SourceException;
import java.time.Duration;
import java.util.Collection;
import java.util.HashSet;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A commit is in the binlog a moment before readers see it. This waits out that moment. */
final class Commits {

  private static final Duration MOMENT = Duration.ofSeconds(2);
  private static final long POLL_MILLIS = 5;

  private static final String COMMITTING =
      """
      SELECT THREAD_ID FROM performance_schema.threads
      WHERE TYPE = 'FOREGROUND' AND PROCESSLIST_COMMAND NOT IN ('Sleep', 'Daemon')
        AND (PROCESSLIST_STATE IN ('waiting for handler commit', 'query end', 'starting')
          OR PROCESSLIST_STATE LIKE 'Waiting for semi-sync ACK%')""";

  private final Server server;
  private @Nullable Set<Long> awaited;
  private @Nullable Boolean seesThreads;

  Commits(Server server) {
    this.server = server;
  }

  /**
   * Waits a moment for the commits that were under way at the first call.
   *
   * @return false if some still are: ask again
   */
  boolean await(TableName table) {
    if (!seesThreads()) {
      // The lock is granted once the table's writers have ended.
      boolean locked = server.tryLocking("LOCK TABLES " + table.sql() + " READ");
      server.execute("UNLOCK TABLES");
      return locked;
    }
    long deadline = System.nanoTime() + MOMENT.toNanos();
    Set<Long> threads = awaited == null ? committing() : awaited;
    while (!threads.isEmpty() && System.nanoTime() - deadline < 0) {
      pause();
      threads.retainAll(committing());
    }
    awaited = threads.isEmpty() ? null : threads;
    return threads.isEmpty();
  }

  /** Waits until reads see these changes. */
  void awaitVisible(TableName table, Collection<Origin> changes) {
    Set<String> transactions =
        changes.stream()
            .map(Origin::transaction)
            .filter(Objects::nonNull)
            .collect(Collectors.toSet());
    boolean byGtids = transactions.stream().allMatch(Bookmark::isGtid);
    long deadline = System.nanoTime() + Server.PATIENCE.toNanos();
    while (!(byGtids ? areExecuted(transactions) : await(table))) {
      if (System.nanoTime() - deadline > 0) {
        throw SourceException.outage(
            "Commits to %s are in the binlog of %s, but still not visible. Check whether the server waits for a replica."
                .formatted(table, server.settings()));
      }
      pause();
    }
  }

  private boolean areExecuted(Set<String> gtids) {
    return server.isTrue("SELECT GTID_SUBSET(?, @@global.gtid_executed)", String.join(",", gtids));
  }

  private boolean seesThreads() {
    if (seesThreads == null) {
      try {
        seesThreads = !server.text("SELECT 1 FROM performance_schema.threads LIMIT 1").isEmpty();
      } catch (SourceException e) {
        if (e.kind() != SourceException.Kind.REFUSED) {
          throw e;
        }
        seesThreads = false;
      }
    }
    return seesThreads;
  }

  private Set<Long> committing() {
    return new HashSet<>(server.query(COMMITTING, row -> row.getLong(1)));
  }

  private static void pause() {
    try {
      Thread.sleep(POLL_MILLIS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new SourceException(SourceException.Kind.OUTAGE, "The read was interrupted.", e);
    }
  }
}
