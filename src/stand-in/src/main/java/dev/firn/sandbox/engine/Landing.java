package dev.firn.sandbox.engine;

import static java.util.stream.Collectors.joining;

import dev.firn.sandbox.catalog.Column;
import dev.firn.sandbox.catalog.Context;
import dev.firn.sandbox.catalog.Entry;
import dev.firn.sandbox.catalog.Parameters;
import dev.firn.sandbox.sql.SqlError;
import dev.firn.sandbox.translate.Duck;
import dev.firn.sandbox.translate.Translator;
import dev.firn.sandbox.value.Json;
import java.nio.charset.StandardCharsets;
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
public final class Landing implements AutoCloseable {
  private final Store store;
  private final Link link;

  public Landing(Store store) {
    this.store = store;
    this.link = store.newLink();
    link.execute(
        """
        CREATE TABLE IF NOT EXISTS channels (entry BIGINT, name VARCHAR, state VARCHAR);
        DELETE FROM channels WHERE entry NOT IN (SELECT id FROM entries)""");
  }

  public List<ChannelState> channels() {
    List<ChannelState> states = new ArrayList<>();
    link.query(
        "SELECT state FROM channels",
        row -> states.add(Store.read(row.getString(1), ChannelState.class)));
    return states;
  }

  /** Commits the rows that the work appends to these tables together with the states it returns. */
  public void commit(Set<Long> tables, Supplier<Collection<ChannelState>> work) {
    try {
      for (long id : tables) {
        store
            .catalog()
            .find(id)
            .ifPresent(table -> store.locks().acquire(this, table, Locks.Mode.INSERT, () -> {}));
      }
      link.atomically(
          () -> {
            Collection<ChannelState> states = work.get();
            remove(states);
            link.execute(
                states.stream()
                    .map(state -> "(" + key(state) + ", " + Store.literal(state) + ")")
                    .collect(joining(", ", "INSERT INTO channels VALUES ", "")));
          });
      store.changed(tables);
    } finally {
      store.locks().releaseAll(this);
    }
  }

  public void remove(Collection<ChannelState> states) {
    link.execute(
        states.stream()
            .map(state -> "(" + key(state) + ")")
            .collect(joining(", ", "DELETE FROM channels WHERE (entry, name) IN (VALUES ", ")")));
  }

  /** Appends lines of JSON to a table that still exists. A bad row is skipped and counted. */
  public ChannelState append(
      ChannelState before, byte[] lines, @Nullable String token, boolean skipFirst) {
    Optional<Entry> table = store.catalog().find(before.table());
    if (table.isEmpty()) {
      return before;
    }
    int[] ends = lineEnds(lines);
    StreamedRows rows =
        new StreamedRows(
            table.get(),
            defaults(table.get(), ends.length),
            Parameters.DEFAULTS.zone(),
            "BASE64",
            false);
    long firstId = store.reserveRowIds(link, table.get(), ends.length);
    ChannelState state = before;
    long inserted = 0;
    try (DuckDBAppender appender = link.appender(table.get().storedAs())) {
      for (int line = 0; line < ends.length; line++) {
        int start = line == 0 ? 0 : ends[line - 1] + 1;
        int end = ends[line];
        try {
          if (skipFirst && start == 0) {
            state = state.failed("The row was skipped by an injected fault", token);
          } else if (end > start) {
            rows.append(appender, firstId + inserted, Json.parseObject(lines, start, end - start));
            inserted++;
          }
        } catch (SqlError e) {
          state = state.failed(e.text(), token);
        }
      }
    } catch (SQLException e) {
      throw Link.translated(e);
    }
    Streams.record(
        store,
        link,
        table.get(),
        "%s WHERE id >= %s AND id < %s"
            .formatted(table.get().storedAs(), firstId, firstId + inserted),
        inserted);
    return state.advanced(token, inserted);
  }

  private Map<Integer, Iterator<Object>> defaults(Entry table, long rows) {
    Context context = Context.ofOwner(table);
    Map<Integer, Iterator<Object>> values = new HashMap<>();
    for (Column column : table.columns()) {
      if (column.defaultValue() != null) {
        String sql =
            new Translator(store.catalog(), context, new Transaction(store, link))
                .defaultOf(column);
        List<Object> computed = new ArrayList<>();
        link.query(
            "SELECT CAST(" + sql + " AS " + Duck.type(column.type()) + ") FROM range(" + rows + ")",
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
    String text = new String(lines, StandardCharsets.ISO_8859_1);
    return IntStream.iterate(
            text.indexOf('\n'), end -> end >= 0, end -> text.indexOf('\n', end + 1))
        .toArray();
  }

  private static String key(ChannelState state) {
    return state.table() + ", " + Duck.literal(state.name());
  }

  @Override
  public void close() {
    link.close();
  }
}
