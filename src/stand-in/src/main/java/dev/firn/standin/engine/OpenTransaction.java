package dev.firn.standin.engine;

import static java.util.stream.Collectors.joining;

import dev.firn.standin.catalog.CatalogObject;
import dev.firn.standin.catalog.MetadataTopic;
import dev.firn.standin.catalog.SessionContext;
import dev.firn.standin.catalog.StreamRewrite;
import dev.firn.standin.sql.ObjectKind;
import dev.firn.standin.sql.SqlError;
import dev.firn.standin.sql.SqlStatement.Action;
import dev.firn.standin.translate.DmlPlan;
import dev.firn.standin.translate.DuckDbSql;
import dev.firn.standin.translate.StatementTranslator;
import dev.firn.standin.translate.VisibleTables;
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
public final class OpenTransaction implements VisibleTables {
  private static final int INSERT = DmlPlan.code(Action.INSERT);
  private static final int UPDATE = DmlPlan.code(Action.UPDATE);
  private static final int DELETE = DmlPlan.code(Action.DELETE);

  private final AccountStore store;
  private final DuckDbConnection duckDb;
  private final Map<Long, Pending> pending = new LinkedHashMap<>();
  private final Set<CatalogObject> seen = new HashSet<>();
  private final Set<CatalogObject> consumed = new HashSet<>();
  private final ObjectMetadata metadata;
  private final List<Runnable> afterCommit = new ArrayList<>();
  private long stagings;

  /** Rows are only ever added to it, so that minus their position can serve as their id. */
  private record Pending(CatalogObject table, String name) {
    String surviving(String id) {
      return "SELECT %s AS id, %s FROM %s WHERE action <> %s AND -1 - rowid NOT IN (%s AND replaced < 0)"
          .formatted(id, table.storedColumns(), name, DELETE, replaced());
    }

    String replaced() {
      return "SELECT replaced FROM " + name + " WHERE action <> " + INSERT;
    }
  }

  public OpenTransaction(AccountStore store, DuckDbConnection duckDb) {
    this.store = store;
    this.duckDb = duckDb;
    this.metadata = new ObjectMetadata(duckDb);
  }

  public AccountStore store() {
    return store;
  }

  public DuckDbConnection duckDb() {
    return duckDb;
  }

  /** For one statement, against the catalog as it is now. */
  public StatementTranslator translator(SessionContext context) {
    return new StatementTranslator(store.catalog(), context, this);
  }

  public ObjectMetadata metadata() {
    return metadata;
  }

  @Override
  public <T extends Record> List<T> metadata(
      CatalogObject entry, MetadataTopic<T> topic, Instant since) {
    return metadata.all(entry, topic, since);
  }

  public void afterCommit(Runnable work) {
    afterCommit.add(work);
  }

  @Override
  public String rows(CatalogObject table) {
    if (table.kind() == ObjectKind.STREAM) {
      return seenOf(table);
    }
    Pending own = pending.get(table.id());
    return own == null
        ? table.storedAs()
        : "(SELECT id, %s FROM %s ANTI JOIN (%s) ON id = replaced UNION ALL %s)"
            .formatted(
                table.storedColumns(),
                table.storedAs(),
                own.replaced(),
                own.surviving("-1 - rowid"));
  }

  @Override
  public long committedRowCount(CatalogObject table) {
    return duckDb.number("SELECT count(*) FROM " + table.storedAs());
  }

  @Override
  public Map<String, Optional<String>> offsetTokens(CatalogObject table) {
    Map<String, Optional<String>> tokens = new TreeMap<>();
    String query = "SELECT state FROM channels WHERE entry = " + table.id();
    for (StoredChannel state : duckDb.records(query, StoredChannel.class)) {
      tokens.put(state.name(), Optional.ofNullable(state.offsetToken()));
    }
    return tokens;
  }

  /**
   * Fixes what a stream shows until the transaction ends.
   *
   * @param consumes whether the commit moves the stream past all of it; the caller holds its lock
   */
  void see(CatalogObject stream, boolean consumes) {
    if (seen.add(stream)) {
      duckDb.execute(
          "CREATE OR REPLACE TEMPORARY TABLE " + seenOf(stream) + " AS FROM " + stream.storedAs());
    }
    if (consumes) {
      consumed.add(stream);
    }
  }

  private static String seenOf(CatalogObject stream) {
    return "seen" + stream.id();
  }

  private void consume(CatalogObject stream) {
    duckDb.execute(
        "DELETE FROM "
            + stream.storedAs()
            + " WHERE id IN (SELECT id FROM "
            + seenOf(stream)
            + ")");
  }

  /** Adds all of a statement's changes, or none, and counts them. */
  public Map<Action, Long> add(DmlPlan change) {
    String staged = "staged" + ++stagings;
    duckDb.executeCancelable("CREATE TEMPORARY TABLE " + staged + " AS " + typed(change));
    boolean kept = false;
    try {
      Map<Action, Long> counts = count(staged);
      Pending earlier = pending.get(change.table().id());
      boolean any = counts.values().stream().anyMatch(count -> count > 0);
      if (any && earlier == null) {
        pending.put(change.table().id(), new Pending(change.table(), staged));
        kept = true;
      } else if (any && earlier != null) {
        duckDb.execute("INSERT INTO " + earlier.name() + " FROM " + staged);
      }
      return counts;
    } finally {
      if (!kept) {
        duckDb.execute("DROP TABLE " + staged);
      }
    }
  }

  /** The rows of a change, under the names and types that its table stores. */
  public static String typed(DmlPlan change) {
    String values =
        change.table().columns().stream()
            .map(
                each ->
                    "%1$s::%2$s AS %1$s".formatted(each.storedAs(), DuckDbSql.type(each.type())))
            .collect(joining(", "));
    return "SELECT action::TINYINT AS action, replaced::BIGINT AS replaced, %s FROM (%s) AS changed(action, replaced, %s)"
        .formatted(values, change.sql(), change.table().storedColumns());
  }

  private Map<Action, Long> count(String staged) {
    List<Long> counts =
        duckDb.numbers(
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

  public void commit() {
    try {
      if (!pending.isEmpty() || !consumed.isEmpty() || metadata.anyPending()) {
        duckDb.atomically(
            () -> {
              consumed.forEach(this::consume);
              pending.values().forEach(this::write);
              metadata.write();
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
    List<Long> sizes = duckDb.numbers("SELECT max(rowid) + 1, count(replaced) FROM " + own.name());
    long firstId = store.reserveRowIds(duckDb, own.table(), sizes.get(0));
    if (sizes.get(1) > 0) {
      duckDb.execute("DELETE FROM " + stored + " WHERE id IN (" + own.replaced() + ")");
      StreamRewrite rewrite = new StreamRewrite(System.currentTimeMillis());
      TableStreams.on(store.catalog(), own.table()).stream()
          .filter(stream -> !stream.flag("APPEND_ONLY"))
          .forEach(stream -> metadata.put(stream, StreamRewrite.TOPIC, "" + firstId, rewrite));
    }
    TableStreams.record(
        store, duckDb, own.table(), own.name() + " WHERE action = " + INSERT, sizes.get(0));
    duckDb.execute("INSERT INTO " + stored + " BY NAME " + own.surviving(firstId + " + rowid"));
  }

  public void rollBack() {
    List<Pending> dropped = List.copyOf(pending.values());
    pending.clear();
    metadata.discard();
    afterCommit.clear();
    store.locks().releaseAll(this);
    List<CatalogObject> streams = List.copyOf(seen);
    seen.clear();
    consumed.clear();
    streams.forEach(stream -> duckDb.execute("DROP TABLE IF EXISTS " + seenOf(stream)));
    dropped.forEach(own -> duckDb.execute("DROP TABLE " + own.name()));
  }
}
