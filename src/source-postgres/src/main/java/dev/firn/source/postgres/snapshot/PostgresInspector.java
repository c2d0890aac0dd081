package dev.firn.source.postgres.snapshot;

import static java.util.stream.Collectors.joining;

import dev.firn.change.TableId;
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
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Reads tables for verify. The server and the driver convert each value, and {@code PostgresValues}
 * none.
 */
public final class PostgresInspector implements SourceInspector {

  private static final int FIRST_FETCH = 16;
  private static final int LARGEST_FETCH = 10_000;
  private static final int FETCH_BYTES = 4 * 1024 * 1024;

  private final PostgresReadSession reads;

  public PostgresInspector(PostgresServer server) {
    this.reads = new PostgresReadSession(server, "verify", PostgresInspector::raiseTimeouts);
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
        session ->
            new PostgresCatalog(session)
                .read().stream()
                    .map(entry -> entry.table().definition(session.settings()))
                    .sorted(Comparator.comparing(SourceTable::id))
                    .toList());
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
  public void scan(SourceTable wanted, String condition, Consumer<List<@Nullable Object>> rows) {
    TableId id = wanted.id();
    LockWaiterWatch.during(
        id, reads, () -> reads.run(id, session -> scan(session, wanted, condition, rows)));
  }

  /** Returns how many rows there were. */
  private static long scan(
      PostgresSession session,
      SourceTable wanted,
      String condition,
      Consumer<List<@Nullable Object>> rows) {
    PostgresTable table = find(session, wanted.id());
    List<InspectedColumn> columns = new ArrayList<>();
    for (SourceColumn each : wanted.columns()) {
      PostgresTable.Column column =
          table.column(each.name()).orElseThrow(() -> PostgresReadSession.changed(wanted.id()));
      columns.add(new InspectedColumn(column, rendering(session, column), session.encoding()));
    }
    String selected = columns.stream().map(InspectedColumn::sql).collect(joining(", "));
    Connection open = session.connection();
    try (Statement statement = open.createStatement()) {
      open.setAutoCommit(false);
      statement.setEscapeProcessing(false);
      statement.setFetchSize(FIRST_FETCH);
      // The condition may call what the user's own sessions can.
      statement.execute(
          "SET TRANSACTION READ ONLY"
              + (condition.equals(ALL_ROWS) ? "" : "; SET LOCAL search_path TO DEFAULT"));
      String query = "SELECT " + selected + " FROM " + table.rowsWhere(condition);
      long count = stream(statement.executeQuery(query), columns, rows);
      open.rollback();
      open.setAutoCommit(true);
      return count;
    } catch (SQLException e) {
      throw !condition.equals(ALL_ROWS) && String.valueOf(e.getSQLState()).matches("(42|22|25).*")
          ? SourceException.refused("The source does not take the condition: " + e.getMessage())
          : session.explain(e);
    }
  }

  /** Fetches as many rows at a time as the largest so far allows. */
  private static long stream(
      ResultSet result, List<InspectedColumn> columns, Consumer<List<@Nullable Object>> rows)
      throws SQLException {
    long largest = 1;
    long count = 0;
    while (result.next()) {
      count++;
      List<@Nullable Object> row = new ArrayList<>(columns.size());
      long size = 0;
      int place = 1;
      for (int i = 0; i < columns.size(); i++) {
        Object value = columns.get(i).value(result, place);
        place += columns.get(i).width();
        size += value == null || value instanceof Number ? Long.BYTES : value.toString().length();
        row.add(value);
      }
      largest = Math.max(largest, size);
      result.setFetchSize(
          (int) Math.max(1, Math.min(Math.min(2 * count, LARGEST_FETCH), FETCH_BYTES / largest)));
      rows.accept(row);
    }
    return count;
  }

  private static String rendering(PostgresSession session, PostgresTable.Column column) {
    String name = PostgresSql.name(column.name());
    String ordinary =
        "CASE WHEN %1$s >= '0001-01-01' AND %1$s < '10000-01-01' THEN %2$s ELSE %1$s::text END";
    return switch (column.type().form()) {
      case MONEY -> name + "::numeric";
      case TIMESTAMP -> ordinary.formatted(name, "to_json(%s) #>> '{}'".formatted(name));
      case TIMESTAMPTZ ->
          ordinary.formatted(
              name, "(to_json(%s AT TIME ZONE 'UTC') #>> '{}') || 'Z'".formatted(name));
      case HSTORE, ARRAY, COMPOSITE -> "to_json(" + name + ")";
      case GEOMETRY -> geometry(session, name);
      default -> name;
    };
  }

  private static String geometry(PostgresSession session, String name) {
    String postgis =
        session.text(
            "SELECT extnamespace::regnamespace::text FROM pg_extension WHERE extname = 'postgis'");
    return "CASE WHEN %2$s IS NOT NULL THEN json_build_object('wkb', encode(%1$s.st_asewkb(%1$s.st_setsrid(%2$s::%1$s.geometry, 0)), 'hex'), 'srid', %1$s.st_srid(%2$s::%1$s.geometry)) END"
        .formatted(postgis, name);
  }

  @Override
  public void close() {
    reads.close();
  }
}
