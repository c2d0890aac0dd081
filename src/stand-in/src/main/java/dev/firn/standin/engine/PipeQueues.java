package dev.firn.standin.engine;

import dev.firn.standin.catalog.CatalogObject;
import dev.firn.standin.catalog.FileLoad;
import dev.firn.standin.catalog.SessionContext;
import dev.firn.standin.sql.ObjectKind;
import dev.firn.standin.sql.SqlError;
import dev.firn.standin.sql.SqlStatement;
import dev.firn.standin.sql.StatementParser;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Snowpipe: the files that wait for each pipe, and their loads. It needs no warehouse. */
public final class PipeQueues implements AutoCloseable {
  private static final Duration REMEMBERED = Duration.ofDays(14);
  private static final List<String> NOT_IN_PIPES = List.of("FILES", "PURGE", "FORCE");

  private record Waiting(long pipe, String path) {}

  private final AccountStore store;

  private final OpenTransaction transaction;
  private final Map<Waiting, FileLoad> waiting = new LinkedHashMap<>();
  private boolean closed;

  public PipeQueues(AccountStore store) {
    this.store = store;
    this.transaction = new OpenTransaction(store, store.newConnection());
    for (CatalogObject pipe : store.catalog().all(ObjectKind.PIPE)) {
      transaction
          .metadata(pipe, FileLoad.QUEUED, Instant.EPOCH)
          .forEach(load -> waiting.put(new Waiting(pipe.id(), load.path()), load));
    }
  }

  /** A pipe's COPY, whose names count from the pipe's schema and whose rights are its owner's. */
  public static CopyExecutor copyOf(CatalogObject pipe, OpenTransaction transaction) {
    if (!(StatementParser.statement(pipe.property("AS")) instanceof SqlStatement.Copy copy)) {
      throw SqlError.invalid("A pipe's definition must be a COPY INTO a table.");
    } else if (NOT_IN_PIPES.stream().anyMatch(copy.options()::containsKey)
        || "ABORT_STATEMENT".equals(copy.options().get("ON_ERROR"))
        || copy.from().holder() == ObjectKind.USER) {
      throw SqlError.invalid(
          "A pipe takes neither FILES, PURGE, FORCE, ON_ERROR = ABORT_STATEMENT nor a user's stage.");
    } else if (copy.options().containsKey("PATTERN")) {
      throw SqlError.unsupported("a pipe with PATTERN");
    }
    return new CopyExecutor(transaction, SessionContext.ofOwner(pipe), copy);
  }

  /** A name that the pipe has seen in 14 days is ignored, even if its load failed. */
  public synchronized void submit(CatalogObject pipe, List<String> paths) {
    Map<Waiting, FileLoad> added = new LinkedHashMap<>();
    Instant since = Instant.now().minus(REMEMBERED);
    for (String path : paths) {
      Waiting key = new Waiting(pipe.id(), path);
      if (!waiting.containsKey(key)
          && transaction.metadata().find(pipe, FileLoad.DONE, path, since).isEmpty()) {
        FileLoad load = FileLoad.queued(path, pipe.name().toString());
        added.put(key, load);
        transaction.metadata().put(pipe, FileLoad.QUEUED, path, load);
      }
    }
    transaction.commit();
    waiting.putAll(added);
  }

  /** The loads that ended since then, oldest first, and after them the files that wait. */
  public synchronized List<FileLoad> loadsSince(CatalogObject pipe, Instant since) {
    List<FileLoad> loads = new ArrayList<>(transaction.metadata(pipe, FileLoad.DONE, since));
    loads.removeIf(load -> load.atMillis() < since.toEpochMilli());
    loads.addAll(transaction.metadata(pipe, FileLoad.QUEUED, Instant.EPOCH));
    return loads;
  }

  /** Of the files that have waited so long, the newest loads first: Snowpipe promises no order. */
  public void loadOlderThan(Duration delay) {
    List<Waiting> due = new ArrayList<>();
    synchronized (this) {
      waiting.forEach(
          (key, load) -> {
            if (load.atMillis() + delay.toMillis() <= System.currentTimeMillis()) {
              due.add(key);
            }
          });
    }
    Collections.reverse(due);
    due.forEach(this::load);
  }

  private synchronized void load(Waiting key) {
    FileLoad queued = waiting.get(key);
    CatalogObject pipe = store.catalog().find(key.pipe()).orElse(null);
    if (closed || queued == null || (pipe != null && pipe.flag("PIPE_EXECUTION_PAUSED"))) {
      return;
    } else if (pipe != null) {
      try {
        FileLoad load = loaded(pipe, queued);
        transaction.metadata().put(pipe, FileLoad.QUEUED, key.path(), null);
        transaction.metadata().put(pipe, FileLoad.DONE, key.path(), load);
        transaction.commit();
      } finally {
        transaction.rollBack();
      }
    }
    waiting.remove(key);
  }

  private FileLoad loaded(CatalogObject pipe, FileLoad queued) {
    try {
      CatalogObject table = copyOf(pipe, transaction).table();
      store.locks().acquire(transaction, table, TableLocks.Mode.INSERT, () -> {});
      // Read again, since the table may have changed while the lock was awaited.
      CopyExecutor copy = copyOf(pipe, transaction);
      FileLoad load = copy.runFor(queued);
      transaction
          .metadata()
          .put(copy.table(), FileLoad.DONE, pipe.id() + ":" + queued.path(), load);
      return load;
    } catch (SqlError e) {
      return queued.ended(FileLoad.Status.LOAD_FAILED, 0, 0, 1, e.text());
    }
  }

  @Override
  public synchronized void close() {
    closed = true;
    transaction.duckDb().close();
  }
}
