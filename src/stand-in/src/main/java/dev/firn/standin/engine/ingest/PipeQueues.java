package dev.firn.standin.engine.ingest;

import dev.firn.standin.catalog.CatalogObject;
import dev.firn.standin.catalog.FileLoadRecord;
import dev.firn.standin.catalog.SessionContext;
import dev.firn.standin.engine.AccountStore;
import dev.firn.standin.engine.DuckDbConnection;
import dev.firn.standin.engine.OpenTransaction;
import dev.firn.standin.engine.TableLocks;
import dev.firn.standin.sql.ObjectKind;
import dev.firn.standin.sql.ParsedStatement;
import dev.firn.standin.sql.SqlError;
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
  private final DuckDbConnection duckDb;
  private final OpenTransaction transaction;
  private final Map<Waiting, FileLoadRecord> waiting = new LinkedHashMap<>();
  private boolean closed;

  public PipeQueues(AccountStore store) {
    this.store = store;
    this.duckDb = store.newConnection();
    this.transaction = new OpenTransaction(store, duckDb);
    for (CatalogObject pipe : store.catalog().all(ObjectKind.PIPE)) {
      transaction
          .metadata(pipe, FileLoadRecord.QUEUED, Instant.EPOCH, FileLoadRecord.class)
          .forEach(load -> waiting.put(new Waiting(pipe.id(), load.path()), load));
    }
  }

  /** A pipe's COPY, whose names count from the pipe's schema and whose rights are its owner's. */
  public static CopyExecutor copyExecutorFor(
      AccountStore store,
      DuckDbConnection duckDb,
      OpenTransaction transaction,
      CatalogObject pipe) {
    if (!(StatementParser.statement(pipe.property("AS")) instanceof ParsedStatement.Copy copy)) {
      throw SqlError.invalid("A pipe's definition must be a COPY INTO a table.");
    } else if (NOT_IN_PIPES.stream().anyMatch(copy.options()::containsKey)
        || "ABORT_STATEMENT".equals(copy.options().get("ON_ERROR"))
        || copy.from().holder() == ObjectKind.USER) {
      throw SqlError.invalid(
          "A pipe takes neither FILES, PURGE, FORCE, ON_ERROR = ABORT_STATEMENT nor a user's stage.");
    } else if (copy.options().containsKey("PATTERN")) {
      throw SqlError.unsupported("a pipe with PATTERN");
    }
    return new CopyExecutor(store, duckDb, transaction, SessionContext.ofOwner(pipe), copy);
  }

  /** A name that the pipe has seen in 14 days is ignored, even if its load failed. */
  public synchronized void submit(CatalogObject pipe, List<String> paths) {
    Map<Waiting, FileLoadRecord> added = new LinkedHashMap<>();
    for (String path : paths) {
      Waiting key = new Waiting(pipe.id(), path);
      if (!waiting.containsKey(key)
          && transaction
              .metadata()
              .find(
                  pipe,
                  FileLoadRecord.DONE,
                  path,
                  Instant.now().minus(REMEMBERED),
                  FileLoadRecord.class)
              .isEmpty()) {
        FileLoadRecord load = FileLoadRecord.queued(path, pipe.name().toString());
        added.put(key, load);
        transaction.metadata().put(pipe, FileLoadRecord.QUEUED, path, load);
      }
    }
    transaction.commit();
    waiting.putAll(added);
  }

  /** The loads that ended since then, oldest first, and after them the files that wait. */
  public synchronized List<FileLoadRecord> loadsSince(CatalogObject pipe, Instant since) {
    List<FileLoadRecord> loads =
        new ArrayList<>(
            transaction.metadata(pipe, FileLoadRecord.DONE, since, FileLoadRecord.class));
    loads.removeIf(load -> load.atMillis() < since.toEpochMilli());
    loads.addAll(
        transaction.metadata(pipe, FileLoadRecord.QUEUED, Instant.EPOCH, FileLoadRecord.class));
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
    FileLoadRecord queued = waiting.get(key);
    CatalogObject pipe = store.catalog().find(key.pipe()).orElse(null);
    if (closed || queued == null || (pipe != null && pipe.flag("PIPE_EXECUTION_PAUSED"))) {
      return;
    } else if (pipe != null) {
      try {
        FileLoadRecord load = loaded(pipe, queued);
        transaction.metadata().put(pipe, FileLoadRecord.QUEUED, key.path(), null);
        transaction.metadata().put(pipe, FileLoadRecord.DONE, key.path(), load);
        transaction.commit();
      } finally {
        transaction.rollBack();
      }
    }
    waiting.remove(key);
  }

  private FileLoadRecord loaded(CatalogObject pipe, FileLoadRecord queued) {
    try {
      store
          .locks()
          .acquire(
              transaction,
              copyExecutorFor(store, duckDb, transaction, pipe).table(),
              TableLocks.Mode.INSERT,
              () -> {});
      // Read again, since the table may have changed while the lock was awaited.
      CopyExecutor copyExecutorFor = copyExecutorFor(store, duckDb, transaction, pipe);
      FileLoadRecord load = copyExecutorFor.runFor(queued);
      transaction
          .metadata()
          .put(copyExecutorFor.table(), FileLoadRecord.DONE, pipe.id() + ":" + queued.path(), load);
      return load;
    } catch (SqlError e) {
      return queued.ended(FileLoadRecord.Status.LOAD_FAILED, 0, 0, 1, e.text());
    }
  }

  @Override
  public synchronized void close() {
    closed = true;
    duckDb.close();
  }
}
