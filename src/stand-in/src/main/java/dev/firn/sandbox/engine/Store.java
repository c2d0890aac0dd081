package dev.firn.sandbox.engine;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.sun.management.OperatingSystemMXBean;
import dev.firn.sandbox.catalog.Catalog;
import dev.firn.sandbox.catalog.Context;
import dev.firn.sandbox.catalog.Entry;
import dev.firn.sandbox.sql.Name;
import dev.firn.sandbox.sql.ObjectKind;
import dev.firn.sandbox.sql.SqlError;
import dev.firn.sandbox.translate.Duck;
import dev.firn.sandbox.translate.JavaFunction;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.security.PublicKey;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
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

/** The account's catalog and tables, in one DuckDB file. */
public final class Store implements AutoCloseable {
  private static final ObjectMapper JSON = new ObjectMapper();

  private final Link root;
  private final Locks locks = new Locks();
  private final Map<Long, AtomicLong> nextRowIds = new ConcurrentHashMap<>();
  private final Object definitions = new Object();
  private final AtomicInteger lastObjectId = new AtomicInteger();
  private Catalog catalog = new Catalog();

  private final Stages stages;
  private final Set<Long> requestedRuns = ConcurrentHashMap.newKeySet();
  private final long firstVersion = System.currentTimeMillis() * 1_000;
  private final AtomicLong version = new AtomicLong(firstVersion);
  private final Map<Long, Long> versions = new ConcurrentHashMap<>();

  private Store(Link root, Stages stages) {
    this.root = root;
    this.stages = stages;
  }

  /** A new store starts with one database, and an administrator who has this key. */
  public static Store open(Path file, String database, PublicKey key) throws IOException {
    Store store = new Store(connect(file), new Stages(file.resolveSibling("stages")));
    try {
      store.load(database, key);
    } catch (SqlError e) {
      store.close();
      throw new IOException("Cannot read " + file + ": " + e.text(), e);
    }
    return store;
  }

  private static Link connect(Path file) throws IOException {
    Properties settings = new Properties();
    settings.put("autoinstall_known_extensions", "false");
    settings.put("autoload_known_extensions", "false");
    // It cannot spill the 2,048 rows that it works on at a time, however large they are.
    long machine =
        ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class).getTotalMemorySize();
    settings.put("memory_limit", Math.max(2048, (machine >> 20) / 2) + "MiB");
    settings.put("checkpoint_threshold", "256MB");
    // A thread that waits for the others spins, so they leave the pipeline a core.
    settings.put(
        "threads", Integer.toString(Math.max(1, Runtime.getRuntime().availableProcessors() - 1)));
    settings.put(DuckDBDriver.JDBC_STREAM_RESULTS, "true");
    try {
      Connection connection = new DuckDBDriver().connect("jdbc:duckdb:" + file, settings);
      JavaFunction.registerAll(connection);
      return new Link(connection.unwrap(DuckDBConnection.class));
    } catch (SQLException e) {
      throw new IOException("Cannot open " + file + ": " + e.getMessage(), e);
    }
  }

  private void load(String database, PublicKey key) {
    root.execute(
        """
        SET GLOBAL TimeZone = 'UTC';
        SET enable_external_access = false;
        CREATE TABLE IF NOT EXISTS entries (id BIGINT, entry VARCHAR);
        CREATE TABLE IF NOT EXISTS last_object_id AS SELECT 0 AS id""");
    lastObjectId.set((int) root.number("SELECT id FROM last_object_id"));
    List<Entry> entries = new ArrayList<>();
    root.query(
        "SELECT entry FROM entries", row -> entries.add(read(row.getString(1), Entry.class)));
    catalog = catalog.replace(List.of(), entries);
    root.execute(Notes.SETUP);
    if (lastObjectId.get() == 0) {
      define(
          root,
          current -> new Edit(List.of(), newDatabase(Name.of(database), Context.ROLE), List.of()));
    }
    if (catalog.all(ObjectKind.ACCOUNT).isEmpty()) {
      define(root, current -> Founding.edit(this, key));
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

  long version(Entry table) {
    return versions.getOrDefault(table.id(), firstVersion);
  }

  void changed(Collection<Long> ids) {
    ids.forEach(id -> versions.put(id, version.incrementAndGet()));
  }

  Stages stages() {
    return stages;
  }

  public synchronized Catalog catalog() {
    return catalog;
  }

  synchronized Link newLink() {
    return root.duplicate();
  }

  Locks locks() {
    return locks;
  }

  /** An id for an object or a column, never given before. */
  int newId() {
    return lastObjectId.incrementAndGet();
  }

  List<Entry> newDatabase(Name name, String owner) {
    return List.of(
        Entry.of(newId(), ObjectKind.DATABASE, name, owner),
        Entry.of(newId(), ObjectKind.SCHEMA, name.child("PUBLIC"), owner));
  }

  /** The first of so many unused row ids. */
  long reserveRowIds(Link link, Entry table, long count) {
    String next = "SELECT coalesce(max(id), 0) + 1 FROM " + table.storedAs();
    return nextRowIds
        .computeIfAbsent(table.id(), id -> new AtomicLong(link.number(next)))
        .getAndAdd(count);
  }

  /** Changes the catalog and the tables together, one definition at a time. */
  void define(Link link, Function<Catalog, Edit> definition) {
    synchronized (definitions) {
      Catalog current = catalog();
      Edit edit = definition.apply(current);
      if (edit.isEmpty()) {
        return;
      }
      Catalog next = current.replace(edit.removed(), edit.added());
      link.execute("BEGIN");
      try {
        edit.tableStatements().forEach(link::execute);
        edit.rowStatements().forEach(link::executeCancelable);
        save(link, edit);
      } catch (RuntimeException e) {
        link.execute("ROLLBACK");
        throw e;
      }
      synchronized (this) {
        link.execute("COMMIT");
        catalog = next;
      }
      changed(edit.added().stream().map(Entry::id).toList());
      edit.removed().stream()
          .filter(entry -> next.find(entry.id()).isEmpty())
          .forEach(stages::drop);
    }
  }

  private void save(Link link, Edit edit) {
    for (Entry entry : edit.removed()) {
      link.execute("DELETE FROM entries WHERE id = " + entry.id());
    }
    for (Entry entry : edit.added()) {
      link.execute("INSERT INTO entries VALUES (" + entry.id() + ", " + literal(entry) + ")");
    }
    link.execute("UPDATE last_object_id SET id = " + lastObjectId.get());
  }

  static String literal(Record value) {
    return Duck.literal(json(value));
  }

  static String json(Record value) {
    return JSON.valueToTree(value).toString();
  }

  static <T> T read(String json, Class<T> type) {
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
