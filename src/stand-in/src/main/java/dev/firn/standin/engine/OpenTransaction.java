package dev.firn.standin.engine;

import static java.util.stream.Collectors.joining;

import dev.firn.standin.catalog.CatalogObject;
import dev.firn.standin.catalog.MetadataTopic;
import dev.firn.standin.catalog.SessionContext;
import dev.firn.standin.catalog.WarehouseState;
import dev.firn.standin.sql.ObjectKind;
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
  private final AccountStore store;
  private final DuckDbConnection duckDb;
  private final Map<Long, PendingChanges> pending = new LinkedHashMap<>();
  private final Set<CatalogObject> seen = new HashSet<>();
  private final Set<CatalogObject> consumed = new HashSet<>();
  private final ObjectMetadata metadata;
  private final List<Runnable> afterCommit = new ArrayList<>();
  private long stagings;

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
    PendingChanges own = pending.get(table.id());
    return own == null ? table.storedAs() : own.rows();
  }

  @Override
  public long rowBytes() {
    return store.partitions().rowBytes();
  }

  @Override
  public WarehouseState warehouse() {
    return store.warehouse();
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
    StagedChange staged = stage(change);
    store.partitions().count(duckDb, staged);
    add(staged);
    return staged.counts();
  }

  /** Computes a change, which the caller then adds or drops. */
  StagedChange stage(DmlPlan change) {
    return StagedChange.of(duckDb, change, "staged" + ++stagings);
  }

  void add(StagedChange staged) {
    if (staged.rows() == 0) {
      staged.drop(duckDb);
    } else {
      pending
          .computeIfAbsent(staged.table().id(), id -> new PendingChanges(duckDb, staged.table()))
          .add(staged);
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

  public void commit() {
    List<PendingChanges> written = List.copyOf(pending.values());
    try {
      if (!pending.isEmpty() || !consumed.isEmpty() || metadata.anyPending()) {
        duckDb.atomically(
            () -> {
              consumed.forEach(this::consume);
              pending.values().forEach(own -> own.write(store, metadata));
              metadata.write();
            });
        store.changed(pending.keySet());
      }
      afterCommit.forEach(Runnable::run);
    } finally {
      rollBack();
    }
    store.reclaim(duckDb, written.stream().mapToLong(PendingChanges::deletedInBulk).sum());
  }

  public void rollBack() {
    List<PendingChanges> dropped = List.copyOf(pending.values());
    pending.clear();
    metadata.discard();
    afterCommit.clear();
    store.locks().releaseAll(this);
    List<CatalogObject> streams = List.copyOf(seen);
    seen.clear();
    consumed.clear();
    streams.forEach(stream -> duckDb.execute("DROP TABLE IF EXISTS " + seenOf(stream)));
    dropped.forEach(PendingChanges::drop);
  }
}
