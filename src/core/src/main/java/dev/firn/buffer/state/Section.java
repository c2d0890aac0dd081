package dev.firn.buffer.state;

import dev.firn.change.Request;
import dev.firn.change.TableId;

/** One kind of entry on a {@link Board}. Its name is stored. */
public record Section<T>(String name, Class<T> type, Scope scope) {

  /** Whose the entries are, where a source has several destinations. */
  public enum Scope {
    /** Each destination has its own. */
    DESTINATION,
    /** All share them: they are what capture is asked, or what it reports. */
    SOURCE,
    /** They are keyed by stage, and only capture's is shared. */
    STAGE
  }

  public Section(String name, Class<T> type) {
    this(name, type, Scope.DESTINATION);
  }

  /** By the stage's name: capture, load or apply. */
  public static final Section<StageReport> STAGES =
      new Section<>("stage", StageReport.class, Scope.STAGE);

  /** By {@link Request#id}. */
  public static final Section<Request> REQUESTS =
      new Section<>("request", Request.class, Scope.SOURCE);

  /** What is wrong with the rules and steps, but has not stopped capture; each with its fix. */
  public static final Section<String> RULE_FAULTS =
      new Section<>("rule-fault", String.class, Scope.SOURCE);

  /** By {@link Landed#key}. */
  public static final Section<Landed> LANDED = new Section<>("landed", Landed.class);

  /** By {@link TableId#key}. */
  public static final Section<Rewind> REWINDS = new Section<>("rewind", Rewind.class);

  /** By {@link TableId#key}. */
  public static final Section<AppliedTable> APPLIED_TABLES =
      new Section<>("applied-table", AppliedTable.class);

  /** One entry, under {@link AppliedCheckpoint#KEY}. */
  public static final Section<AppliedCheckpoint> APPLIED =
      new Section<>("applied", AppliedCheckpoint.class);

  /** By {@link TableId#key}: a person has run {@code resume}. */
  public static final Section<Order> RESUMES = new Section<>("resume", Order.class);

  /** By {@link TableId#key}. */
  public static final Section<Verdict> VERDICTS = new Section<>("verdict", Verdict.class);

  /** By {@link TableId#key}. */
  public static final Section<LoadSteps> LOAD_STEPS = new Section<>("load-steps", LoadSteps.class);
}
