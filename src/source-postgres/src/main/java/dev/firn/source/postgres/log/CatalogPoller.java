package dev.firn.source.postgres.log;

import static java.util.Collections.min;

import dev.firn.source.SourceException;
import dev.firn.source.SourceTable;
import dev.firn.source.postgres.catalog.PostgresCatalog;
import dev.firn.source.postgres.catalog.PostgresTable;
import dev.firn.source.postgres.catalog.PostgresTable.Leaf;
import dev.firn.source.postgres.catalog.Publication;
import dev.firn.source.postgres.connection.PostgresSession;
import dev.firn.source.postgres.snapshot.XidSnapshot;
import dev.firn.source.postgres.value.PgTypeLookup;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Predicate;
import org.apache.commons.lang3.Range;
import org.jspecify.annotations.Nullable;

/**
 * Reads the catalog again and again, because the log announces a change to a table only with its
 * next row, and some changes never. A catalog snapshot takes effect when the stream has passed the
 * moment of it.
 */
final class CatalogPoller {

  /**
   * @param written the oids of tables outside the log that are due to be read again
   * @param sourceState to be stored along with its events
   * @param shown transactions that it is sure to show; its mark can lie after later ones
   */
  record CatalogSnapshot(
      long number,
      List<PostgresTable> tables,
      List<Long> written,
      Map<String, @Nullable String> sourceState,
      XidSnapshot shown) {}

  private static final Duration MIN_INTERVAL = Duration.ofSeconds(1);

  private static final Duration MAX_INTERVAL = Duration.ofSeconds(20);

  /** A large catalog is read for at most this share of the time. */
  private static final int INTERVAL_PER_READ_TIME = 30;

  private final PostgresSession session;
  private final PostgresSession slotSession;
  private final Publication publication;
  private final WalMarks marks;

  private final WriteCounts writes;
  private Map<Long, Leaf> leaves = Map.of();
  private Instant nextRefresh;
  private Duration lastRead = Duration.ZERO;
  private long count;
  private volatile List<SourceTable> commented = List.of();

  CatalogPoller(
      PostgresSession session,
      PostgresSession slotSession,
      Publication publication,
      WalMarks marks,
      WriteCounts writes) {
    this.session = session;
    this.slotSession = slotSession;
    this.publication = publication;
    this.marks = marks;
    this.writes = writes;

    this.nextRefresh = Instant.now().plus(session.settings().refreshInterval());
  }

  void step() throws InterruptedException {
    TimeUnit.MILLISECONDS.sleep(timedPoll().toMillis());
  }

  /**
   * Returns how long to wait. Until the next poll, a table that loses its identity cannot be
   * updated. So a wait for locks counts toward the interval, and one slow read does not count at
   * all.
   */
  private synchronized Duration timedPoll() {
    Instant start = Instant.now();
    Duration editedBefore = publication.timeEditing();
    poll();
    Duration editing = publication.timeEditing().minus(editedBefore);
    Duration read = Duration.between(start, Instant.now()).minus(editing);
    Duration rest = min(List.of(read, lastRead)).multipliedBy(INTERVAL_PER_READ_TIME);
    lastRead = read;
    return Range.of(MIN_INTERVAL, MAX_INTERVAL).fit(rest).minus(editing);
  }

  private void poll() {
    // Behind a backlog new tables are still published, but catalog snapshots do not pile up.
    if (marks.hasCatalogSnapshot()) {
      publication.update();
      return;
    }
    // Only once a catalog snapshot has been passed, or a long transaction might never be.
    if (count > 0 && publication.hasUnreadInserts(slotSession)) {
      throw SourceException.outage(
          "Firn connects again, to stream the inserts of tables without a replica identity.");
    }
    boolean refresh = Instant.now().isAfter(nextRefresh);
    if (refresh) {
      nextRefresh = Instant.now().plus(session.settings().refreshInterval());
    }
    marks.add(read(entry -> refresh && writes.isWritten(entry)), false);
  }

  List<SourceTable> commented() {
    return commented;
  }

  synchronized long markAfterCatalog() {
    return marks.add(read(entry -> true), true);
  }

  /** For a definition that the log has just shown. */
  synchronized CatalogSnapshot readNow() {
    CatalogSnapshot snapshot = read(entry -> false);
    marks.add(snapshot, true);
    return snapshot;
  }

  synchronized <T> T withTypes(Function<PgTypeLookup, T> use) {
    return use.apply(new PgTypeLookup(session));
  }

  private CatalogSnapshot read(Predicate<PostgresCatalog.Entry> due) {
    XidSnapshot shown = XidSnapshot.current(session);
    List<PostgresTable> tables = new ArrayList<>();
    List<Long> written = new ArrayList<>();
    Map<Long, Leaf> seen = new HashMap<>();
    writes.beforeRead();
    List<PostgresCatalog.Entry> entries = publication.update();
    writes.see(entries);
    for (PostgresCatalog.Entry entry : entries) {
      PostgresTable table = withEmptyPartitions(entry.table());
      tables.add(table);
      seen.putAll(table.storage().leaves());
      if (table.feed() == SourceTable.RowImage.NONE && due.test(entry)) {
        written.add(table.oid());
      }
    }
    leaves = seen;
    List<SourceTable> now = new PostgresCatalog(session).withComments(tables);
    if (!now.equals(commented)) {
      commented = now;
    }
    return new CatalogSnapshot(++count, tables, written, writes.takeUnstored(), shown);
  }

  /** Attaching an empty table, as pg_partman does each day, is no reason to read all the others. */
  private PostgresTable withEmptyPartitions(PostgresTable table) {
    if (!table.partitioned()) {
      return table;
    }
    Map<Long, Leaf> checked = new HashMap<>(table.storage().leaves());
    for (Map.Entry<Long, Leaf> entry : checked.entrySet()) {
      Leaf leaf = entry.getValue();
      Leaf earlier = leaves.get(entry.getKey());
      boolean empty =
          leaf.cameEmpty() || (earlier != null ? earlier.cameEmpty() : isEmpty(entry.getKey()));
      entry.setValue(new Leaf(leaf.file(), leaf.attached(), empty));
    }
    return table.withPartitions(checked);
  }

  /** Whether it is sure to have no rows now. Other kinds of table may keep theirs elsewhere. */
  synchronized boolean isEmpty(long partition) {
    try {
      return session.isTrue(
          """
          SELECT EXISTS (SELECT FROM pg_class c JOIN pg_am a ON a.oid = relam WHERE c.oid = ?::oid AND amname = 'heap'
            AND CASE WHEN set_config('lock_timeout', '10ms', true) <> '' THEN pg_relation_size(?::oid) = 0 END)""",
          partition,
          partition);
    } catch (SourceException locked) {
      if (!session.isConnected()) {
        throw locked;
      }
      return false;
    }
  }
}
