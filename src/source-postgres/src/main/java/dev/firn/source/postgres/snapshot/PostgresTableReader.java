package dev.firn.source.postgres.snapshot;

import static java.util.stream.Collectors.joining;

import dev.firn.change.ChangeOrigin;
import dev.firn.change.ListPartitions;
import dev.firn.change.RowSink;
import dev.firn.change.TableId;
import dev.firn.source.SourceTable;
import dev.firn.source.TableReader;
import dev.firn.source.TableReader.RowRange;
import dev.firn.source.TableReader.RowVersion;
import dev.firn.source.postgres.catalog.InsertPublication;
import dev.firn.source.postgres.catalog.LeafSelector;
import dev.firn.source.postgres.catalog.PostgresCatalog;
import dev.firn.source.postgres.catalog.PostgresTable;
import dev.firn.source.postgres.connection.PostgresServer;
import dev.firn.source.postgres.connection.PostgresSession;
import dev.firn.source.postgres.connection.PostgresSql;
import dev.firn.source.postgres.value.PgType;
import dev.firn.source.postgres.value.PostgresValues;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Reads tables by ranges of pages, as of one moment, or by key. */
public final class PostgresTableReader implements TableReader {

  private static final int KEYS_PER_QUERY = 200;
  private static final Duration WRITERS_WAIT = Duration.ofMillis(200);

  private static final PostgresTable.Column XMIN =
      new PostgresTable.Column(
          -2, "xmin", 28, -1, "xid", PgType.of(PgType.Form.INTEGER, -1), false, false);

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
  private final TableLocker locker;
  private final RangeReader ranges;

  /**
   * @param isAheadOfStream whether a table has taken its name later than the stream has come
   */
  public PostgresTableReader(PostgresServer server, Predicate<PostgresTable> isAheadOfStream) {
    this(server, isAheadOfStream, session -> {});
  }

  PostgresTableReader(
      PostgresServer server,
      Predicate<PostgresTable> isAheadOfStream,
      Consumer<PostgresSession> beforeRead) {
    this.locker = new TableLocker(isAheadOfStream);
    this.reads = new PostgresReadSession(server, "snapshot", session -> {}, beforeRead);
    this.ranges = new RangeReader(reads, locker);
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
            present.stream().flatMap(found -> LeafSelector.leaves(found, table.part()).stream()));
    return reads.run(table.id(), session -> session.number(estimate, leaves));
  }

  @Override
  public boolean hasRows(SourceTable table, int least) {
    return reads.runGivingWay(
        table.id(),
        session -> {
          PostgresTable present = locker.lock(session, table.id());
          long rows = 0;
          if (table.part() == null) {
            rows = count(session, present.rowsWhere("TRUE"), least);
          } else {
            TablePages pages = new TablePages(session, present, table.part());
            for (CtidCursor at = pages.resume(null);
                at != null && rows < least;
                at = pages.nextLeaf(at)) {
              rows += count(session, pages.rows(at, at.pages()), least - rows);
            }
          }
          session.execute("ROLLBACK");
          return rows >= least;
        });
  }

  private static long count(PostgresSession session, String rows, long most) {
    return session.number(
        "SELECT count(*) FROM (SELECT FROM %s LIMIT %d) AS r".formatted(rows, most));
  }

  @Override
  public boolean awaitWriters(SourceTable table) {
    if (table.feed() == SourceTable.RowImage.NONE
        && !reads.run(table.id(), session -> new InsertPublication(session).lists(table.id()))) {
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
  public List<String> split(SourceTable table, int parts, int leastBytes) {
    return reads.runGivingWay(
        table.id(),
        session -> {
          TablePages pages =
              new TablePages(session, locker.lock(session, table.id()), table.part());
          List<CtidCursor> starts = pages.split(parts, leastBytes);
          session.execute("ROLLBACK");
          return starts.stream().map(CtidCursor::text).toList();
        });
  }

  @Override
  public RowRange read(SourceTable table, @Nullable String cursor, int maxBytes) {
    CopyTarget.Maps rows = new CopyTarget.Maps();
    RangeEnd end = ranges.read(table, cursor, maxBytes, rows);
    return new RowRange(rows, end.next(), end.time());
  }

  @Override
  public RangeEnd read(SourceTable table, @Nullable String cursor, int maxBytes, RowSink sink) {
    return ranges.read(table, cursor, maxBytes, new CopyTarget.Sink(sink));
  }

  @Override
  public ConsistentRead openConsistentRead(SourceTable table) {
    return openConsistentRead(table, 1, Integer.MAX_VALUE).get(0);
  }

  @Override
  public List<ConsistentRead> openConsistentRead(SourceTable table, int parts, int leastBytes) {
    return ConsistentParts.open(reads, locker, table, parts, leastBytes);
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

  private List<RowVersion> readVersions(
      PostgresSession session, SourceTable table, List<Map<String, @Nullable Object>> keys) {
    PostgresTable present = locker.lock(session, table.id());
    // An extension's type, like citext, has its = in the extension's schema.
    session.execute(
        "SELECT set_config('search_path', 'pg_catalog, ' || string_agg(extnamespace::regnamespace::text, ', '), true) FROM pg_extension");
    List<PostgresTable.Column> columns = TableLocker.columns(present, table);
    // A foreign table, or a compressed one, has no xmin.
    if (table.feed() != SourceTable.RowImage.NONE) {
      columns.add(XMIN);
    }
    List<RowVersion> rows = new ArrayList<>();
    for (List<Map<String, @Nullable Object>> some : ListPartitions.of(keys, KEYS_PER_QUERY)) {
      String any = some.stream().map(key -> condition(present, key)).collect(joining(" OR "));
      new CopyOutRows(session, null, columns, present.rowsWhere(any))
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

  @Override
  public void close() {
    reads.close();
  }
}
