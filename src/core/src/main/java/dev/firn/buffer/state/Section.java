package dev.firn.buffer.state;

import dev.firn.change.Request;
import dev.firn.topic.Gap;
import dev.firn.topic.Hold;
import dev.firn.topic.Progress;
import dev.firn.topic.Reload;

/**
 * A kind of entry in the control topic. The constants are all that the stages and commands tell
 * each other there. Their names, and their types' fields, are stored.
 *
 * <p>A table's key is {@link dev.firn.change.TableId#key}, and a partition's {@link Landed#key}.
 */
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

  // Posted by every stage.

  /** By the stage's name: capture, load or apply. */
  public static final Section<StageReport> STAGES =
      new Section<>("stage", StageReport.class, Scope.STAGE);

  /** By the stage's name. */
  public static final Section<LastError> LAST_ERRORS =
      new Section<>("last-error", LastError.class, Scope.STAGE);

  /** What is wrong, but has stopped nothing; see {@link RuleFaults}. */
  public static final Section<String> RULE_FAULTS =
      new Section<>("rule-fault", String.class, Scope.SOURCE);

  // Posted by commands.

  /** By {@link Request#id}, for capture. Apply asks for snapshots here too. */
  public static final Section<Request> REQUESTS =
      new Section<>("request", Request.class, Scope.SOURCE);

  /** By {@link DeadLetter#id}, for capture. */
  public static final Section<ReplayRequest> REPLAY_REQUESTS =
      new Section<>("replay", ReplayRequest.class, Scope.SOURCE);

  /** One entry; see {@link Pauses}. */
  public static final Section<Order> PAUSED_SOURCE =
      new Section<>("paused-source", Order.class, Scope.SOURCE);

  /** By table, for apply. */
  public static final Section<Order> PAUSED_TABLES = new Section<>("paused-table", Order.class);

  /** By table, for apply: a person has run {@code resume}. */
  public static final Section<Order> RESUMES = new Section<>("resume", Order.class);

  /** One entry; see {@link EpochConsent}. */
  public static final Section<Long> EPOCH_CONSENT =
      new Section<>("epoch-consent", Long.class, Scope.SOURCE);

  /** By table. */
  public static final Section<Verdict> VERDICTS = new Section<>("verdict", Verdict.class);

  // Posted by capture.

  /** One entry, under {@link Rates#KEY}. */
  public static final Section<Rates> RATES = new Section<>("rates", Rates.class, Scope.SOURCE);

  /** One entry, under {@link SourceLog#KEY}. */
  public static final Section<SourceLog> SOURCE_LOG =
      new Section<>("source-log", SourceLog.class, Scope.SOURCE);

  // Posted by load.

  /** By partition. */
  public static final Section<Landed> LANDED = new Section<>("landed", Landed.class);

  /** By partition. */
  public static final Section<LastNullOverflow> LAST_NULL_OVERFLOWS =
      new Section<>("last-null-overflow", LastNullOverflow.class);

  /** By table. */
  public static final Section<LoadSteps> LOAD_STEPS = new Section<>("load-steps", LoadSteps.class);

  /** One entry: the steps' patterns that matched nothing at the first check after an upgrade. */
  public static final Section<String[]> TOLERATED_PATTERNS =
      new Section<>("tolerated-patterns", String[].class);

  // Posted by apply.

  /** By {@link AppliedCheckpoint#keyOf} each group. */
  public static final Section<AppliedCheckpoint> APPLIED =
      new Section<>("applied", AppliedCheckpoint.class);

  /** By table. */
  public static final Section<AppliedTable> APPLIED_TABLES =
      new Section<>("applied-table", AppliedTable.class);

  /** By table: the settings under which it was last applied. */
  public static final Section<String> APPLIED_SETTINGS =
      new Section<>("applied-settings", String.class);

  /** By table, for load. */
  public static final Section<Rewind> REWINDS = new Section<>("rewind", Rewind.class);

  /** By table: the snapshot that was asked for since it was last applied. */
  public static final Section<String> ASKED_SNAPSHOTS =
      new Section<>("asked-snapshot", String.class);

  /** By table. */
  public static final Section<ChangeLogTally> LOG_TALLIES =
      new Section<>("log-tally", ChangeLogTally.class);

  /** By table. */
  public static final Section<CountedOverflows> LOG_OVERFLOWS =
      new Section<>("log-overflows", CountedOverflows.class);

  /** One entry: the last epoch that was warned of. */
  public static final Section<Long> WARNED_EPOCH = new Section<>("warned-epoch", Long.class);

  // Of a block of raw topics.

  /** By partition. */
  public static final Section<Progress> RAW_PROGRESS =
      new Section<>("raw-progress", Progress.class);

  /** By topic. */
  public static final Section<Hold> RAW_HOLDS = new Section<>("raw-hold", Hold.class);

  /** By {@link Gap#id}. */
  public static final Section<Gap> RAW_GAPS = new Section<>("raw-gap", Gap.class);

  /** By partition. */
  public static final Section<Reload> RAW_RELOADS = new Section<>("raw-reload", Reload.class);

  /** By partition: the last reload whose repeated rows were dealt with. */
  public static final Section<Long> RAW_RELOADS_FINISHED =
      new Section<>("raw-reload-finished", Long.class);

  /** One entry, which spares the loaders reading the dead letters until it changes. */
  public static final Section<Order> RAW_REPLAY = new Section<>("raw-replay", Order.class);
}
