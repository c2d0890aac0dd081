package dev.firn.source;

import dev.firn.config.SourceSettings;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/**
 * A replica that one job reads in place of the primary. The job sets a {@link Fence} and waits for
 * it. From then on the replica shows all that the primary showed at that moment, and never more
 * than the primary's log has. Any thread may close it.
 */
public abstract class ReadReplica implements AutoCloseable {
  /** Where the primary's log ended at some moment. */
  public interface Fence {
    /** Once this is true, a read on a connection that shows less fails. */
    boolean isReplayed();
  }

  private static final long FIRST_PAUSE_MILLIS = 5;
  private static final long LONGEST_PAUSE_MILLIS = 400;
  private static final Duration GOOD_LAG = Duration.ofSeconds(3);

  private final SourceSettings settings;
  private final JdbcSession primary;
  private final JdbcSession replica;
  private volatile boolean closed;

  /**
   * @param settings the replica's
   */
  protected ReadReplica(SourceSettings settings, JdbcSession primary, JdbcSession replica) {
    this.settings = settings;
    this.primary = primary;
    this.replica = replica;
  }

  /** False for a table whose rows no replica gets, so that only the primary can be read. */
  public abstract boolean canHave(SourceTable table);

  /** As {@link TableReader#awaitWriters}, on the primary. */
  public boolean awaitWriters(SourceTable table) {
    return true;
  }

  /** Refuses a server that is not a true copy of these tables. */
  public abstract Fence fence(List<SourceTable> tables);

  /** A sentence about a replica that has not reached a fence, such as "Its replay is paused." */
  protected abstract String whyBehind();

  /** What would make reads of these tables fail, or start over. */
  protected abstract List<CheckupFinding> checkSettings(List<SourceTable> tables);

  public abstract TableReader reader();

  public abstract SourceInspector inspector();

  /** By the primary's clock. */
  public Instant now() {
    return primary.now();
  }

  /**
   * Waits, through any restart, until the replica has all that is committed now.
   *
   * @param keepWaiting is told what is awaited, in words that follow "until"
   * @return false if it gave up
   */
  public boolean catchUp(List<SourceTable> tables, Predicate<String> keepWaiting) {
    Fence fence = null;
    for (long pause = FIRST_PAUSE_MILLIS; ; pause = Math.min(2 * pause, LONGEST_PAUSE_MILLIS)) {
      String why;
      try {
        fence = fence == null ? fence(tables) : fence;
        if (fence.isReplayed()) {
          return true;
        }
        why = pause < LONGEST_PAUSE_MILLIS ? null : whyBehind();
      } catch (SourceException e) {
        if (closed || e.kind() != SourceException.Kind.OUTAGE) {
          throw e;
        }
        why = e.getMessage();
        primary.disconnect();
        replica.disconnect();
      }
      if (why != null && !keepWaiting.test("%s has caught up. %s".formatted(this, why))) {
        return false;
      }
      TableReader.pause(Duration.ofMillis(pause));
    }
  }

  /** For {@code doctor}. A failure is among the findings. */
  public List<CheckupFinding> checkup(List<SourceTable> tables) {
    List<CheckupFinding> findings = new ArrayList<>();
    try {
      List<SourceTable> replicated = new ArrayList<>();
      for (SourceTable table : tables) {
        if (canHave(table)) {
          replicated.add(table);
        } else {
          findings.add(
              CheckupFinding.warning(
                  "%s is read on the primary, since no replica gets its rows."
                      .formatted(table.id())));
        }
      }
      replica.connection();
      Instant deadline = Instant.now().plus(GOOD_LAG);
      if (!catchUp(replicated, awaited -> Instant.now().isBefore(deadline))) {
        findings.add(
            CheckupFinding.warning(
                "The replica lags, and snapshots and `verify` wait for it. " + whyBehind()));
      }
      findings.addAll(checkSettings(replicated));
    } catch (SourceException e) {
      findings.add(CheckupFinding.of(e));
    }
    return findings;
  }

  /** The fault is the rest of a sentence that starts with the server's name. */
  protected SourceException refusal(String fault) {
    return SourceException.refused(
        "The server in %s (%s) %s".formatted(settings.key("url"), settings.address(), fault));
  }

  /** For a connection that shows less than a fence that was replayed. */
  protected SourceException wentBack() {
    return SourceException.outage(
        "A connection to %s shows less than an earlier one did. It has restarted, or %s leads to several servers."
            .formatted(this, settings.key("url")));
  }

  @Override
  public void close() {
    closed = true;
    primary.close();
    replica.close();
  }

  @Override
  public String toString() {
    return "the replica at " + settings.address();
  }
}
