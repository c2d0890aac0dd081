package dev.firn.capture;

import static java.util.Objects.requireNonNull;

import dev.firn.buffer.state.HiddenColumn;
import dev.firn.buffer.state.TableEntry;
import dev.firn.change.Altered;
import dev.firn.change.Phase;
import dev.firn.change.SchemaChange;
import dev.firn.change.Snapshot;
import dev.firn.change.Stepped;
import dev.firn.change.TableId;
import dev.firn.change.TableSchema;
import dev.firn.change.TableState;
import dev.firn.source.SourceTable;
import dev.firn.transform.Plan;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One table's part of the {@link Ledger}: its schema, its phase and the count of its records. */
final class CapturedTable {

  private static final int SCHEMA_CHANGES_KEPT = 5;

  private final TableId id;
  private final String topic;
  private final long[] lastSeqs;
  private final Deque<SchemaChange> schemaChanges;
  private final Consumer<CapturedTable> onChange;
  private final Supplier<Instant> sourceTime;
  private final MissingChanges missing;
  private Phase phase;
  private @Nullable String note;
  private @Nullable TableSchema schema;
  private @Nullable SourceTable definition;
  private Map<String, String> namedColumns;
  private @Nullable Map<String, HiddenColumn> hiddenColumns;
  private int lastColumnId;
  private long records;
  private @Nullable Snapshot running;
  private @Nullable Snapshot baseline;
  private boolean streamed;
  private boolean stale;
  private boolean mayHaveTwins;
  private @Nullable Stepped stepped;
  private Stepping.@Nullable Fit fit;
  private @Nullable TableSchema input;
  private @Nullable Snapshot formerBaseline;

  /** The further tables that its steps make, which are read, held and let go along with it. */
  private final Set<CapturedTable> followers = new LinkedHashSet<>();

  CapturedTable(
      TableEntry entry,
      @Nullable TableSchema schema,
      Consumer<CapturedTable> onChange,
      Supplier<Instant> sourceTime) {
    TableState state = entry.state();
    this.id = state.table();
    this.topic = state.topic();
    this.lastSeqs = state.lastSeqs().stream().mapToLong(Long::longValue).toArray();
    this.schemaChanges = new ArrayDeque<>(state.schemaChanges());
    this.onChange = onChange;
    this.sourceTime = sourceTime;
    this.missing = new MissingChanges(state);
    Snapshot read = state.baseline();
    if (entry.hiddenColumns() == null && state.phase() == Phase.REPAIRING && read != null) {
      // The release that stored it kept no such time, so only its last snapshot is sure.
      missing.staleAfter(read.time());
    }
    this.phase = state.phase();
    this.note = state.note();
    this.schema = schema;
    this.namedColumns = entry.namedColumns();
    this.lastColumnId = state.lastColumnId();
    this.records = state.records();
    this.running = state.running();
    this.baseline = state.baseline();
    this.streamed = state.streamed();
    this.stale = entry.stale();
    this.hiddenColumns = entry.hiddenColumns();
    this.stepped = entry.stepped();
  }

  TableEntry entry() {
    TableState state =
        new TableState(
            id,
            topic,
            phase,
            note,
            schema == null ? 0 : schema.version(),
            lastColumnId,
            records,
            Arrays.stream(lastSeqs).boxed().toList(),
            running,
            baseline,
            streamed,
            List.copyOf(schemaChanges),
            missing.staleSince(),
            missing.lostVersions());
    return new TableEntry(state, stale, namedColumns, stepped, hiddenColumns);
  }

  TableId id() {
    return id;
  }

  String topic() {
    return topic;
  }

  int partitions() {
    return lastSeqs.length;
  }

  Phase phase() {
    return phase;
  }

  boolean isCaptured() {
    return phase != Phase.HELD && phase != Phase.GONE;
  }

  boolean isStreamed() {
    return streamed;
  }

  /** Whether a snapshot that began after this {@code seq} has ended, and none has replaced it. */
  boolean wasReadSince(long seq) {
    return phase != Phase.LOADING && baseline != null && baseline.startSeq() > seq;
  }

  /** Whether the warehouse will have every earlier value of a row for an update to fall back on. */
  boolean isWhole() {
    return phase == Phase.STREAMING && baseline != null;
  }

  Optional<TableSchema> lastSchema() {
    return Optional.ofNullable(schema);
  }

  /** The shape of its changes as they come from the source. Steps may give its records another. */
  TableSchema schema() {
    return requireNonNull(input == null ? schema : input);
  }

  @Nullable Stepped stepped() {
    return stepped;
  }

  /** The source's table that its rows come from. */
  TableId source() {
    return stepped == null ? id : stepped.from();
  }

  boolean isDerived() {
    return !source().equals(id);
  }

  Set<CapturedTable> followers() {
    return followers;
  }

  Optional<Plan> plan() {
    return Optional.ofNullable(fit).map(Stepping.Fit::plan);
  }

  /** Whether its steps now get other columns, even if what they make has the same. */
  boolean hasOtherInput(SourceTable captured) {
    return fit != null && !captured.equals(definition);
  }

  /** Whether two of its rows can have one key for a moment; see {@link Twins}. */
  boolean mayHaveTwins() {
    return mayHaveTwins;
  }

  boolean needsWholeRows() {
    return fit != null && fit.plan().needsWholeRows();
  }

  /** The source's key for a record's. Empty where only a snapshot can read that row again. */
  Map<String, @Nullable Object> sourceKey(Map<String, @Nullable Object> key) {
    if (fit == null || stepped == null) {
      return key;
    }
    Map<String, @Nullable Object> row = new HashMap<>();
    if (!fit.plan().rewritesKey() && !fit.plan().hasChildren()) {
      stepped
          .origins()
          .forEach(
              (column, origin) -> {
                if (key.containsKey(column)) {
                  row.put(origin, key.get(column));
                }
              });
    }
    return row;
  }

  /** Says what makes its records; null for the source itself. */
  void makeBy(@Nullable Stepped state) {
    stepped = state;
    onChange.accept(this);
  }

  void runThrough(Stepping.@Nullable Fit steps, @Nullable TableSchema before) {
    fit = steps;
    input = before;
    mayHaveTwins = Twins.arePossible(schema(), definition());
  }

  void note(Altered altered) {
    if (stepped != null && !stepped.altered().covers(altered)) {
      makeBy(stepped.with(altered));
    }
  }

  /** The source's definition, with only the captured columns. */
  SourceTable definition() {
    return requireNonNull(definition);
  }

  Map<String, String> namedColumns() {
    return namedColumns;
  }

  /** See {@link TableEntry#hiddenColumns}. */
  @Nullable Map<String, HiddenColumn> hiddenColumns() {
    return hiddenColumns;
  }

  void hide(Map<String, HiddenColumn> columns) {
    hiddenColumns = columns;
    onChange.accept(this);
  }

  int lastColumnId() {
    return lastColumnId;
  }

  @Nullable Snapshot running() {
    return running;
  }

  void define(SourceTable captured, TableSchema current, Map<String, String> named) {
    definition = captured;
    schema = current;
    namedColumns = named;
    mayHaveTwins = Twins.arePossible(schema(), captured);
    streamed = captured.feed() != SourceTable.Feed.NONE;
    current.columns().forEach(column -> lastColumnId = Math.max(lastColumnId, column.id()));
    if (!isCaptured()) {
      phase = Phase.STREAMING;
    }
    if (phase == Phase.STREAMING) {
      note = captured.advice();
    }
    onChange.accept(this);
  }

  void record(SchemaChange change) {
    schemaChanges.addLast(change);
    if (schemaChanges.size() > SCHEMA_CHANGES_KEPT) {
      schemaChanges.removeFirst();
    }
    onChange.accept(this);
  }

  void count(int partition, long seq) {
    records++;
    lastSeqs[partition] = seq;
    onChange.accept(this);
  }

  /** Its rows cannot be trusted until a snapshot that begins after this has ended. */
  void reload(String reason) {
    if (baseline != null) {
      missing.staleAfter(sourceTime.get());
    }
    enter(Phase.LOADING, reason);
    followers.forEach(table -> table.reload(reason));
  }

  /** Some of its changes will never come, so a snapshot is due. The others go on meanwhile. */
  void markStale(String reason) {
    loseVersions(reason);
    scheduleSnapshot(reason);
  }

  /** Notes that changes from now on may not reach Kafka. */
  void loseVersions(String reason) {
    followers.forEach(table -> table.loseVersions(reason));
    // Before its first rows there is no history to have a hole in.
    if (baseline != null || records > 0 || phase == Phase.STREAMING) {
      missing.lostAfter(sourceTime.get(), reason);
      onChange.accept(this);
    }
  }

  /** A snapshot is due. Its changes go on meanwhile. */
  void scheduleSnapshot(String reason) {
    followers.forEach(table -> table.scheduleSnapshot(reason));
    stale = true;
    if (phase == Phase.STREAMING) {
      phase = Phase.REPAIRING;
      note = reason;
    }
    onChange.accept(this);
  }

  void explain(String why) {
    note = why;
    onChange.accept(this);
  }

  /**
   * @param replayable whether the source keeps its changes until the hold ends
   */
  void hold(String reason, boolean replayable) {
    if (replayable) {
      missing.staleAfter(records == 0 ? Instant.EPOCH : sourceTime.get());
    } else {
      loseVersions("it was held");
    }
    enter(Phase.HELD, reason);
    followers.forEach(table -> table.hold(reason, replayable));
  }

  /** Holds it from a change of the batch in hand on, so a snapshot has not ended since. */
  void holdFrom(long seq, String reason) {
    if (baseline != null && baseline.endSeq() > seq) {
      baseline = formerBaseline;
    }
    loseVersions("it was held");
    enter(Phase.HELD, reason);
    followers.forEach(table -> table.holdFrom(seq, reason));
  }

  void leave() {
    // Apply must still see that a snapshot was cut short.
    Snapshot unfinished = running;
    loseVersions("it was not being followed");
    enter(
        Phase.GONE,
        "It was dropped or renamed at the source, or the settings no longer select it.");
    running = unfinished;
    followers.forEach(CapturedTable::leave);
    followers.clear();
  }

  /**
   * @param replacing whether its rows mean nothing until all of them are there
   */
  void beginSnapshot(long startSeq, boolean replacing, Instant time) {
    followers.forEach(table -> table.beginSnapshot(startSeq, replacing, time));
    running = new Snapshot(startSeq, records, 0, null, 0, 0, time);
    missing.snapshotBegan();
    stale = false;
    if (replacing) {
      phase = Phase.LOADING;
    }
    onChange.accept(this);
  }

  void advanceSnapshot(Piece piece) {
    followers.forEach(table -> table.advanceSnapshot(piece));
    // A cursor can hold a key's values, which steps may have to keep out of Kafka.
    boolean resumes = !isDerived() && (fit == null || !fit.plan().rewritesKey());
    Snapshot before = requireNonNull(running);
    running =
        new Snapshot(
            before.startSeq(),
            before.recordsBefore(),
            0,
            resumes ? piece.cursor() : null,
            before.rows() + piece.rows().size(),
            piece.estimatedRows(),
            piece.time());
    onChange.accept(this);
  }

  /** Returns whether this was the table's first. */
  boolean endSnapshot(long endSeq) {
    Snapshot done = requireNonNull(running);
    followers.forEach(table -> table.endSnapshot(endSeq));
    boolean first = baseline == null;
    formerBaseline = baseline;
    baseline =
        new Snapshot(
            done.startSeq(),
            done.recordsBefore(),
            endSeq,
            null,
            done.rows(),
            done.rows(),
            done.time());
    missing.snapshotEnded(done.time(), stale);
    enter(stale ? Phase.REPAIRING : Phase.STREAMING, stale ? note : definition().advice());
    return first;
  }

  /** Its source has delivered all that it kept back during a hold. */
  void caughtUp() {
    if (phase == Phase.STREAMING && missing.staleSince() != null) {
      missing.snapshotEnded(sourceTime.get(), false);
      onChange.accept(this);
    }
  }

  /** Where nothing can be read again, the table goes on as it is, with a note of why it was due. */
  void forgoSnapshot() {
    if (phase == Phase.LOADING || phase == Phase.REPAIRING) {
      stale = false;
      missing.snapshotEnded(sourceTime.get(), false);
      enter(
          Phase.STREAMING,
          "It needs a snapshot, which only its own Debezium can take: " + note + ".");
    }
  }

  /** Forgets a snapshot's progress, so that it starts over. */
  void abandonSnapshot() {
    enter(phase, note);
    followers.forEach(CapturedTable::abandonSnapshot);
  }

  private void enter(Phase next, @Nullable String why) {
    phase = next;
    note = why;
    running = null;
    onChange.accept(this);
  }
}
