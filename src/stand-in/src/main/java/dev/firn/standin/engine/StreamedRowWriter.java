package dev.firn.standin.engine;

import static java.util.stream.Collectors.joining;

import dev.firn.standin.catalog.CatalogColumn;
import dev.firn.standin.catalog.CatalogObject;
import dev.firn.standin.catalog.ParameterValues;
import dev.firn.standin.catalog.SessionContext;
import dev.firn.standin.sql.SqlError;
import dev.firn.standin.translate.DuckDbSql;
import dev.firn.standin.value.ByteWords;
import dev.firn.standin.value.CanonicalJson;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.duckdb.DuckDBAppender;
import org.jspecify.annotations.Nullable;

/** Writes streamed rows and the states of their channels. For one thread at a time. */
public final class StreamedRowWriter implements AutoCloseable {
  private final AccountStore store;
  private final DuckDbConnection duckDb;

  public StreamedRowWriter(AccountStore store) {
    this.store = store;
    this.duckDb = store.newConnection();
    duckDb.execute(
        """
        CREATE TABLE IF NOT EXISTS channels (entry BIGINT, name VARCHAR, state VARCHAR);
        DELETE FROM channels WHERE entry NOT IN (SELECT id FROM entries)""");
  }

  public List<StoredChannel> channels() {
    return duckDb.records("SELECT state FROM channels", StoredChannel.class);
  }

  /** Commits the rows that the work appends to these tables together with the states it returns. */
  public void commit(Set<Long> tables, Supplier<Collection<StoredChannel>> work) {
    try {
      for (long id : tables) {
        store
            .catalog()
            .find(id)
            .ifPresent(
                table -> store.locks().acquire(this, table, TableLocks.Mode.INSERT, () -> {}));
      }
      duckDb.atomically(
          () -> {
            Collection<StoredChannel> states = work.get();
            remove(states);
            duckDb.execute(
                states.stream()
                    .map(state -> "(" + key(state) + ", " + AccountStore.literal(state) + ")")
                    .collect(joining(", ", "INSERT INTO channels VALUES ", "")));
          });
      store.changed(tables);
    } finally {
      store.locks().releaseAll(this);
    }
  }

  public void remove(Collection<StoredChannel> states) {
    duckDb.execute(
        states.stream()
            .map(state -> "(" + key(state) + ")")
            .collect(joining(", ", "DELETE FROM channels WHERE (entry, name) IN (VALUES ", ")")));
  }

  /** Appends lines of JSON to a table that still exists. A bad row is skipped and counted. */
  public StoredChannel append(
      StoredChannel before, byte[] lines, @Nullable String token, boolean skipFirst) {
    CatalogObject table = store.catalog().find(before.table()).orElse(null);
    if (table == null) {
      return before;
    }
    int[] ends = lineEnds(lines);
    StreamedRows rows =
        new StreamedRows(
            table, defaults(table, ends.length), ParameterValues.DEFAULTS.zone(), "BASE64", false);
    long firstId = store.reserveRowIds(duckDb, table, ends.length);
    CanonicalJson.RowParser parser = new CanonicalJson.RowParser();
    StoredChannel state = before;
    long inserted = 0;
    try (DuckDBAppender appender = duckDb.appender(table.storedAs())) {
      for (int line = 0; line < ends.length; line++) {
        int start = line == 0 ? 0 : ends[line - 1] + 1;
        int end = ends[line];
        try {
          if (skipFirst && start == 0) {
            state = state.failed("The row was skipped by an injected fault", token);
          } else if (end > start) {
            rows.append(appender, firstId + inserted, parser.members(lines, start, end - start));
            inserted++;
          }
        } catch (SqlError e) {
          state = state.failed(e.text(), token);
        }
      }
    } catch (SQLException e) {
      throw DuckDbConnection.translated(e);
    }
    String appended =
        "%s WHERE id >= %s AND id < %s".formatted(table.storedAs(), firstId, firstId + inserted);
    TableStreams.record(store, duckDb, table, appended, inserted);
    return state.advanced(token, inserted);
  }

  private Map<Integer, Iterator<Object>> defaults(CatalogObject table, long rows) {
    SessionContext context = SessionContext.ofOwner(table);
    Map<Integer, Iterator<Object>> values = new HashMap<>();
    for (CatalogColumn column : table.columns()) {
      if (column.defaultValue() != null) {
        String sql = new OpenTransaction(store, duckDb).translator(context).defaultOf(column);
        List<Object> computed = new ArrayList<>();
        duckDb.query(
            "SELECT " + DuckDbSql.cast(sql, column.type()) + " FROM range(" + rows + ")",
            row ->
                Optional.ofNullable(StreamedRows.stored(row, column.type()))
                    .ifPresent(computed::add));
        if (computed.size() == rows) {
          values.put(column.id(), computed.iterator());
        }
      }
    }
    return values;
  }

  /** The last line has its line feed too. */
  private static int[] lineEnds(byte[] lines) {
    IntStream.Builder ends = IntStream.builder();
    for (int end = ByteWords.indexOf(lines, '\n', 0, lines.length);
        end >= 0;
        end = ByteWords.indexOf(lines, '\n', end + 1, lines.length)) {
      ends.add(end);
    }
    return ends.build().toArray();
  }

  private static String key(StoredChannel state) {
    return state.table() + ", " + DuckDbSql.literal(state.name());
  }

  @Override
  public void close() {
    duckDb.close();
  }
}
