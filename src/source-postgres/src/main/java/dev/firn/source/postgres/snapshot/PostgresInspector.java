package dev.firn.source.postgres.snapshot;

import static java.util.stream.Collectors.joining;

import dev.firn.change.TableId;
import dev.firn.change.ValueType.Kind;
import dev.firn.source.InspectedRow;
import dev.firn.source.LockWaiterWatch;
import dev.firn.source.SourceColumn;
import dev.firn.source.SourceException;
import dev.firn.source.SourceInspector;
import dev.firn.source.SourceTable;
import dev.firn.source.postgres.catalog.PostgresCatalog;
import dev.firn.source.postgres.catalog.PostgresTable;
import dev.firn.source.postgres.catalog.ReplicaIdentity;
import dev.firn.source.postgres.connection.PostgresServer;
import dev.firn.source.postgres.connection.PostgresSession;
import dev.firn.source.postgres.connection.PostgresSql;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyOut;

/**
 * Reads tables for verify, by COPY. {@code PostgresValues} converts nothing but an overflow, and
 * text in another encoding than UTF-8.
 */
public final class PostgresInspector implements SourceInspector {

  /** Of the largest leaf. No row unless all are heaps, whose ranges of pages can be read alone. */
  private static final String PAGES =
      """
      SELECT max(pg_relation_size(oid)) / current_setting('block_size')::int AS pages, sum(pg_table_size(oid)) AS bytes
      FROM pg_class WHERE oid IN (SELECT unnest(?::oid[]))
      HAVING bool_and(relam = (SELECT oid FROM pg_am WHERE amname = 'heap'))""";

  private final PostgresServer server;
  private final Consumer<PostgresSession> beforeRead;
  private final PostgresReadSession reads;

  public PostgresInspector(PostgresServer server) {
    this(server, session -> {});
  }

  PostgresInspector(PostgresServer server, Consumer<PostgresSession> beforeRead) {
    this.beforeRead = beforeRead;
    this.server = server;
    this.reads =
        new PostgresReadSession(server, "verify", PostgresInspector::raiseTimeouts, beforeRead);
  }

  private static void raiseTimeouts(PostgresSession session) {
    session.execute("SET lock_timeout = '1min'");
    // Counting a large table is silent for long.
    session.setNetworkTimeout(Duration.ZERO);
  }

  @Override
  public List<SourceTable> tables() {
    return reads.run(
        "A table",
        session -> {
          PostgresCatalog catalog = new PostgresCatalog(session);
          return catalog.withComments(
              catalog.read().stream()
                  .map(PostgresCatalog.Entry::table)
                  .sorted(Comparator.comparing(PostgresTable::id))
                  .toList());
        });
  }

  @Override
  public long count(SourceTable wanted) {
    return reads.runGivingWay(
        wanted.id(),
        session ->
            session.number(
                "SELECT count(*) FROM " + find(session, wanted.id()).rowsWhere(ALL_ROWS)));
  }

  /** As it is now, since it may have gained children. */
  private static PostgresTable find(PostgresSession session, TableId id) {
    PostgresCatalog catalog = new PostgresCatalog(session);
    if (catalog.isUnspellable(id)) {
      throw new SourceException(
          SourceException.Kind.TABLE_CHANGED,
          "It cannot be read, because " + ReplicaIdentity.unspellable(id).replaceFirst("\\.$", ""));
    }
    return catalog.read(id).orElseThrow(() -> PostgresReadSession.changed(id));
  }

  @Override
  public List<Part> parts(SourceTable wanted, int most, int leastBytes) {
    return reads
        .runGivingWay(
            wanted.id(),
            session -> pageRanges(session, find(session, wanted.id()), most, leastBytes))
        .stream()
        .<Part>map(
            range ->
                rows -> {
                  try (PostgresInspector own = new PostgresInspector(server, beforeRead)) {
                    own.scan(wanted, range, false, rows);
                  }
                })
        .toList();
  }

  /** TimescaleDB's compressed rows, which are in children, have no ctid. */
  private static List<String> pageRanges(
      PostgresSession session, PostgresTable table, int most, int leastBytes) {
    if (table.hasChildren()) {
      return List.of();
    }
    return session
        .queryFirst(
            PAGES,
            row ->
                pageRanges(
                    row.getLong("pages"),
                    Math.min(most, row.getLong("bytes") / Math.max(1, leastBytes))),
            PostgresSql.oids(table.storage().leaves().keySet().stream()))
        .orElse(List.of());
  }

  /** The last has no end, since the table may grow. */
  private static List<String> pageRanges(long pages, long parts) {
    List<String> ranges = new ArrayList<>();
    for (long part = 0; parts > 1 && part < parts; part++) {
      String start = "ctid >= '(" + pages * part / parts + ",0)'";
      ranges.add(
          part + 1 == parts
              ? start
              : start + " AND ctid < '(" + pages * (part + 1) / parts + ",0)'");
    }
    return ranges;
  }

  @Override
  public void scan(SourceTable wanted, String condition, Consumer<List<@Nullable Object>> rows) {
    scan(wanted, condition, !condition.equals(ALL_ROWS), rows);
  }

  private void scan(
      SourceTable wanted,
      String condition,
      boolean isUsers,
      Consumer<List<@Nullable Object>> rows) {
    TableId id = wanted.id();
    LockWaiterWatch.during(
        id, reads, () -> reads.run(id, session -> copy(session, wanted, condition, isUsers, rows)));
  }

  /** Returns how many rows there were. */
  private static long copy(
      PostgresSession session,
      SourceTable wanted,
      String condition,
      boolean isUsers,
      Consumer<List<@Nullable Object>> rows) {
    PostgresTable table = find(session, wanted.id());
    List<InspectedColumn> columns = new ArrayList<>();
    Kind[] kinds = new Kind[wanted.columns().size()];
    for (SourceColumn each : wanted.columns()) {
      PostgresTable.Column column =
          table.column(each.name()).orElseThrow(() -> PostgresReadSession.changed(wanted.id()));
      kinds[columns.size()] = column.type().valueType(null).kind();
      columns.add(new InspectedColumn(session, column));
    }
    String selected = columns.stream().map(InspectedColumn::sql).collect(joining(", "));
    Connection open = session.connection();
    try (Statement statement = open.createStatement()) {
      open.setAutoCommit(false);
      statement.setEscapeProcessing(false);
      // The condition may call what the user's own sessions can.
      statement.execute(
          "SET TRANSACTION READ ONLY" + (isUsers ? "; SET LOCAL search_path TO DEFAULT" : ""));
      String sql =
          "COPY (SELECT %s FROM %s) TO STDOUT%s"
              .formatted(
                  selected,
                  table.rowsWhere(condition),
                  session.encoding().isUtf8() ? "" : " (ENCODING 'SQL_ASCII')");
      CopyOut copy = open.unwrap(PGConnection.class).getCopyAPI().copyOut(sql);
      for (byte[] line; (line = copy.readFromCopy()) != null; ) {
        rows.accept(new InspectedRow(kinds, cells(new InspectedLine(line), columns)));
      }
      open.rollback();
      open.setAutoCommit(true);
      return copy.getHandledRowCount();
    } catch (SQLException e) {
      String state = String.valueOf(e.getSQLState());
      if (isUsers && state.matches("(22|P0).*")) {
        // The server's words may quote a hidden column's value.
        throw SourceException.refused(
            "The condition fails on a value, with SQLSTATE %s. Check its casts and constants, or try it in psql."
                .formatted(state));
      }
      throw isUsers && state.matches("(42|25).*")
          ? SourceException.refused("The source does not take the condition: " + e.getMessage())
          : session.explain(e);
    }
  }

  private static @Nullable Object[] cells(InspectedLine line, List<InspectedColumn> columns) {
    @Nullable Object[] cells = new Object[columns.size()];
    for (int i = 0; i < cells.length; i++) {
      cells[i] = columns.get(i).read(line);
    }
    return cells;
  }

  @Override
  public void close() {
    reads.close();
  }
}
