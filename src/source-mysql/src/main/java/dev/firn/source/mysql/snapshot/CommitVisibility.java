package dev.firn.source.mysql.snapshot;

import dev.firn.change.ChangeOrigin;
import dev.firn.source.SourceException;
import dev.firn.source.TableReader;
import dev.firn.source.mysql.connection.MySqlSession;
import dev.firn.source.mysql.connection.MySqlTableName;
import dev.firn.source.mysql.connection.ServerDialect;
import dev.firn.source.mysql.log.BinlogOffset;
import java.time.Duration;
import java.util.Collection;
import java.util.HashSet;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A commit is in the binlog a moment before readers see it. This waits out that moment. */
final class CommitVisibility {

  private static final Duration MAX_WAIT = Duration.ofSeconds(2);
  private static final Duration POLL_INTERVAL = Duration.ofMillis(5);

  private static final String COMMITTING =
      """
      SELECT THREAD_ID FROM performance_schema.threads
      WHERE TYPE = 'FOREGROUND' AND PROCESSLIST_COMMAND NOT IN ('Sleep', 'Daemon')
        AND (PROCESSLIST_STATE IN ('waiting for handler commit', 'query end', 'starting')
          OR PROCESSLIST_STATE LIKE 'Waiting for semi-sync ACK%')""";

  private final MySqlSession session;
  private @Nullable Set<Long> awaited;
  private @Nullable Boolean seesThreads;

  CommitVisibility(MySqlSession session) {
    this.session = session;
  }

  /**
   * Waits a moment for the commits that were under way at the first call.
   *
   * @return false if some still are: ask again
   */
  boolean await(MySqlTableName table) {
    ServerDialect server = session.dialect().server();
    if (server.confirmsCommits(session)) {
      return true;
    } else if (!server.hasPerformanceSchema() || !seesThreads()) {
      // The lock is granted once the table's writers have ended.
      boolean locked = server.tryLockingTable(session, table);
      session.execute("UNLOCK TABLES");
      return locked;
    }
    long deadline = System.nanoTime() + MAX_WAIT.toNanos();
    Set<Long> threads = awaited == null ? committing() : awaited;
    while (!threads.isEmpty() && System.nanoTime() - deadline < 0) {
      TableReader.pause(POLL_INTERVAL);
      threads.retainAll(committing());
    }
    awaited = threads.isEmpty() ? null : threads;
    return threads.isEmpty();
  }

  /** Waits until reads see these changes. */
  void awaitVisible(MySqlTableName table, Collection<ChangeOrigin> changes) {
    Set<String> transactions =
        changes.stream()
            .map(ChangeOrigin::transaction)
            .filter(Objects::nonNull)
            .collect(Collectors.toSet());
    boolean byGtids = transactions.stream().allMatch(BinlogOffset::isGtid);
    long deadline = System.nanoTime() + MySqlSession.NETWORK_TIMEOUT.toNanos();
    while (!(byGtids ? areExecuted(transactions) : await(table))) {
      if (System.nanoTime() - deadline > 0) {
        throw SourceException.outage(
            "Commits to %s are in the binlog of %s, but still not visible. Check whether the server waits for a replica."
                .formatted(table, session.settings()));
      }
      TableReader.pause(POLL_INTERVAL);
    }
  }

  private boolean areExecuted(Set<String> gtids) {
    return session.isTrue("SELECT GTID_SUBSET(?, @@global.gtid_executed)", String.join(",", gtids));
  }

  private boolean seesThreads() {
    if (seesThreads == null) {
      try {
        seesThreads = !session.text("SELECT 1 FROM performance_schema.threads LIMIT 1").isEmpty();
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
    return new HashSet<>(session.query(COMMITTING, row -> row.getLong(1)));
  }
}
