package dev.firn.sandbox.engine;

import static java.util.stream.Collectors.joining;

import dev.firn.sandbox.catalog.Column;
import dev.firn.sandbox.catalog.Entry;
import dev.firn.sandbox.catalog.Rewrite;
import dev.firn.sandbox.sql.ObjectKind;
import dev.firn.sandbox.sql.SqlError;
import dev.firn.sandbox.sql.Statement.Action;
import dev.firn.sandbox.translate.Change;
import dev.firn.sandbox.translate.Duck;
import dev.firn.sandbox.translate.Tables;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/**
 * A session's uncommitted changes. They wait in temporary tables that are laid over the stored
 * ones, because DuckDB's own transactions keep one snapshot and do not survive a failed statement,
 * while in Snowflake every statement takes a new snapshot and undoes only itself.
 */
final class Transaction implements Tables {
  private static final int INSERT = Change.code(Action.INSERT);
  private static final int UPDATE = Change.code(Action.UPDATE);
  private static final int DELETE = Change.code(Action.DELETE);

  private final Store store;
  private final Link link;
  private final Map<Long, Pending> pending = new LinkedHashMap<>();
  private final Set<Entry> seen = new HashSet<>();
  private final Set<Entry> consumed = new HashSet<>();
  private final Notes notes;
  private final List<Runnable> afterCommit = new ArrayList<>();
  private long stagings;

  /** Rows are only ever added to it, so that minus their position can serve as their id. */
  private record Pending(Entry table, String name) {
    String surviving(String id) {
      return "SELECT %s AS id, %s FROM %s WHERE action <> %s AND -1 - rowid NOT IN (%s AND replaced < 0)"
          .formatted(id, columns(table), name, DELETE, replaced());
    }

    String replaced() {
      return "SELECT replaced FROM " + name + " WHERE action <> " + INSERT;
    }
  }

  Transaction(Store store, Link link) {
    this.store = store;
    this.link = link;
    this.notes = new Notes(link);
  }

  Notes notes() {
    return notes;
  }

  @Override
  public <T> List<T> notes(Entry entry, String topic, Instant since, Class<T> type) {
    return notes.all(entry, topic, since, type);
  }

  void afterCommit(Runnable work) {
    afterCommit.add(work);
  }

  @Override
  public String rows(Entry table) {
    if (table.kind() == ObjectKind.STREAM) {
      return seenOf(table);
    }
    Pending own = pending.get(table.id());
    return own == null
        ? table.storedAs()
        : "(SELECT id, %s FROM %s ANTI JOIN (%s) ON id = replaced UNION ALL %s)"
            .formatted(
                columns(table), table.storedAs(), own.replaced(), own.surviving("-1 - rowid"));
  }

  @Override
  public long committedRowCount(Entry table) {
    return link.number("SELECT count(*) FROM " + table.storedAs());
  }

  @Override
  public Map<String, Optional<String>> offsetTokens(Entry table) {
    Map<String, Optional<String>> tokens = new TreeMap<>();
    link.query(
        "SELECT state FROM channels WHERE entry = " + table.id(),
        row -> {
          ChannelState state = Store.read(row.getString(1), ChannelState.class);
          tokens.put(state.name(), Optional.ofNullable(state.offsetToken()));
        });
    return tokens;
  }

  /**
   * Fixes what a stream shows until the transaction ends.
   *
   * @param consumes whether the commit moves the stream past all of it; the caller holds its lock
   */
  void see(Entry stream, boolean consumes) {
    if (seen.add(stream)) {
      link.execute(
          "CREATE OR REPLACE TEMPORARY TABLE " + seenOf(stream) + " AS FROM " + stream.storedAs());
    }
    if (consumes) {
      consumed.add(stream);
    }
  }

  private static String seenOf(Entry stream) {
    return "seen" + stream.id();
  }

  private void consume(Entry stream) {
    link.execute(
        "DELETE FROM "
            + stream.storedAs()
            + " WHERE id IN (SELECT id FROM "
            + seenOf(stream)
            + ")");
  }

  /** Adds all of a statement's changes, or none, and counts them. */
  Map<Action, Long> add(Change change) {
    String staged = "staged" + ++stagings;
    link.executeCancelable("CREATE TEMPORARY TABLE " + staged + " AS " + typed(change));
    boolean kept = false;
    try {
      Map<Action, Long> counts = count(staged);
      Pending earlier = pending.get(change.table().id());
      boolean any = counts.values().stream().anyMatch(count -> count > 0);
      if (any && earlier == null) {
        pending.put(change.table().id(), new Pending(change.table(), staged));
        kept = true;
      } else if (any && earlier != null) {
        link.execute("INSERT INTO " + earlier.name() + " FROM " + staged);
      }
      return counts;
    } finally {
      if (!kept) {
        link.execute("DROP TABLE " + staged);
      }
    }
  }

  /** The rows of a change, under the names and types that its table stores. */
  static String typed(Change change) {
    String values =
        change.table().columns().stream()
            .map(
                column ->
                    "%1$s::%2$s AS %1$s".formatted(column.storedAs(), Duck.type(column.type())))
            .collect(joining(", "));
    return "SELECT action::TINYINT AS action, replaced::BIGINT AS replaced, %s FROM (%s) AS changed(action, replaced, %s)"
        .formatted(values, change.sql(), columns(change.table()));
  }

  private Map<Action, Long> count(String staged) {
    List<Long> counts =
        link.numbers(
            """
            SELECT count(*) FILTER (action = %s), count(*) FILTER (action = %s),
              count(DISTINCT replaced) FILTER (action = %s), count(DISTINCT replaced) FROM %s"""
                .formatted(INSERT, UPDATE, DELETE, staged));
    if (counts.get(1) + counts.get(2) > counts.get(3)) {
      throw new SqlError(100090, "42P18", "Duplicate row detected during DML action");
    }
    return Map.of(
        Action.INSERT, counts.get(0), Action.UPDATE, counts.get(1), Action.DELETE, counts.get(2));
  }

  void commit() {
    try {
      if (!pending.isEmpty() || !consumed.isEmpty() || notes.anyPending()) {
        link.atomically(
            () -> {
              consumed.forEach(this::consume);
              pending.values().forEach(this::write);
              notes.write();
            });
        store.changed(pending.keySet());
      }
      afterCommit.forEach(Runnable::run);
    } finally {
      rollBack();
    }
  }

  /** An update is a delete and an insert, which DuckDB does far faster. */
  private void write(Pending own) {
    String stored = own.table().storedAs();
    List<Long> sizes = link.numbers("SELECT max(rowid) + 1, count(replaced) FROM " + own.name());
    long firstId = store.reserveRowIds(link, own.table(), sizes.get(0));
    if (sizes.get(1) > 0) {
      link.execute("DELETE FROM " + stored + " WHERE id IN (" + own.replaced() + ")");
      Streams.on(store.catalog(), own.table()).stream()
          .filter(stream -> !stream.flag("APPEND_ONLY"))
          .forEach(
              stream ->
                  notes.put(
                      stream,
                      Rewrite.TOPIC,
                      String.valueOf(firstId),
                      new Rewrite(System.currentTimeMillis())));
    }
    Streams.record(
        store, link, own.table(), own.name() + " WHERE action = " + INSERT, sizes.get(0));
    link.execute("INSERT INTO " + stored + " BY NAME " + own.surviving(firstId + " + rowid"));
  }

  void rollBack() {
    List<Pending> dropped = List.copyOf(pending.values());
    pending.clear();
    notes.discard();
    afterCommit.clear();
    store.locks().releaseAll(this);
    List<Entry> streams = List.copyOf(seen);
    seen.clear();
    consumed.clear();
    streams.forEach(stream -> link.execute("DROP TABLE IF EXISTS " + seenOf(stream)));
    dropped.forEach(own -> link.execute("DROP TABLE " + own.name()));
  }

  private static String columns(Entry table) {
    return table.columns().stream().map(Column::storedAs).collect(joining(", "));
  }
}
