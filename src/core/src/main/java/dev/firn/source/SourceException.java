package dev.firn.source;

import java.sql.SQLException;
import java.time.Instant;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A source's failure, sorted by who has to act. The message names the cause and the fix. */
public final class SourceException extends RuntimeException {

  private static final long serialVersionUID = 1;

  /** Who has to act. */
  public enum Kind {
    /** Nobody: trying again will do. */
    OUTAGE,
    /** A setting, a password, a grant or the server's configuration is wrong. */
    REFUSED,
    /** The log no longer goes on from the stored position, so only new snapshots can recover. */
    GAP,
    /** The table was altered, rewritten or dropped under a read, which has to start over. */
    TABLE_CHANGED,
    /**
     * A read was ended because it held up a migration or a replica's replay. It can be repeated.
     */
    GAVE_WAY,
    /** The replica has not caught up in the time that there was. */
    REPLICA_BEHIND
  }

  /**
   * What a gap does to a table's history.
   *
   * @param reason for {@code status}, without a full stop
   * @param since when the lost versions may begin, if that can be before the last that was read
   */
  public record Loss(String reason, @Nullable Instant since) {
    static final Loss OF_ANY_GAP = new Loss("a gap in the source's log", null);
  }

  private final Kind kind;
  private final transient @Nullable CheckupFinding finding;
  private transient Loss loss = Loss.OF_ANY_GAP;

  public SourceException(Kind kind, String message, @Nullable Throwable cause) {
    super(message, cause);
    this.kind = kind;
    this.finding = null;
  }

  /** A refusal. */
  public SourceException(CheckupFinding finding) {
    super(finding.toString());
    this.kind = Kind.REFUSED;
    this.finding = finding;
  }

  @Nullable CheckupFinding finding() {
    return finding;
  }

  public SourceException(Kind kind, String message) {
    this(kind, message, null);
  }

  public static SourceException outage(String message) {
    return new SourceException(Kind.OUTAGE, message);
  }

  public static SourceException refused(String message) {
    return new SourceException(Kind.REFUSED, message);
  }

  public static SourceException gap(String message) {
    return new SourceException(Kind.GAP, message);
  }

  public static SourceException gap(String message, Loss loss) {
    SourceException gap = gap(message);
    gap.loss = loss;
    return gap;
  }

  /** Of a gap. */
  public Loss loss() {
    return loss;
  }

  /** Leaves the thread interrupted. */
  public static SourceException interrupted(String message, InterruptedException cause) {
    Thread.currentThread().interrupt();
    return new SourceException(Kind.OUTAGE, message, cause);
  }

  /** That of the statement that failed; empty if none did. */
  public String sqlState() {
    return getCause() instanceof SQLException e ? Objects.toString(e.getSQLState(), "") : "";
  }

  public Kind kind() {
    return kind;
  }
}
