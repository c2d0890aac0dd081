package dev.firn.sandbox.engine;

import dev.firn.sandbox.catalog.Context;
import dev.firn.sandbox.catalog.Entry;
import dev.firn.sandbox.catalog.Load;
import dev.firn.sandbox.sql.ObjectKind;
import dev.firn.sandbox.sql.Parser;
import dev.firn.sandbox.sql.SqlError;
import dev.firn.sandbox.sql.Statement;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Snowpipe: the files that wait for each pipe, and their loads. It needs no warehouse. */
public final class Pipes implements AutoCloseable {
  private static final Duration REMEMBERED = Duration.ofDays(14);
  private static final List<String> NOT_IN_PIPES = List.of("FILES", "PURGE", "FORCE");

  private record Waiting(long pipe, String path) {}

  private final Store store;
  private final Link link;
  private final Transaction transaction;
  private final Map<Waiting, Load> waiting = new LinkedHashMap<>();
  private boolean closed;

  public Pipes(Store store) {
    this.store = store;
    this.link = store.newLink();
    this.transaction = new Transaction(store, link);
    for (Entry pipe : store.catalog().all(ObjectKind.PIPE)) {
      transaction
          .notes(pipe, Load.QUEUED, Instant.EPOCH, Load.class)
          .forEach(load -> waiting.put(new Waiting(pipe.id(), load.path()), load));
    }
  }

  /** A pipe's COPY, whose names count from the pipe's schema and whose rights are its owner's. */
  static Copying copying(Store store, Link link, Transaction transaction, Entry pipe) {
    if (!(Parser.statement(pipe.property("AS")) instanceof Statement.Copy copy)) {
      throw SqlError.invalid("A pipe's definition must be a COPY INTO a table.");
    } else if (NOT_IN_PIPES.stream().anyMatch(copy.options()::containsKey)
        || "ABORT_STATEMENT".equals(copy.options().get("ON_ERROR"))
        || copy.from().holder() == ObjectKind.USER) {
      throw SqlError.invalid(
          "A pipe takes neither FILES, PURGE, FORCE, ON_ERROR = ABORT_STATEMENT nor a user's stage.");
    } else if (copy.options().containsKey("PATTERN")) {
      throw SqlError.unsupported("a pipe with PATTERN");
    }
    return new Copying(store, link, transaction, Context.ofOwner(pipe), copy);
  }

  /** A name that the pipe has seen in 14 days is ignored, even if its load failed. */
  public synchronized void submit(Entry pipe, List<String> paths) {
    Map<Waiting, Load> added = new LinkedHashMap<>();
    for (String path : paths) {
      Waiting key = new Waiting(pipe.id(), path);
      if (!waiting.containsKey(key)
          && transaction
              .notes()
              .find(pipe, Load.DONE, path, Instant.now().minus(REMEMBERED), Load.class)
              .isEmpty()) {
        Load load = Load.queued(path, pipe.name().toString());
        added.put(key, load);
        transaction.notes().put(pipe, Load.QUEUED, path, load);
      }
    }
    transaction.commit();
    waiting.putAll(added);
  }

  /** The loads that ended since then, oldest first, and after them the files that wait. */
  public synchronized List<Load> loadsSince(Entry pipe, Instant since) {
    List<Load> loads = new ArrayList<>(transaction.notes(pipe, Load.DONE, since, Load.class));
    loads.removeIf(load -> load.atMillis() < since.toEpochMilli());
    loads.addAll(transaction.notes(pipe, Load.QUEUED, Instant.EPOCH, Load.class));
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
    Load queued = waiting.get(key);
    Entry pipe = store.catalog().find(key.pipe()).orElse(null);
    if (closed || queued == null || (pipe != null && pipe.flag("PIPE_EXECUTION_PAUSED"))) {
      return;
    } else if (pipe != null) {
      try {
        Load load = loaded(pipe, queued);
        transaction.notes().put(pipe, Load.QUEUED, key.path(), null);
        transaction.notes().put(pipe, Load.DONE, key.path(), load);
        transaction.commit();
      } finally {
        transaction.rollBack();
      }
    }
    waiting.remove(key);
  }

  private Load loaded(Entry pipe, Load queued) {
    try {
      store
          .locks()
          .acquire(
              transaction,
              copying(store, link, transaction, pipe).table(),
              Locks.Mode.INSERT,
              () -> {});
      // Read again, since the table may have changed while the lock was awaited.
      Copying copying = copying(store, link, transaction, pipe);
      Load load = copying.runFor(queued);
      transaction.notes().put(copying.table(), Load.DONE, pipe.id() + ":" + queued.path(), load);
      return load;
    } catch (SqlError e) {
      return queued.ended(Load.Status.LOAD_FAILED, 0, 0, 1, e.text());
    }
  }

  @Override
  public synchronized void close() {
    closed = true;
    link.close();
  }
}
