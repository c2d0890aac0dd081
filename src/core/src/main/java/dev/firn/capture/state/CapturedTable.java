package dev.firn.capture.state;

import static java.util.Objects.requireNonNull;

import dev.firn.buffer.state.FormerFilter;
import dev.firn.buffer.state.PartialRead;
import dev.firn.buffer.state.StoredTable;
import dev.firn.change.BulkChange;
import dev.firn.change.CapturePhase;
import dev.firn.change.ChunkTally;
import dev.firn.change.StepEffects;
import dev.firn.change.TableId;
import dev.firn.change.TableSchema;
import dev.firn.change.TableSnapshot;
import dev.firn.change.TableState;
import dev.firn.change.TableState.RecentBulkChanges;
import dev.firn.change.TransformState;
import dev.firn.source.SourceTable;
import dev.firn.warehouse.chunk.NumberedChunk;
import java.time.Instant;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.apache.commons.lang3.ObjectUtils;
import org.jspecify.annotations.Nullable;

/** One table's part of the {@link PendingCaptureState}: its phase, snapshots and record count. */
public final class CapturedTable {

  private static final String WAIT_NOTE = "Its snapshot waits until ";

  private final TableId id;
  private final String topic;
  private final long[] lastSeqs;
  private final PendingCaptureState owner;
  private final MissingChanges missing;
  private final PartialReadQueue partialReads;

  /** The further tables that its steps make, which are read, held and let go along with it. */
  private final Set<CapturedTable> derivedTables = new LinkedHashSet<>();

  private CapturedSchema captured;
  private @Nullable CaptureInput input;
  private CapturePhase phase;
  private @Nullable String note;

  /** Shown in place of the note, for as long as it lasts. */
  private @Nullable String awaited;

  private long records;
  private RecentBulkChanges bulkChanges;
  private ChunkTally chunks;
  private boolean gathersReads;
  private @Nullable TableSnapshot running;
  private @Nullable TableSnapshot baseline;
  private @Nullable TableSnapshot formerBaseline;
  private boolean stale;
  private List<FormerFilter> formerFilters;

  CapturedTable(StoredTable entry, @Nullable TableSchema schema, PendingCaptureState owner) {
    TableState state = entry.state();
    this.id = state.table();
    this.topic = state.topic();
    this.lastSeqs = state.lastSeqs().stream().mapToLong(Long::longValue).toArray();
    this.owner = owner;
    this.missing = new MissingChanges(state);
    TableSnapshot read = state.baseline();
    if (entry.hiddenColumns() == null && state.phase() == CapturePhase.REPAIRING && read != null) {
      // The release that stored it kept no such time, so only its last snapshot is sure.
      missing.staleAfter(read.time());
    }
    this.phase = state.phase();
    String shown = state.note();
    this.note = shown != null && shown.startsWith(WAIT_NOTE) ? null : shown;
    this.captured =
        new CapturedSchema(
            schema,
            state.lastColumnId(),
            state.streamed(),
            state.schemaChanges(),
            entry.namedColumns(),
            entry.hiddenColumns(),
            entry.stepped());
    this.records = state.records();
    this.bulkChanges = state.bulkChanges();
    this.chunks = state.chunks();
    this.running = state.running();
    this.baseline = state.baseline();
    this.stale = entry.stale();
    this.formerFilters = entry.formerFilters();
    this.partialReads = new PartialReadQueue(entry.partialReads(), state.partialReads());
  }

  public StoredTable entry() {
    TableState state =
        new TableState(
            id,
            topic,
            phase,
            awaited == null ? note : WAIT_NOTE + awaited,
            captured.latest() == null ? 0 : captured.latest().version(),
            captured.lastColumnId(),
            records,
            Arrays.stream(lastSeqs).boxed().toList(),
            running,
            baseline,
            captured.streamed(),
            captured.recentChanges(),
            missing.staleSince(),
            missing.lostVersions(),
            chunks,
            partialReads.progress(),
            bulkChanges);
    return new StoredTable(
        state,
        stale,
        captured.namedColumns(),
        captured.transformState(),
        captured.hiddenColumns(),
        partialReads.all(),
        formerFilters);
  }

  public TableId id() {
    return id;
  }

  public String topic() {
    return topic;
  }

  public int partitions() {
    return lastSeqs.length;
  }

  public CapturePhase phase() {
    return phase;
  }

  public boolean isCaptured() {
    return phase != CapturePhase.HELD && phase != CapturePhase.GONE;
  }

  public long records() {
    return records;
  }

  /** Whether the reads that were due at this {@code seq} have ended, whatever is due since. */
  public boolean wasReadSince(long seq) {
    boolean onlyLaterParts =
        nextPartialRead() != null
            && partialReads.all().stream().allMatch(read -> read.cause().seq() > seq);
    return onlyLaterParts
        || (phase != CapturePhase.LOADING && baseline != null && baseline.startSeq() > seq);
  }

  /** Whether a snapshot has ended, or is under way. */
  public boolean hasSnapshot() {
    return baseline != null || running != null;
  }

  /** Whether changes still find their rows while these columns have yet to be read. */
  public boolean keepsIdentityDespite(Set<String> unread) {
    return unread.isEmpty()
        || (isReadByRanges()
            && !input().rewritesKey()
            && Collections.disjoint(unread, input().schema().key()));
  }

  /** Whether its changes and the rows that are read can be told apart by their keys. */
  public boolean isReadByRanges() {
    List<String> key = input().schema().key();
    return captured.streamed() && !key.isEmpty() && key.equals(input().definition().key());
  }

  /** Whether the warehouse will have every earlier value of a row for an update to fall back on. */
  public boolean hasAllEarlierValues() {
    return phase == CapturePhase.STREAMING && baseline != null;
  }

  public CapturedSchema captured() {
    return captured;
  }

  /** Once the stream has defined it in this session. */
  public CaptureInput input() {
    return requireNonNull(input);
  }

  /** Whether its steps now get other columns, even if what they make has the same. */
  public boolean hasOtherInput(SourceTable definition) {
    return input != null && input.steps() != null && !definition.equals(input.definition());
  }

  /** The source's table that its rows come from. */
  public TableId source() {
    return captured.transformState() == null ? id : captured.transformState().from();
  }

  public boolean isDerived() {
    return !source().equals(id);
  }

  public Set<CapturedTable> derivedTables() {
    return derivedTables;
  }

  /** The {@code seq} at which its running snapshot began, or else its last; 0 if it had none. */
  public long lastSnapshotStart() {
    TableSnapshot last = running == null ? baseline : running;
    return last == null ? 0 : last.startSeq();
  }

  public @Nullable TableSnapshot running() {
    return running;
  }

  public void define(CapturedSchema schema, CaptureInput changes) {
    TableSchema before = captured.latest();
    captured = schema;
    input = changes;
    formerFilters = List.of();
    if (before != null && !partialReads.isEmpty()) {
      followInPartialReads(before, requireNonNull(schema.latest()));
    }
    if (!isCaptured()) {
      phase = CapturePhase.STREAMING;
    }
    if (phase == CapturePhase.STREAMING) {
      note = changes.definition().advice();
    }
    owner.markChanged(this);
  }

  private void followInPartialReads(TableSchema before, TableSchema now) {
    boolean hadTheirTurn = nextPartialRead() != null;
    if (!partialReads.follow(before, now)) {
      scheduleSnapshot("a column changed that was to tell which rows have gone");
    } else if (hadTheirTurn) {
      goOnAfterPartialRead(owner.sourceTime());
    }
  }

  /** Adds to {@link StoredTable#namedColumns}, for its next definitions. */
  public void inheritExclusions(Map<String, String> inherited) {
    captured = captured.excluding(inherited);
    owner.markChanged(this);
  }

  public List<FormerFilter> formerFilters() {
    return formerFilters;
  }

  /** They last until it is next defined. */
  public void setFormerFilters(List<FormerFilter> filters) {
    formerFilters = filters;
    owner.markChanged(this);
  }

  public void noteStepEffects(StepEffects effects) {
    TransformState transformState = captured.transformState();
    if (transformState != null && !transformState.altered().covers(effects)) {
      captured = captured.with(transformState.with(effects));
      owner.markChanged(this);
    }
  }

  public void count(int partition, long seq) {
    records++;
    lastSeqs[partition] = seq;
    owner.markChanged(this);
  }

  void noteBulkChange(BulkChange.Outline outline) {
    bulkChanges = bulkChanges.plus(outline);
    owner.markChanged(this);
  }

  /** Counts a chunk, whose marker is in every partition. */
  public void count(NumberedChunk chunk, ChunkTally withIt) {
    records += chunk.chunk().rows();
    Arrays.fill(lastSeqs, chunk.lastSeq());
    chunks = withIt;
    owner.markChanged(this);
  }

  /** Takes the count that it had reached under its former name. */
  void continueCount(long former) {
    records = former;
    owner.markChanged(this);
  }

  /** Counts the records of its last snapshot, where those do not go through Kafka. */
  void countBaseline(long count) {
    TableSnapshot read = requireNonNull(baseline);
    baseline = TableSnapshot.begun(read.startSeq(), records, read.time()).endedAt(read.endSeq());
    continueCount(records + count);
  }

  public ChunkTally chunks() {
    return chunks;
  }

  /** Whether the rows that are being read become chunks once its steps have seen them. */
  public boolean gathersReads() {
    return gathersReads;
  }

  /** Says that of this table, and of each that its steps make. */
  public void gatherReads(Predicate<TableId> tables) {
    gathersReads = tables.test(id);
    derivedTables.forEach(table -> table.gatherReads(tables));
  }

  /** Its rows cannot be trusted until a snapshot that begins after this has ended. */
  public void requireReload(String reason) {
    if (baseline != null) {
      missing.staleAfter(owner.sourceTime());
    }
    enter(CapturePhase.LOADING, reason);
    derivedTables.forEach(table -> table.requireReload(reason));
  }

  /** Some of its changes will never come, so a snapshot is due. The others go on meanwhile. */
  public void markStale(String reason) {
    recordLostVersions(reason);
    scheduleSnapshot(reason);
  }

  /** Notes that changes from now on may not reach Kafka. */
  public void recordLostVersions(String reason) {
    recordLostVersions(reason, null);
  }

  /** The loss begins at the stream's time, or at the one given if that is earlier. */
  public void recordLostVersions(String reason, @Nullable Instant since) {
    derivedTables.forEach(table -> table.recordLostVersions(reason, since));
    // Before its first rows there is no history to have a hole in.
    if (baseline != null || records > 0 || phase == CapturePhase.STREAMING) {
      missing.lostAfter(ObjectUtils.min(owner.sourceTime(), since), reason);
      owner.markChanged(this);
    }
  }

  /** A snapshot is due. Its changes go on meanwhile. */
  public void scheduleSnapshot(String reason) {
    derivedTables.forEach(table -> table.scheduleSnapshot(reason));
    if (phase == CapturePhase.STREAMING || nextPartialRead() != null) {
      phase = CapturePhase.REPAIRING;
      note = reason;
    }
    stale = true;
    partialReads.clear();
    owner.markChanged(this);
  }

  /** Notes that the values of some columns need a read, though no change was lost. */
  public void recordStaleValues() {
    derivedTables.forEach(CapturedTable::recordStaleValues);
    if (baseline != null || phase != CapturePhase.LOADING) {
      missing.staleAfter(owner.sourceTime());
      owner.markChanged(this);
    }
  }

  /** Whether a snapshot is yet to begin, and so will find all that a partial read would. */
  public boolean awaitsSnapshot() {
    return stale
        || (phase != CapturePhase.STREAMING && running == null && nextPartialRead() == null);
  }

  /** Those that are due or under way. */
  public List<PartialRead> partialReads() {
    return partialReads.all();
  }

  /** The one whose turn it is. They wait for a snapshot that has begun. */
  public @Nullable PartialRead nextPartialRead() {
    return phase == CapturePhase.REPAIRING && running == null && !partialReads.isEmpty()
        ? partialReads.all().get(0)
        : null;
  }

  /** Unless it {@link #awaitsSnapshot}. Its changes go on meanwhile. */
  public void schedulePartialRead(PartialRead read) {
    partialReads.add(read);
    if (running == null) {
      enter(CapturePhase.REPAIRING, partialReads.note());
    }
    owner.markChanged(this);
  }

  public void changePartialReads(UnaryOperator<PartialRead> change) {
    if (!partialReads.isEmpty()) {
      partialReads.replaceAll(change);
      owner.markChanged(this);
    }
  }

  public void advancePartialRead(TableSnapshot progress) {
    partialReads.advance(progress);
    owner.markChanged(this);
  }

  public void endPartialRead(long endSeq) {
    goOnAfterPartialRead(partialReads.end(endSeq).time());
  }

  private void goOnAfterPartialRead(Instant time) {
    // All that is missing now is what the others are due for.
    missing.snapshotBegan();
    goOnAfterRead(time);
  }

  private void goOnAfterRead(Instant time) {
    partialReads.all().forEach(read -> missing.staleAfter(read.cause().time()));
    boolean anotherIsDue = stale || !partialReads.isEmpty();
    missing.snapshotEnded(time, anotherIsDue);
    if (anotherIsDue) {
      enter(CapturePhase.REPAIRING, stale ? note : partialReads.note());
    } else {
      enter(CapturePhase.STREAMING, input().definition().advice());
    }
  }

  public void setNote(String why) {
    note = why;
    owner.markChanged(this);
  }

  /** Says until when its snapshot waits; null once it does not. */
  public void noteWait(@Nullable String until) {
    if (!Objects.equals(until, awaited)) {
      awaited = until;
      owner.markChanged(this);
    }
  }

  /** Stops capturing it. Where the source keeps its changes meanwhile, the hold is replayable. */
  public void hold(String reason, boolean replayable) {
    if (replayable) {
      missing.staleAfter(records == 0 ? Instant.EPOCH : owner.sourceTime());
    } else {
      recordLostVersions("it was held");
    }
    enter(CapturePhase.HELD, reason);
    derivedTables.forEach(table -> table.hold(reason, replayable));
  }

  /** Holds it from a change of the batch in hand on, so a snapshot has not ended since. */
  public void holdFrom(long seq, String reason) {
    if (baseline != null && baseline.endSeq() > seq) {
      baseline = formerBaseline;
    }
    recordLostVersions("it was held");
    enter(CapturePhase.HELD, reason);
    derivedTables.forEach(table -> table.holdFrom(seq, reason));
  }

  public void markGone() {
    recordLostVersions("it was not being followed");
    letGo("It was dropped or renamed at the source, or the settings no longer select it.");
  }

  /** Its changes go on under the other name, so that none is lost. */
  void markRenamed(TableId to) {
    letGo("It was renamed to " + to + ".");
  }

  private void letGo(String why) {
    // Apply must still see that a snapshot was cut short.
    TableSnapshot unfinished = running;
    enter(CapturePhase.GONE, why);
    running = unfinished;
    derivedTables.forEach(CapturedTable::markGone);
    derivedTables.clear();
  }

  /** Begins a snapshot. If that is replacing, the rows mean nothing until all of them are there. */
  public void beginSnapshot(long startSeq, boolean replacing, Instant time) {
    derivedTables.forEach(table -> table.beginSnapshot(startSeq, replacing, time));
    running = TableSnapshot.begun(startSeq, records, time);
    missing.snapshotBegan();
    stale = false;
    partialReads.clear();
    if (replacing) {
      phase = CapturePhase.LOADING;
    }
    owner.markChanged(this);
  }

  public void advanceSnapshot(@Nullable String cursor, TableSnapshot.Advance more) {
    derivedTables.forEach(table -> table.advanceSnapshot(null, more));
    // A cursor can hold a key's values, which steps may have to keep out of Kafka.
    running = requireNonNull(running).advanced(input().rewritesKey() ? null : cursor, more);
    owner.markChanged(this);
  }

  /** Returns whether this was the table's first. */
  public boolean endSnapshot(long endSeq) {
    TableSnapshot done = requireNonNull(running);
    derivedTables.forEach(table -> table.endSnapshot(endSeq));
    boolean first = baseline == null;
    formerBaseline = baseline;
    baseline = done.endedAt(endSeq);
    goOnAfterRead(done.time());
    return first;
  }

  /** Its source has delivered all that it kept back during a hold. */
  public void caughtUp() {
    if (phase == CapturePhase.STREAMING && missing.staleSince() != null) {
      missing.snapshotEnded(owner.sourceTime(), false);
      owner.markChanged(this);
    }
  }

  /** Where nothing can be read again, the table goes on as it is, with a note of why it was due. */
  public void forgoSnapshot() {
    if (phase == CapturePhase.LOADING || phase == CapturePhase.REPAIRING) {
      stale = false;
      missing.snapshotEnded(owner.sourceTime(), false);
      enter(
          CapturePhase.STREAMING,
          "It needs a snapshot, which only its own Debezium can take: " + note + ".");
    }
  }

  /** Forgets a snapshot's progress, so that it starts over. */
  public void abandonSnapshot() {
    partialReads.clear();
    enter(phase, note);
    derivedTables.forEach(CapturedTable::abandonSnapshot);
  }

  private void enter(CapturePhase next, @Nullable String why) {
    if (next != CapturePhase.REPAIRING) {
      partialReads.clear();
    }
    phase = next;
    note = why;
    awaited = null;
    running = null;
    owner.markChanged(this);
  }
}
