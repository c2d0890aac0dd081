package dev.firn.source.postgres.snapshot;

import static java.util.stream.Collectors.joining;

import dev.firn.change.ChangeOrigin;
import dev.firn.change.ListPartitions;
import dev.firn.change.TableId;
import dev.firn.source.LockWaiterWatch;
import dev.firn.source.SourceColumn;
import dev.firn.source.SourceException;
import dev.firn.source.SourceTable;
import dev.firn.source.TableReader;
import dev.firn.source.TableReader.RowRange;
import dev.firn.source.TableReader.RowVersion;
import dev.firn.source.postgres.catalog.PostgresCatalog;
import dev.firn.source.postgres.catalog.PostgresTable;
import dev.firn.source.postgres.catalog.ReplicaIdentity;
import dev.firn.source.postgres.connection.PostgresServer;
import dev.firn.source.postgres.connection.PostgresSession;
import dev.firn.source.postgres.connection.PostgresSql;
import dev.firn.source.postgres.connection.ServerEncoding;
import dev.firn.source.postgres.value.PgType;
import dev.firn.source.postgres.value.PostgresValues;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Reads tables by ranges of pages, as of one moment, or by key. */
public final class PostgresTableReader implements TableReader {

  private static final int FIRST_LIMIT = 100;
  private static final int KEYS_PER_QUERY = 200;
  private static final int OVERRUN = 4;
  private static final Duration WRITERS_WAIT = Duration.ofMillis(200);

  /** In place of a ctid, which TimescaleDB's compressed rows lack. */
  private static final String NO_PLACE = "0";

  private static final PostgresTable.Column XMIN =
      new PostgresTable.Column(
          -2, "xmin", 28, -1, "xid", PgType.of(PgType.Form.INTEGER, -1), false, false);

  /** With these, a range of ctids is read in their order and no further than asked. */
  private static final String BEGIN =
      """
      BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL lock_timeout = '5s';
      SET LOCAL max_parallel_workers_per_gather = 0; SET LOCAL synchronize_seqscans = off;""";

  private static final String WRITERS =
      """
      WITH RECURSIVE tree (oid) AS (
        SELECT c.oid FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE nspname = ? AND relname = ?
        UNION SELECT inhrelid FROM pg_inherits JOIN tree ON inhparent = tree.oid)
      SELECT virtualtransaction FROM pg_locks WHERE granted AND mode = 'RowExclusiveLock'
        AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
        AND relation IN (SELECT oid FROM tree)""";

  private final Map<TableId, Set<String>> writers = new HashMap<>();
  private final PostgresReadSession reads;

  private int limit = FIRST_LIMIT;

  public PostgresTableReader(PostgresServer server) {
    this.reads = new PostgresReadSession(server, "snapshot", session -> {});
  }

  @Override
  public long estimateRows(SourceTable table) {
    String estimate =
        """
        SELECT sum(greatest(reltuples, pg_stat_get_live_tuples(oid)))::bigint FROM pg_class
        WHERE relkind = 'r' AND oid IN (SELECT unnest(?::oid[]))""";
    Optional<PostgresTable> present =
        reads.run(table.id(), session -> new PostgresCatalog(session).read(table.id()));
    String leaves =
        PostgresSql.oids(
            present.stream().flatMap(found -> found.storage().leaves().keySet().stream()));
    return reads.run(table.id(), session -> session.number(estimate, leaves));
  }

  @Override
  public boolean hasRows(SourceTable table, int least) {
    return reads.runGivingWay(
        table.id(),
        session -> {
          String some =
              "SELECT FROM %s LIMIT %s".formatted(lock(session, table).rowsWhere("TRUE"), least);
          long rows = session.number("SELECT count(*) FROM (" + some + ") AS r");
          session.execute("ROLLBACK");
          return rows >= least;
        });
  }

  @Override
  public boolean awaitWriters(SourceTable table) {
    if (table.feed() == SourceTable.RowImage.NONE) {
      return true;
    }
    TableId id = table.id();

    List<String> now =
        reads.run(
            id,
            session -> session.query(WRITERS, row -> row.getString(1), id.schema(), id.table()));
    Set<String> awaited = writers.computeIfAbsent(id, first -> new HashSet<>(now));
    awaited.retainAll(now);
    if (!awaited.isEmpty()) {
      TableReader.pause(WRITERS_WAIT);
    }
    return awaited.isEmpty();
  }

  @Override
  public void awaitVisible(SourceTable table, Collection<ChangeOrigin> changes) {
    while (!changes.stream().allMatch(reads.run(table.id(), XidSnapshot::current)::sees)) {
      TableReader.pause(Duration.ofMillis(10));
    }
  }

  @Override
  public RowRange read(SourceTable table, @Nullable String cursor, int maxBytes) {
    return reads.runGivingWay(table.id(), session -> readRange(session, table, cursor, maxBytes));
  }

  private RowRange readRange(
      PostgresSession session, SourceTable table, @Nullable String cursor, int maxBytes) {
    PostgresTable present = lock(session, table);
    Instant time = session.now();
    CtidCursor from = resume(session, present, cursor == null ? null : CtidCursor.parse(cursor));
    if (from == null) {
      session.execute("ROLLBACK");
      return new RowRange(List.of(), null, time);
    }
    session.execute(
        "SET LOCAL enable_seqscan = off; SET LOCAL enable_indexscan = off; SET LOCAL enable_bitmapscan = off");
    String range = source(session, present, from) + " LIMIT " + limit;
    CopyOutRows copy = new CopyOutRows(session, "ctid", columns(present, table), range);
    List<Map<String, @Nullable Object>> rows = copy.next((long) OVERRUN * maxBytes);
    boolean more = !copy.hasEnded() || rows.size() == limit;
    CtidCursor next = more ? from.at(copy.place()) : leafAfter(session, present, from.leaf());
    if (copy.hasEnded()) {
      session.execute("ROLLBACK");
    } else {
      // The rows have grown much larger, and the rest of them could be gigabytes.
      reads.disconnect();
    }
    if (more) {
      long fitting = (long) maxBytes * rows.size() / copy.bytes();
      limit = (int) Math.max(1, Math.min(16L * limit, fitting));
    }
    return new RowRange(rows, next == null ? null : next.text(), time);
  }

  private static @Nullable CtidCursor resume(
      PostgresSession session, PostgresTable table, @Nullable CtidCursor cursor) {
    if (cursor == null) {
      return leafAfter(session, table, 0);
    }
    PostgresTable.Leaf leaf = table.storage().leaves().get(cursor.leaf());
    if (leaf == null || leaf.file() != cursor.file()) {
      throw PostgresReadSession.changed(table.id());
    }
    return cursor;
  }

  private static @Nullable CtidCursor leafAfter(
      PostgresSession session, PostgresTable table, long oid) {
    Map.Entry<Long, PostgresTable.Leaf> next =
        new TreeMap<>(table.storage().leaves()).higherEntry(oid);
    if (next == null) {
      return null;
    }
    long pages =
        session.number(
            "SELECT pg_relation_size(?::oid) / current_setting('block_size')::int", next.getKey());
    return new CtidCursor(next.getKey(), next.getValue().file(), CtidCursor.START, pages);
  }

  /** A grant on a table is none on its partitions or children; through it, all are searched. */
  private static String source(PostgresSession session, PostgresTable table, CtidCursor from) {
    ServerEncoding encoding = session.encoding();
    List<String> direct =
        session.queryEncoded(
            "SELECT {oid::regclass} FROM pg_class WHERE oid = ?::oid AND has_table_privilege(oid, 'SELECT') AND has_schema_privilege(relnamespace, 'USAGE') AND NOT relrowsecurity",
            row -> row.getString(1),
            from.leaf());
    return direct.isEmpty() || !encoding.isSpellable(direct.get(0)) || table.needsColumnAliases()
        ? table.rowsWhere("tableoid = " + from.leaf() + " AND " + from.condition())
        : "ONLY " + encoding.name(direct.get(0)) + " WHERE " + from.condition();
  }

  @Override
  public ConsistentRead openConsistentRead(SourceTable table) {
    LockWaiterWatch watch = LockWaiterWatch.start(table.id(), reads);
    try {
      return watch.guard(
          () -> reads.run(table.id(), session -> beginConsistentRead(session, table, watch)));
    } catch (RuntimeException e) {
      watch.close();
      throw e;
    }
  }

  private ConsistentRead beginConsistentRead(
      PostgresSession session, SourceTable table, LockWaiterWatch watch) {
    PostgresTable present = lock(session, table);
    XidSnapshot snapshot = XidSnapshot.current(session);
    Instant time = session.now();
    CopyOutRows copy =
        new CopyOutRows(session, NO_PLACE, columns(present, table), present.rowsWhere("TRUE"));
    return new ConsistentRead() {
      @Override
      public RowRange next(int maxBytes) {
        List<Map<String, @Nullable Object>> rows =
            watch.guard(() -> reads.run(table.id(), same -> copy.next(maxBytes)));
        return new RowRange(rows, copy.hasEnded() ? null : copy.place(), time);
      }

      @Override
      public boolean includes(ChangeOrigin change) {
        return snapshot.sees(change);
      }

      @Override
      public void close() {
        watch.close();
        reads.disconnect();
      }
    };
  }

  @Override
  public List<Map<String, @Nullable Object>> readByKey(
      SourceTable table, List<Map<String, @Nullable Object>> keys) {
    return readVersions(table, keys).stream().map(RowVersion::row).toList();
  }

  @Override
  public List<RowVersion> readVersions(
      SourceTable table, List<Map<String, @Nullable Object>> keys) {
    return reads.runGivingWay(table.id(), session -> readVersions(session, table, keys));
  }

  private static List<RowVersion> readVersions(
      PostgresSession session, SourceTable table, List<Map<String, @Nullable Object>> keys) {
    PostgresTable present = lock(session, table);
    // An extension's type, like citext, has its = in the extension's schema.
    session.execute(
        "SELECT set_config('search_path', 'pg_catalog, ' || string_agg(extnamespace::regnamespace::text, ', '), true) FROM pg_extension");
    List<PostgresTable.Column> columns = columns(present, table);
    // A foreign table, or a compressed one, has no xmin.
    if (table.feed() != SourceTable.RowImage.NONE) {
      columns.add(XMIN);
    }
    List<RowVersion> rows = new ArrayList<>();
    for (List<Map<String, @Nullable Object>> some : ListPartitions.of(keys, KEYS_PER_QUERY)) {
      String any = some.stream().map(key -> condition(present, key)).collect(joining(" OR "));
      new CopyOutRows(session, NO_PLACE, columns, present.rowsWhere(any))
          .next(Long.MAX_VALUE)
          .forEach(row -> rows.add(version(row)));
    }
    session.execute("ROLLBACK");
    return rows;
  }

  private static RowVersion version(Map<String, @Nullable Object> row) {
    Object xmin = row.remove(XMIN.name());
    return new RowVersion(row, change -> Long.valueOf(XidSnapshot.lowXid(change)).equals(xmin));
  }

  private static String condition(PostgresTable table, Map<String, @Nullable Object> key) {
    StringJoiner all = new StringJoiner(" AND ", "(", ")");
    key.forEach(
        (name, value) -> {
          PostgresTable.Column column =
              table.column(name).orElseThrow(() -> PostgresReadSession.changed(table.id()));
          all.add(PostgresValues.equalTo(name, column.type(), column.sourceType(), value));
        });
    return all.toString();
  }

  /**
   * The lock comes before the snapshot, which would see a table that was rewritten since as empty.
   */
  private static PostgresTable lock(PostgresSession session, SourceTable table) {
    if (new PostgresCatalog(session).isUnspellable(table.id())) {
      throw SourceException.refused(
          "It cannot be read, because " + ReplicaIdentity.unspellable(table.id()));
    }
    session.execute(BEGIN + "LOCK TABLE " + PostgresSql.name(table.id()) + " IN ACCESS SHARE MODE");
    return new PostgresCatalog(session)
        .read(table.id())
        .orElseThrow(() -> PostgresReadSession.changed(table.id()));
  }

  private static List<PostgresTable.Column> columns(PostgresTable present, SourceTable wanted) {
    List<PostgresTable.Column> columns = new ArrayList<>();
    for (SourceColumn column : wanted.columns()) {
      Optional<PostgresTable.Column> same =
          present
              .column(column.name())
              .filter(found -> found.sourceType().equals(column.sourceType()));
      columns.add(same.orElseThrow(() -> PostgresReadSession.changed(wanted.id())));
    }
    return columns;
  }

  @Override
  public void close() {
    reads.close();
  }
}
