package dev.firn.source.postgres;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.firn.source.Inspector;
import dev.firn.source.Jdbc;
import dev.firn.source.LockWaiterWatch;
import dev.firn.source.SourceColumn;
import dev.firn.source.SourceException;
import dev.firn.source.SourceTable;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Reads tables for verify. The server and the driver convert each value, and {@link Values} none.
 */
final class PostgresInspector implements Inspector {

  private static final int FIRST_FETCH = 16;
  private static final int LARGEST_FETCH = 10_000;
  private static final int FETCH_BYTES = 4 * 1024 * 1024;

  private final Server server;
  private final ReadSession session;
  private @Nullable Connection prepared;

  PostgresInspector(Server server) {
    this.server = server;
    this.session = new ReadSession(server, "verify");
  }

  @Override
  public List<SourceTable> tables() {
    try {
      return new Catalog(server, connection())
          .read().stream()
              .map(entry -> entry.table().definition(server.settings()))
              .sorted(Comparator.comparing(SourceTable::id))
              .toList();
    } catch (SQLException e) {
      close();
      throw server.explain(e);
    }
  }

  @Override
  public long count(SourceTable wanted) {
    return LockWaiterWatch.retrying(
        () -> LockWaiterWatch.during(wanted.id(), session, () -> countRows(wanted)));
  }

  private long countRows(SourceTable wanted) {
    try {
      return Sql.one(
          connection(),
          "SELECT count(*) FROM " + find(wanted).rowsWhere(ALL_ROWS),
          row -> row.getLong(1));
    } catch (SQLException e) {
      close();
      throw server.explain(e);
    }
  }

  /** As it is now, since it may have gained children. */
  private Table find(SourceTable wanted) throws SQLException {
    if (PostgresReader.isUnspellable(server, connection(), wanted.id())) {
      throw new SourceException(
          SourceException.Kind.TABLE_CHANGED,
          "It cannot be read, because "
              + Identity.unspellable(wanted.id()).replaceFirst("\\.$", ""));
    }
    return new Catalog(server, connection()).read(wanted.id()).orElseThrow(() -> changed(wanted));
  }

  @Override
  public void scan(SourceTable wanted, String condition, Consumer<List<@Nullable Object>> rows) {
    LockWaiterWatch.during(
        wanted.id(),
        session,
        () -> {
          scanRows(wanted, condition, rows);
          return true;
        });
  }

  private void scanRows(
      SourceTable wanted, String condition, Consumer<List<@Nullable Object>> rows) {
    try {
      Table table = find(wanted);
      Connection open = connection();
      ServerEncoding encoding = ServerEncoding.of(open);
      List<InspectedColumn> columns = new ArrayList<>();
      for (SourceColumn each : wanted.columns()) {
        Table.Column column = table.column(each.name()).orElseThrow(() -> changed(wanted));
        columns.add(new InspectedColumn(column, rendering(column), encoding));
      }
      open.setAutoCommit(false);
      try (Statement statement = open.createStatement()) {
        statement.setEscapeProcessing(false);
        statement.setFetchSize(FIRST_FETCH);
        // The condition may call what the user's own sessions can.
        statement.execute(
            "SET TRANSACTION READ ONLY"
                + (condition.equals(ALL_ROWS) ? "" : "; SET LOCAL search_path TO DEFAULT"));
        try (ResultSet result =
            statement.executeQuery(
                "SELECT "
                    + columns.stream().map(InspectedColumn::sql).collect(joining(", "))
                    + " FROM "
                    + table.rowsWhere(condition))) {
          stream(result, columns, rows);
        }
      }
      open.rollback();
      open.setAutoCommit(true);
    } catch (SQLException e) {
      close();
      String state = requireNonNullElse(e.getSQLState(), "");
      if (!condition.equals(ALL_ROWS) && state.matches("(42|22|25).*")) {
        throw Server.refused("The source does not take the condition: " + e.getMessage());
      }
      throw PostgresReader.GONE.contains(state) ? changed(wanted) : server.explain(e);
    } catch (RuntimeException e) {
      close();
      throw e;
    }
  }

  /** Fetches as many rows at a time as the largest so far allows. */
  private static void stream(
      ResultSet result, List<InspectedColumn> columns, Consumer<List<@Nullable Object>> rows)
      throws SQLException {
    long largest = 1;
    for (long count = 1; result.next(); count++) {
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
  }

  private String rendering(Table.Column column) {
    String name = Sql.name(column.name());
    String ordinary =
        "CASE WHEN %1$s >= '0001-01-01' AND %1$s < '10000-01-01' THEN %2$s ELSE %1$s::text END";
    return switch (column.type().form()) {
      case MONEY -> name + "::numeric";
      case TIMESTAMP -> ordinary.formatted(name, "to_json(%s) #>> '{}'".formatted(name));
      case TIMESTAMPTZ ->
          ordinary.formatted(
              name, "(to_json(%s AT TIME ZONE 'UTC') #>> '{}') || 'Z'".formatted(name));
      case HSTORE, ARRAY, COMPOSITE -> "to_json(" + name + ")";
      case GEOMETRY -> geometry(name);
      default -> name;
    };
  }

  private String geometry(String name) {
    try {
      String postgis =
          Sql.one(
              connection(),
              "SELECT extnamespace::regnamespace::text FROM pg_extension WHERE extname = 'postgis'",
              row -> row.getString(1));
      return "CASE WHEN %2$s IS NOT NULL THEN json_build_object('wkb', encode(%1$s.st_asewkb(%1$s.st_setsrid(%2$s::%1$s.geometry, 0)), 'hex'), 'srid', %1$s.st_srid(%2$s::%1$s.geometry)) END"
          .formatted(postgis, name);
    } catch (SQLException e) {
      throw server.explain(e);
    }
  }

  private static SourceException changed(SourceTable table) {
    return new SourceException(
        SourceException.Kind.TABLE_CHANGED, table.id() + " changed while it was being read");
  }

  private Connection connection() throws SQLException {
    Connection connection = session.connection();
    if (!connection.equals(prepared)) {
      Jdbc.execute(connection, "SET lock_timeout = '1min'");
      // Counting a large table is silent for long.
      connection.setNetworkTimeout(Runnable::run, 0);
      prepared = connection;
    }
    return connection;
  }

  @Override
  public void close() {
    session.disconnect();
  }
}
