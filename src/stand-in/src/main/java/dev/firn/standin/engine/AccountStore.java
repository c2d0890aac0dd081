package dev.firn.standin.engine;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.sun.management.OperatingSystemMXBean;
import dev.firn.standin.catalog.Catalog;
import dev.firn.standin.catalog.CatalogObject;
import dev.firn.standin.catalog.SessionContext;
import dev.firn.standin.catalog.WarehouseState;
import dev.firn.standin.engine.ddl.CatalogUpdate;
import dev.firn.standin.engine.ddl.InitialObjects;
import dev.firn.standin.sql.ObjectKind;
import dev.firn.standin.sql.ObjectName;
import dev.firn.standin.sql.SqlError;
import dev.firn.standin.translate.DuckDbSql;
import dev.firn.standin.translate.function.JavaFunction;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.security.PublicKey;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import org.duckdb.DuckDBConnection;
import org.duckdb.DuckDBDriver;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The account's catalog and tables, in one DuckDB file. */
public final class AccountStore implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(AccountStore.class);
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final long DELETED_ROWS_PER_CHECKPOINT = 50_000;

  private final DuckDbConnection root;
  private final TableLocks locks = new TableLocks();
  private final Map<Long, AtomicLong> nextRowIds = new ConcurrentHashMap<>();
  private final Object definitions = new Object();
  private final AtomicLong deletedRows = new AtomicLong();
  private final AtomicInteger lastObjectId = new AtomicInteger();
  private Catalog catalog = new Catalog();

  private final StageFiles stages;
  private final WarehouseState warehouse;
  private final Set<Long> requestedRuns = ConcurrentHashMap.newKeySet();
  private final long firstVersion = System.currentTimeMillis() * 1_000;
  private final AtomicLong version = new AtomicLong(firstVersion);
  private final Map<Long, Long> versions = new ConcurrentHashMap<>();

  private final MicroPartitions partitions = new MicroPartitions();

  private AccountStore(DuckDbConnection root, StageFiles stages, WarehouseState warehouse) {
    this.warehouse = warehouse;
    this.root = root;
    this.stages = stages;
  }

  /** A new store starts with one database, and an administrator who has this key. */
  public static AccountStore open(
      Path file, String database, PublicKey key, WarehouseState warehouse) throws IOException {
    AccountStore store =
        new AccountStore(connect(file), new StageFiles(file.resolveSibling("stages")), warehouse);
    try {
      store.load(database, key);
    } catch (SqlError e) {
      store.close();
      throw new IOException("Cannot read " + file + ": " + e.text(), e);
    }
    return store;
  }

  private static DuckDbConnection connect(Path file) throws IOException {
    Properties settings = new Properties();
    settings.put("autoinstall_known_extensions", "false");
    settings.put("autoload_known_extensions", "false");
    // It cannot spill the 2,048 rows that it works on at a time, however large they are.
    long machine =
        ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class).getTotalMemorySize();
    settings.put("memory_limit", Math.max(2048, (machine >> 20) / 2) + "MiB");
    // It fails with an internal error on a QUALIFY over a CTE that is read twice.
    settings.put("disabled_optimizers", "top_n_window_elimination");
    settings.put("temp_directory", file + ".tmp");
    settings.put("checkpoint_threshold", "256MB");
    // Compressing a row takes longer than loading it.
    settings.put("force_compression", "uncompressed");
    settings.put("write_buffer_row_group_count", "1");
    // A checkpoint would otherwise rewrite most of a table that is updated all over.
    settings.put("max_vacuum_tasks", "4");

    settings.put(DuckDBDriver.JDBC_STREAM_RESULTS, "true");
    try {
      Connection connection = new DuckDBDriver().connect("jdbc:duckdb:", settings);
      JavaFunction.registerAll(connection);
      return DuckDbConnection.attaching(connection.unwrap(DuckDBConnection.class), file);
    } catch (SQLException e) {
      throw new IOException("Cannot open " + file + ": " + e.getMessage(), e);
    }
  }

  private void load(String database, PublicKey key) {
    root.execute(
        "SET allowed_directories = [" + DuckDbSql.literal(stages.clearScratch().toString()) + "]");
    root.execute(
        """
        SET GLOBAL TimeZone = 'UTC';
        SET enable_external_access = false;
        CREATE TABLE IF NOT EXISTS entries (id BIGINT, entry VARCHAR);
        CREATE TABLE IF NOT EXISTS last_object_id AS SELECT 0 AS id""");
    lastObjectId.set((int) root.number("SELECT id FROM last_object_id"));
    List<CatalogObject> entries = root.records("SELECT entry FROM entries", CatalogObject.class);
    catalog = catalog.replace(List.of(), entries);
    root.execute(ObjectMetadata.SETUP);
    if (lastObjectId.get() == 0) {
      List<CatalogObject> first = newDatabase(ObjectName.of(database), SessionContext.ROLE);
      define(root, current -> new CatalogUpdate(List.of(), first));
    }
    if (catalog.all(ObjectKind.ACCOUNT).isEmpty()) {
      define(root, current -> InitialObjects.create(this, key));
    }
  }

  /** The tasks that EXECUTE TASK has asked for, and that have not started. */
  Set<Long> requestedRuns() {
    return requestedRuns;
  }

  /** Grows with each change of rows or definitions, and with a restart. */
  long version() {
    return version.get();
  }

  long version(CatalogObject table) {
    return versions.getOrDefault(table.id(), firstVersion);
  }

  public void changed(Collection<Long> ids) {
    ids.forEach(id -> versions.put(id, version.incrementAndGet()));
  }

  /**
   * Frees the space of rows that were deleted in bulk, as those of a staging table are. Only a
   * checkpoint does that, and DuckDB starts none while its log stays short.
   */
  void reclaim(DuckDbConnection duckDb, long deleted) {
    if (deleted > 0 && deletedRows.addAndGet(deleted) >= DELETED_ROWS_PER_CHECKPOINT) {
      try {
        duckDb.execute("CHECKPOINT");
        deletedRows.set(0);
      } catch (SqlError e) {
        LOG.debug("The checkpoint is left to the next commit that deletes in bulk", e);
      }
    }
  }

  /** Whether the next file that a COPY or pipe reads fails. */
  public void failNextFile(boolean fails) {
    stages.failNextFile(fails);
  }

  WarehouseState warehouse() {
    return warehouse;
  }

  public StageFiles stages() {
    return stages;
  }

  public synchronized Catalog catalog() {
    return catalog;
  }

  public synchronized DuckDbConnection newConnection() {
    return root.duplicate();
  }

  public MicroPartitions partitions() {
    return partitions;
  }

  public TableLocks locks() {
    return locks;
  }

  /** An id for an object or a column, never given before. */
  public int newId() {
    return lastObjectId.incrementAndGet();
  }

  public List<CatalogObject> newDatabase(ObjectName name, String owner) {
    return List.of(
        CatalogObject.of(newId(), ObjectKind.DATABASE, name, owner),
        CatalogObject.of(newId(), ObjectKind.SCHEMA, name.child("PUBLIC"), owner));
  }

  /** The first of so many unused row ids. */
  public long reserveRowIds(DuckDbConnection duckDb, CatalogObject table, long count) {
    String next = "SELECT coalesce(max(id), 0) + 1 FROM " + table.storedAs();
    return nextRowIds
        .computeIfAbsent(table.id(), id -> new AtomicLong(duckDb.number(next)))
        .getAndAdd(count);
  }

  /** Changes the catalog and the tables together, one definition at a time. */
  public void define(DuckDbConnection duckDb, Function<Catalog, CatalogUpdate> definition) {
    synchronized (definitions) {
      Catalog current = catalog();
      CatalogUpdate update = definition.apply(current);
      if (update.isEmpty()) {
        return;
      }
      Catalog next = current.replace(update.removed(), update.added());
      duckDb.execute("BEGIN");
      try {
        update.statements().forEach(duckDb::executeCancelable);
        save(duckDb, update);
      } catch (RuntimeException e) {
        duckDb.execute("ROLLBACK");
        throw e;
      }
      synchronized (this) {
        duckDb.execute("COMMIT");
        catalog = next;
      }
      changed(update.added().stream().map(CatalogObject::id).toList());
      update.removed().stream()
          .filter(entry -> next.find(entry.id()).isEmpty())
          .forEach(stages::drop);
    }
  }

  private void save(DuckDbConnection duckDb, CatalogUpdate update) {
    for (CatalogObject entry : update.removed()) {
      duckDb.execute("DELETE FROM entries WHERE id = " + entry.id());
    }
    for (CatalogObject entry : update.added()) {
      duckDb.execute("INSERT INTO entries VALUES (" + entry.id() + ", " + literal(entry) + ")");
    }
    duckDb.execute("UPDATE last_object_id SET id = " + lastObjectId.get());
  }

  public static String literal(Record value) {
    return DuckDbSql.literal(json(value));
  }

  public static String json(Record value) {
    return JSON.valueToTree(value).toString();
  }

  public static <T> T read(String json, Class<T> type) {
    try {
      return JSON.readValue(json, type);
    } catch (JsonProcessingException e) {
      throw SqlError.internal("it is from another version of Firn; use an empty directory");
    }
  }

  @Override
  public void close() {
    root.close();
  }
}
