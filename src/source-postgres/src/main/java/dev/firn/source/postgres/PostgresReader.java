package dev.firn.source.postgres;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.firn.change.Batches;
import dev.firn.change.Origin;
import dev.firn.change.TableId;
import dev.firn.source.Jdbc;
import dev.firn.source.LockWaiterWatch;
import dev.firn.source.SourceException;
import dev.firn.source.SourceTable;
import dev.firn.source.TableReader;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads tables by ranges of pages, as of one moment, or by key. */
final class PostgresReader implements TableReader {

  private static final int FIRST_LIMIT = 100;
  private static final int KEYS_PER_QUERY = 200;
  private static final int OVERRUN = 4;
  private static final Duration WRITERS_WAIT = Duration.ofMillis(200);

  /** In place of a ctid, which TimescaleDB's compressed rows lack. */
  private static final String NO_PLACE = "0";

  private static final Table.Column XMIN =
      new Table.Column(-2, "xmin", 28, -1, "xid", PgType.of(PgType.Form.INTEGER, -1), false, false);

  /** No such table, schema or column. */
  static final Set<String> GONE = Set.of("42P01", "3F000", "42703");

  /** With these, a range of ctids is read in their order and no further than asked. */
  private static final String BEGIN =
      """
      BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; SET LOCAL lock_timeout = '5s';
      SET LOCAL max_parallel_workers_per_gather = 0; SET LOCAL synchronize_seqscans = off;""";

  private static final String TREE =
      """
      WITH RECURSIVE tree (oid) AS (
        SELECT c.oid FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE nspname = ? AND relname = ?
        UNION SELECT inhrelid FROM pg_inherits JOIN tree ON inhparent = tree.oid)
      SELECT oid FROM tree""";

  private interface Work<T> {
    T run(Connection connection) throws SQLException, InterruptedException;
  }

  private final Server server;
  private final Map<TableId, Set<String>> writers = new HashMap<>();
  private final ReadSession session;
  private volatile boolean closed;
  private int limit = FIRST_LIMIT;

  PostgresReader(Server server) {
    this.server = server;
    this.session = new ReadSession(server, "snapshot");
  }

  @Override
  public long estimateRows(SourceTable table) {
    String estimate =
        """
        SELECT sum(greatest(reltuples, pg_stat_get_live_tuples(oid)))::bigint FROM pg_class
        WHERE relkind = 'r' AND oid IN (SELECT unnest(?::oid[]))""";
    return run(
        open -> {
          Stream<Long> leaves =
              new Catalog(server, open)
                  .read(table.id()).stream()
                      .flatMap(present -> present.storage().leaves().keySet().stream());
          return Sql.one(open, estimate, row -> row.getLong(1), Sql.oids(leaves));
        });
  }

  @Override
  public boolean awaitWriters(SourceTable table) {
    if (table.feed() == SourceTable.Feed.NONE) {
      return true;
    }
    TableId id = table.id();
    String holders =
        """
        SELECT virtualtransaction FROM pg_locks WHERE granted AND mode = 'RowExclusiveLock'
          AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
          AND relation IN (%s)"""
            .formatted(TREE);
    return run(
        open -> {
          List<String> now =
              Jdbc.query(open, holders, row -> row.getString(1), id.schema(), id.table());
          Set<String> awaited = writers.computeIfAbsent(table.id(), first -> new HashSet<>(now));
          awaited.retainAll(now);
          if (!awaited.isEmpty()) {
            TimeUnit.MILLISECONDS.sleep(WRITERS_WAIT.toMillis());
          }
          return awaited.isEmpty();
        });
  }

  @Override
  public void awaitVisible(SourceTable table, Collection<Origin> changes) {
    run(
        open -> {
          while (!changes.stream().allMatch(XidSnapshot.current(open)::sees)) {
            TimeUnit.MILLISECONDS.sleep(10);
          }
          return true;
        });
  }

  @Override
  public Range read(SourceTable table, @Nullable String cursor, int maxBytes) {
    return runGivingWay(
        table,
        open -> {
          Table present = lock(open, table);
          Instant time = now(open);
          PageCursor from = resume(open, present, cursor == null ? null : PageCursor.parse(cursor));
          if (from == null) {
            Jdbc.execute(open, "ROLLBACK");
            return new Range(List.of(), null, time);
          }
          Jdbc.execute(
              open,
              "SET LOCAL enable_seqscan = off; SET LOCAL enable_indexscan = off; SET LOCAL enable_bitmapscan = off");
          CopyRows copy =
              new CopyRows(
                  open,
                  "ctid",
                  columns(present, table),
                  source(open, present, from) + " LIMIT " + limit);
          List<Map<String, @Nullable Object>> rows = copy.next((long) OVERRUN * maxBytes);
          boolean more = !copy.hasEnded() || rows.size() == limit;
          PageCursor next = more ? from.at(copy.place()) : leafAfter(open, present, from.leaf());
          if (copy.hasEnded()) {
            Jdbc.execute(open, "ROLLBACK");
          } else {
            // The rows have grown much larger, and the rest of them could be gigabytes.
            session.disconnect();
          }
          if (more) {
            limit =
                (int)
                    Math.max(
                        1, Math.min(16L * limit, (long) maxBytes * rows.size() / copy.bytes()));
          }
          return new Range(rows, next == null ? null : next.text(), time);
        });
  }

  private static @Nullable PageCursor resume(
      Connection open, Table table, @Nullable PageCursor cursor) throws SQLException {
    if (cursor == null) {
      return leafAfter(open, table, 0);
    }
    Table.Leaf leaf = table.storage().leaves().get(cursor.leaf());
    if (leaf == null || leaf.file() != cursor.file()) {
      throw changed(table.id(), null);
    }
    return cursor;
  }

  private static @Nullable PageCursor leafAfter(Connection open, Table table, long oid)
      throws SQLException {
    Map.Entry<Long, Table.Leaf> next = new TreeMap<>(table.storage().leaves()).higherEntry(oid);
    if (next == null) {
      return null;
    }
    long pages =
        Sql.one(
            open,
            "SELECT pg_relation_size(?::oid) / current_setting('block_size')::int",
            row -> row.getLong(1),
            next.getKey());
    return new PageCursor(next.getKey(), next.getValue().file(), PageCursor.START, pages);
  }

  /** A grant on a table is none on its partitions or children; through it, all are searched. */
  private static String source(Connection open, Table table, PageCursor from) throws SQLException {
    ServerEncoding encoding = ServerEncoding.of(open);
    List<String> direct =
        Jdbc.query(
            open,
            encoding.selecting(
                "SELECT {oid::regclass} FROM pg_class WHERE oid = ?::oid AND has_table_privilege(oid, 'SELECT') AND has_schema_privilege(relnamespace, 'USAGE') AND NOT relrowsecurity"),
            row -> row.getString(1),
            from.leaf());
    return direct.isEmpty() || !encoding.isSpellable(direct.get(0)) || table.needsColumnAliases()
        ? table.rowsWhere("tableoid = " + from.leaf() + " AND " + from.condition())
        : "ONLY " + encoding.name(direct.get(0)) + " WHERE " + from.condition();
  }

  @Override
  public FrozenTable freeze(SourceTable table) {
    LockWaiterWatch watch = LockWaiterWatch.start(table.id(), session);
    try {
      return watch.guard(() -> freeze(table, watch));
    } catch (RuntimeException e) {
      watch.close();
      throw e;
    }
  }

  private FrozenTable freeze(SourceTable table, LockWaiterWatch watch) {
    return run(
        open -> {
          Table present = lock(open, table);
          XidSnapshot snapshot = XidSnapshot.current(open);
          Instant time = now(open);
          CopyRows copy =
              new CopyRows(open, NO_PLACE, columns(present, table), present.rowsWhere("TRUE"));
          return new FrozenTable() {
            @Override
            public Range next(int maxBytes) {
              List<Map<String, @Nullable Object>> rows =
                  watch.guard(() -> run(same -> copy.next(maxBytes)));
              return new Range(rows, copy.hasEnded() ? null : copy.place(), time);
            }

            @Override
            public boolean includes(Origin change) {
              return snapshot.sees(change);
            }

            @Override
            public void close() {
              watch.close();
              session.disconnect();
            }
          };
        });
  }

  @Override
  public List<Map<String, @Nullable Object>> readByKey(
      SourceTable table, List<Map<String, @Nullable Object>> keys) {
    return readVersions(table, keys).stream().map(RowVersion::row).toList();
  }

  @Override
  public List<RowVersion> readVersions(
      SourceTable table, List<Map<String, @Nullable Object>> keys) {
    return runGivingWay(
        table,
        open -> {
          Table present = lock(open, table);
          // An extension's type, like citext, has its = in the extension's schema.
          Jdbc.execute(
              open,
              "SELECT set_config('search_path', 'pg_catalog, ' || string_agg(extnamespace::regnamespace::text, ', '), true) FROM pg_extension");
          List<Table.Column> columns = new ArrayList<>(columns(present, table));
          // A foreign table, or a compressed one, has no xmin.
          if (table.feed() != SourceTable.Feed.NONE) {
            columns.add(XMIN);
          }
          List<RowVersion> rows = new ArrayList<>();
          for (List<Map<String, @Nullable Object>> some : Batches.of(keys, KEYS_PER_QUERY)) {
            String any = some.stream().map(key -> condition(present, key)).collect(joining(" OR "));
            new CopyRows(open, NO_PLACE, columns, present.rowsWhere(any))
                .next(Long.MAX_VALUE)
                .forEach(row -> rows.add(version(row)));
          }
          Jdbc.execute(open, "ROLLBACK");
          return rows;
        });
  }

  private static RowVersion version(Map<String, @Nullable Object> row) {
    Object xmin = row.remove(XMIN.name());
    return new RowVersion(row, change -> Long.valueOf(XidSnapshot.lowXid(change)).equals(xmin));
  }

  private static String condition(Table table, Map<String, @Nullable Object> key) {
    return key.entrySet().stream()
        .map(
            part ->
                Values.equalTo(
                    table.column(part.getKey()).orElseThrow(() -> changed(table.id(), null)),
                    part.getValue()))
        .collect(joining(" AND ", "(", ")"));
  }

  /**
   * The lock comes before the snapshot, which would see a table that was rewritten since as empty.
   */
  private Table lock(Connection open, SourceTable table) throws SQLException {
    if (isUnspellable(server, open, table.id())) {
      throw Server.refused("It cannot be read, because " + Identity.unspellable(table.id()));
    }
    Jdbc.execute(open, BEGIN + "LOCK TABLE " + Sql.name(table.id()) + " IN ACCESS SHARE MODE");
    return new Catalog(server, open).read(table.id()).orElseThrow(() -> changed(table.id(), null));
  }

  static boolean isUnspellable(Server server, Connection open, TableId table) throws SQLException {
    return ServerEncoding.looksReplaced(Sql.name(table))
        && !ServerEncoding.of(open).isUtf8()
        && new Catalog(server, open).read(table).isEmpty();
  }

  private static List<Table.Column> columns(Table present, SourceTable wanted) {
    return wanted.columns().stream()
        .map(
            column ->
                present
                    .column(column.name())
                    .filter(found -> found.sourceType().equals(column.sourceType()))
                    .orElseThrow(() -> changed(wanted.id(), null)))
        .toList();
  }

  private static Instant now(Connection open) throws SQLException {
    return Sql.one(
        open,
        "SELECT clock_timestamp()",
        row -> row.getObject(1, OffsetDateTime.class).toInstant());
  }

  private static SourceException changed(Object what, @Nullable Throwable cause) {
    return new SourceException(
        SourceException.Kind.TABLE_CHANGED, what + " changed while it was being read", cause);
  }

  private <T> T runGivingWay(SourceTable table, Work<T> work) {
    return LockWaiterWatch.retrying(
        () -> LockWaiterWatch.during(table.id(), session, () -> run(work)));
  }

  private <T> T run(Work<T> work) {
    try {
      Connection open = session.connection();
      if (closed) {
        throw new SQLException("the read was cancelled");
      }
      return work.run(open);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw server.explain(e);
    } catch (SQLException | RuntimeException e) {
      session.disconnect();
      throw e instanceof SQLException sql
              && GONE.contains(requireNonNullElse(sql.getSQLState(), ""))
          ? changed("A table", e)
          : server.explain(e);
    }
  }

  @Override
  public void close() {
    closed = true;
    session.disconnect();
  }
}
