package dev.firn.buffer.control;

import dev.firn.buffer.control.raw.RawTopicGap;
import dev.firn.buffer.control.raw.RawTopicHold;
import dev.firn.buffer.control.raw.RawTopicProgress;
import dev.firn.buffer.control.raw.ReloadRequest;
import dev.firn.buffer.live.LiveCheckpoint;
import dev.firn.buffer.live.LiveViewState;
import dev.firn.change.CaptureRequest;
import dev.firn.change.ChunkTally;
import java.time.Instant;

/**
 * A kind of entry in the control topic. The constants are all that the stages and commands tell
 * each other there. Their names, and their types' fields, are stored.
 *
 * <p>A table's key is {@link dev.firn.change.TableId#key}, and a partition's {@link
 * LandedOffset#key}.
 */
public record ControlEntry<T>(String name, Class<T> type, Scope scope) {

  /** Whose the entries are, where a source has several destinations. */
  public enum Scope {
    /** Each destination has its own. */
    DESTINATION,
    /** All share them: they are what capture is asked, or what it reports. */
    SOURCE,
    /** They are keyed by stage, and only capture's is shared. */
    STAGE
  }

  public ControlEntry(String name, Class<T> type) {
    this(name, type, Scope.DESTINATION);
  }

  // Posted by every stage.

  /** By the stage's name: capture, load or apply. */
  public static final ControlEntry<StageReport> STAGES =
      new ControlEntry<>("stage", StageReport.class, Scope.STAGE);

  /** By the stage's name. */
  public static final ControlEntry<LastError> LAST_ERRORS =
      new ControlEntry<>("last-error", LastError.class, Scope.STAGE);

  /** What is wrong, but has stopped nothing; see {@link RuleFaults}. */
  public static final ControlEntry<String> RULE_FAULTS =
      new ControlEntry<>("rule-fault", String.class, Scope.SOURCE);

  // Posted by commands.

  /** By {@link CaptureRequest#id}, for capture. Apply asks for snapshots here too. */
  public static final ControlEntry<CaptureRequest> REQUESTS =
      new ControlEntry<>("request", CaptureRequest.class, Scope.SOURCE);

  /** By {@code DeadLetter.id}, for capture. */
  public static final ControlEntry<ReplayRequest> REPLAY_REQUESTS =
      new ControlEntry<>("replay", ReplayRequest.class, Scope.SOURCE);

  /** One entry; see {@link SourcePause}. */
  public static final ControlEntry<IssuedCommand> PAUSED_SOURCE =
      new ControlEntry<>("paused-source", IssuedCommand.class, Scope.SOURCE);

  /** By table, for apply. */
  public static final ControlEntry<IssuedCommand> PAUSED_TABLES =
      new ControlEntry<>("paused-table", IssuedCommand.class);

  /** By table, for apply: a person has run {@code resume}. */
  public static final ControlEntry<IssuedCommand> RESUMES =
      new ControlEntry<>("resume", IssuedCommand.class);

  /** One entry; see {@link EpochConsent}. */
  public static final ControlEntry<Long> EPOCH_CONSENT =
      new ControlEntry<>("epoch-consent", Long.class, Scope.SOURCE);

  /** By table. */
  public static final ControlEntry<VerifyVerdict> VERDICTS =
      new ControlEntry<>("verdict", VerifyVerdict.class);

  /** By table: its last {@code seq} when it had gone, and {@code teardown} began to remove it. */
  public static final ControlEntry<Long> REMOVED_TABLES =
      new ControlEntry<>("removed-table", Long.class, Scope.SOURCE);

  // Posted by capture.

  /** By table: its last {@code seq}, if it has gone but capture's producer may know its topic. */
  public static final ControlEntry<Long> GONE_IN_USE =
      new ControlEntry<>("gone-in-use", Long.class, Scope.SOURCE);

  /** One entry, under {@link ChangeRates#KEY}. */
  public static final ControlEntry<ChangeRates> RATES =
      new ControlEntry<>("rates", ChangeRates.class, Scope.SOURCE);

  /** One entry, under {@link SourceLogSize#KEY}. */
  public static final ControlEntry<SourceLogSize> SOURCE_LOG =
      new ControlEntry<>("source-log", SourceLogSize.class, Scope.SOURCE);

  /** By table, for those that have any. */
  public static final ControlEntry<TableComments> COMMENTS =
      new ControlEntry<>("comments", TableComments.class, Scope.SOURCE);

  // Posted by load.

  /** By partition. */
  public static final ControlEntry<LandedOffset> LANDED =
      new ControlEntry<>("landed", LandedOffset.class);

  /** By partition. */
  public static final ControlEntry<LastNullOverflow> LAST_NULL_OVERFLOWS =
      new ControlEntry<>("last-null-overflow", LastNullOverflow.class);

  /** By table: the {@code seq} of the last row that was too large to stream, as it sets out. */
  public static final ControlEntry<Long> LAST_LARGE_ROWS =
      new ControlEntry<>("last-large-row", Long.class);

  /** By {@link LongValue#key}. Posted before the value lands. */
  public static final ControlEntry<LongValue> LONG_VALUES =
      new ControlEntry<>("long-value", LongValue.class);

  /** By table. */
  public static final ControlEntry<LoadStepsState> LOAD_STEPS =
      new ControlEntry<>("load-steps", LoadStepsState.class);

  /** One entry: the steps' patterns that matched nothing at the first check after an upgrade. */
  public static final ControlEntry<String[]> TOLERATED_PATTERNS =
      new ControlEntry<>("tolerated-patterns", String[].class);

  /** By table: its chunks that have all reached the stage, or the change log. */
  public static final ControlEntry<ChunkTally> CHUNKS_STAGED =
      new ControlEntry<>("chunks-staged", ChunkTally.class);

  /** By reader, and table or pattern. Source kamelets post here too. */
  static final ControlEntry<RowReaders.Need> ROW_READERS =
      new ControlEntry<>("row-reader", RowReaders.Need.class, Scope.SOURCE);

  // Posted by apply and by source kamelets; see ChunkReaders.

  /** By reader: when it started, or last finished with a chunk. */
  static final ControlEntry<Instant> CHUNK_READERS =
      new ControlEntry<>("chunk-reader", Instant.class, Scope.SOURCE);

  /** By reader and partition. */
  static final ControlEntry<ChunkTally> CHUNKS_DONE =
      new ControlEntry<>("chunks-done", ChunkTally.class, Scope.SOURCE);

  // Posted by apply.

  /** By {@link AppliedCheckpoint#keyOf} each group. */
  public static final ControlEntry<AppliedCheckpoint> APPLIED =
      new ControlEntry<>("applied", AppliedCheckpoint.class);

  /** By table. */
  public static final ControlEntry<AppliedTable> APPLIED_TABLES =
      new ControlEntry<>("applied-table", AppliedTable.class);

  /** By table: the settings under which it was last applied. */
  public static final ControlEntry<String> APPLIED_SETTINGS =
      new ControlEntry<>("applied-settings", String.class);

  /** By table. */
  public static final ControlEntry<AppliedStorage> APPLIED_STORAGE =
      new ControlEntry<>("applied-storage", AppliedStorage.class);

  /** By table. */
  public static final ControlEntry<TableComments.Applied> APPLIED_COMMENTS =
      new ControlEntry<>("applied-comments", TableComments.Applied.class);

  /** By table. */
  public static final ControlEntry<TableFootprint> FOOTPRINTS =
      new ControlEntry<>("footprint", TableFootprint.class);

  /** By table. */
  public static final ControlEntry<LiveViewState> LIVE_VIEWS =
      new ControlEntry<>("live-view", LiveViewState.class);

  /** One entry, under {@link LiveCheckpoint#KEY}. */
  public static final ControlEntry<LiveCheckpoint> LIVE_CHECKPOINT =
      new ControlEntry<>("live", LiveCheckpoint.class);

  /** One entry, under the same key, while Snowflake has such rows: when they were last purged. */
  public static final ControlEntry<Instant> CHECKPOINTS_PURGED =
      new ControlEntry<>("checkpoints-purged", Instant.class);

  /** By table, for load. */
  public static final ControlEntry<RewindRequest> REWINDS =
      new ControlEntry<>("rewind", RewindRequest.class);

  /** By table: the snapshot that was asked for since it was last applied. */
  public static final ControlEntry<String> ASKED_SNAPSHOTS =
      new ControlEntry<>("asked-snapshot", String.class);

  /** By table. */
  public static final ControlEntry<ChangeLogTally> LOG_TALLIES =
      new ControlEntry<>("log-tally", ChangeLogTally.class);

  /** By table. */
  public static final ControlEntry<CountedOverflows> LOG_OVERFLOWS =
      new ControlEntry<>("log-overflows", CountedOverflows.class);

  /** One entry: the last epoch that was warned of. */
  public static final ControlEntry<Long> WARNED_EPOCH =
      new ControlEntry<>("warned-epoch", Long.class);

  // Of a block of raw topics.

  /** By partition. */
  public static final ControlEntry<RawTopicProgress> RAW_PROGRESS =
      new ControlEntry<>("raw-progress", RawTopicProgress.class);

  /** By topic. */
  public static final ControlEntry<RawTopicHold> RAW_HOLDS =
      new ControlEntry<>("raw-hold", RawTopicHold.class);

  /** By {@link RawTopicGap#id}. */
  public static final ControlEntry<RawTopicGap> RAW_GAPS =
      new ControlEntry<>("raw-gap", RawTopicGap.class);

  /** By partition. */
  public static final ControlEntry<ReloadRequest> RAW_RELOADS =
      new ControlEntry<>("raw-reload", ReloadRequest.class);

  /** By partition: the last reload whose repeated rows were dealt with. */
  public static final ControlEntry<Long> RAW_RELOADS_FINISHED =
      new ControlEntry<>("raw-reload-finished", Long.class);

  /** One entry, which spares the loaders reading the dead letters until it changes. */
  public static final ControlEntry<IssuedCommand> RAW_REPLAY =
      new ControlEntry<>("raw-replay", IssuedCommand.class);
}
