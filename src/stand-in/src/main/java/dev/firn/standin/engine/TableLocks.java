package dev.firn.standin.engine;

import dev.firn.standin.catalog.CatalogObject;
import dev.firn.standin.sql.SqlError;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Table locks that wait, and are held until their owner's transaction ends. */
final class TableLocks {
  private static final long POLL_MILLIS = 100;

  enum Mode {
    /** Runs beside everything but DDL. */
    INSERT,
    /** COPY statements take turns, so that each sees what the others loaded. */
    COPY,
    /** UPDATE, DELETE and MERGE take turns. */
    CHANGE,
    DEFINE;

    boolean excludes(Mode other) {
      return this == DEFINE || other == DEFINE || (this == other && this != INSERT);
    }
  }

  private record Claim(Object owner, long table, Mode mode) {}

  private final Set<Claim> held = new HashSet<>();
  private final Map<Object, Claim> waiting = new HashMap<>();

  /**
   * Waits for the lock, and fails on a deadlock.
   *
   * @param stillWanted called while waiting; it throws to give up
   */
  synchronized void acquire(Object owner, CatalogObject table, Mode mode, Runnable stillWanted) {
    Claim claim = new Claim(owner, table.id(), mode);
    waiting.put(owner, claim);
    try {
      while (!blockers(claim).isEmpty()) {
        if (leadsTo(owner, claim, new HashSet<>())) {
          throw new SqlError(
              625,
              "57014",
              "Statement was aborted because of a deadlock on table '" + table.name() + "'.");
        }
        stillWanted.run();
        wait(POLL_MILLIS);
      }
      held.add(claim);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw SqlError.canceled();
    } finally {
      waiting.remove(owner);
    }
  }

  synchronized void releaseAll(Object owner) {
    held.removeIf(claim -> claim.owner().equals(owner));
    notifyAll();
  }

  synchronized boolean blocksAnother(Object owner) {
    return waiting.values().stream().anyMatch(claim -> blockers(claim).contains(owner));
  }

  private boolean leadsTo(Object owner, Claim claim, Set<Object> seen) {
    for (Object blocker : blockers(claim)) {
      Claim next = waiting.get(blocker);
      if (blocker.equals(owner)
          || (next != null && seen.add(blocker) && leadsTo(owner, next, seen))) {
        return true;
      }
    }
    return false;
  }

  private List<Object> blockers(Claim wanted) {
    return held.stream()
        .filter(claim -> claim.table() == wanted.table() && claim.mode().excludes(wanted.mode()))
        .map(Claim::owner)
        .filter(owner -> !owner.equals(wanted.owner()))
        .toList();
  }
}
