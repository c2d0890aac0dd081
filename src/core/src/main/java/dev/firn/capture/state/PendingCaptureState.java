package dev.firn.capture.state;

import static dev.firn.change.CapturePhase.GONE;
import static dev.firn.change.CapturePhase.HELD;
import static java.util.Objects.requireNonNull;

import dev.firn.buffer.state.CapturePosition;
import dev.firn.buffer.state.CaptureStateUpdate;
import dev.firn.buffer.state.StateTopic;
import dev.firn.buffer.state.StoredTable;
import dev.firn.change.BulkChange;
import dev.firn.change.Change;
import dev.firn.change.ChangeOrigin;
import dev.firn.change.ChunkTally;
import dev.firn.change.Op;
import dev.firn.change.TableId;
import dev.firn.change.TableSchema;
import dev.firn.change.TableState;
import dev.firn.change.TableState.PartialReadProgress;
import dev.firn.change.TableState.RecentBulkChanges;
import dev.firn.kafka.SourceTopics;
import dev.firn.source.LogBatch;
import dev.firn.source.SourceException;
import dev.firn.warehouse.changelog.BulkShape;
import dev.firn.warehouse.chunk.Chunk;
import dev.firn.warehouse.chunk.NumberedChunk;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Capture's state as it will be once the batch in hand is committed. */
public final class PendingCaptureState {

  private static final long SEQS_PER_MILLISECOND = 1_000_000;
  private static final int ANSWERS_KEPT = 32;

  private final CaptureContext context;
  private final Map<TableId, CapturedTable> tables = new HashMap<>();
  private final Set<String> topicsInUse = new HashSet<>();

  /** Tables that differ from the last checkpoint. */
  private final Set<CapturedTable> changed = new LinkedHashSet<>();

  private final Map<TableId, Map<Long, TableSchema>> schemas = new HashMap<>();
  private final List<TableSchema> newSchemas = new ArrayList<>();
  private final Map<String, @Nullable String> newSourceState = new HashMap<>();
  private final Map<String, String> sourceState;
  private final Map<String, Long> answers;

  private final RenameLedger renames = new RenameLedger(this);
  private final boolean firstStart;
  private SourceException.@Nullable Loss gap;
  private @Nullable Set<String> toleratedNames;
  private CapturePosition stored;
  private long seq;
  private long urgentSeq;
  private Instant sourceTime;
  private boolean insideTransaction;

  public PendingCaptureState(CaptureContext context, StateTopic.Stored state) {
    this.context = context;
    this.sourceState = new HashMap<>(state.sourceState());
    long fresh = Instant.now().toEpochMilli() * SEQS_PER_MILLISECOND;
    CapturePosition first =
        new CapturePosition(fresh, fresh, fresh, Instant.EPOCH, 0, Map.of(), null, Set.of());
    firstStart = state.position() == null;
    stored = Objects.requireNonNullElse(state.position(), first);

    seq = stored.seq();
    urgentSeq = stored.urgentSeq();
    sourceTime = stored.sourceTime();
    answers = new LinkedHashMap<>(stored.answers());
    toleratedNames = stored.toleratedNames();
    state.schemas().forEach(this::remember);
    renames.restore(state.renames());
    state.tables().forEach(this::restore);
    List<StoredTable> open = stored.open();
    insideTransaction = open != null;
    if (open != null) {
      open.forEach(entry -> changed.add(restore(entry)));
    }
    tables.values().stream()
        .filter(table -> table.isDerived() && table.phase() != GONE)
        .forEach(table -> table(table.source()).derivedTables().add(table));
  }

  private CapturedTable restore(StoredTable entry) {
    TableState state = entry.state();
    long version = state.schemaVersion();
    TableSchema schema =
        version == 0 ? null : requireNonNull(schemasOf(state.table()).get(version));
    CapturedTable table = new CapturedTable(entry, schema, this);
    tables.put(state.table(), table);
    topicsInUse.add(SourceTopics.asKafkaCompares(state.topic()));
    return table;
  }

  void replace(StoredTable entry) {
    changed.remove(tables.get(entry.state().table()));
    changed.add(restore(entry));
  }

  public RenameLedger renames() {
    return renames;
  }

  /** Leaves numbers free for records that are made elsewhere. */
  void skipSeqs(long count) {
    seq += count;
  }

  void markChanged(CapturedTable table) {
    changed.add(table);
  }

  /** Forgets the source's position after a gap, so that every table is read again. */
  public void startOver(SourceException.Loss loss) {
    sourceState.keySet().forEach(name -> newSourceState.put(name, null));
    sourceState.clear();
    gap = loss;
    insideTransaction = false;
  }

  /** Whether this is the first time that the source is captured. */
  public boolean isFirstStart() {
    return firstStart;
  }

  /** The gap after which this session began, if any. */
  public SourceException.@Nullable Loss gap() {
    return gap;
  }

  public long nextSeq() {
    return ++seq;
  }

  /** Numbers a change, with room after it for all the records that steps may make of it. */
  public Change nextChange(
      CapturedTable table,
      Op op,
      ChangeOrigin origin,
      @Nullable Map<String, @Nullable Object> before,
      @Nullable Map<String, @Nullable Object> after) {
    CaptureInput input = table.input();
    long first = seq + 1;
    seq += input.steps() == null ? 1 : input.steps().plan().maxRecordsPerChange();
    return new Change(input.schema(), first, op, origin, before, after);
  }

  /** Numbers one that {@link BulkChangeRules} allows. */
  public Change nextBulk(CapturedTable table, ChangeOrigin origin, BulkChange change) {
    table.noteBulkChange(BulkShape.outline(change, table.input().schema(), nextSeq()));
    return Change.of(table.input().schema(), seq, origin, change);
  }

  /** Numbers a chunk's rows. */
  public NumberedChunk nextChunk(TableSchema schema, Instant time, Chunk chunk) {
    NumberedChunk numbered = new NumberedChunk(schema, seq + 1, time, chunk);
    seq = numbered.lastSeq();
    return numbered;
  }

  /** Asks apply not to wait for its interval. */
  public void requestPromptApply() {
    urgentSeq = nextSeq();
  }

  public void answer(String request) {
    answers.put(request, nextSeq());
    if (answers.size() > ANSWERS_KEPT) {
      answers.remove(answers.keySet().iterator().next());
    }
  }

  public boolean hasAnswered(String request) {
    return answers.containsKey(request);
  }

  public Collection<CapturedTable> tables() {
    return tables.values();
  }

  public CapturedTable table(TableId id) {
    return requireNonNull(tables.get(id), () -> id + " was never defined");
  }

  public @Nullable CapturedTable find(TableId id) {
    return tables.get(id);
  }

  public CapturedTable tableOrNew(TableId id) {
    CapturedTable table = tables.get(id);
    if (table != null) {
      return table;
    }
    String topic = context.topics().forTable(id, topicsInUse::contains);
    List<Long> lastSeqs = Collections.nCopies(context.partitions(), 0L);
    TableState state =
        new TableState(
            id,
            topic,
            GONE,
            null,
            0,
            0,
            0,
            lastSeqs,
            null,
            null,
            true,
            List.of(),
            null,
            null,
            ChunkTally.NONE,
            PartialReadProgress.NONE,
            RecentBulkChanges.NONE);
    return restore(new StoredTable(state, false, Map.of(), null, Map.of(), List.of(), List.of()));
  }

  public void add(TableSchema schema) {
    newSchemas.add(schema);
    remember(schema);
  }

  private void remember(TableSchema schema) {
    if (!schema.lacksColumns()) {
      schemasOf(schema.table()).put(schema.version(), schema);
    }
  }

  /** All that the table has had, by version, oldest first. */
  public Map<Long, TableSchema> schemasOf(TableId table) {
    return schemas.computeIfAbsent(table, first -> new TreeMap<>());
  }

  /** See {@link CapturePosition#toleratedNames}. */
  public @Nullable Set<String> toleratedNames() {
    return toleratedNames;
  }

  public void tolerate(Set<String> names) {
    toleratedNames = Set.copyOf(names);
  }

  /** The tables that were held, or held again, since the last checkpoint. */
  public Set<TableId> newlyHeld() {
    return changed.stream()
        .filter(table -> table.phase() == HELD)
        .map(CapturedTable::id)
        .collect(Collectors.toSet());
  }

  /** Adds to what the source must remember. Null removes an entry. */
  public void putSourceState(Map<String, @Nullable String> more) {
    newSourceState.putAll(more);
    more.forEach((name, value) -> sourceState.compute(name, (same, old) -> value));
  }

  public @Nullable String sourceState(String name) {
    return sourceState.get(name);
  }

  public void advance(LogBatch log, boolean betweenTransactions) {
    putSourceState(log.sourceState());
    insideTransaction = !betweenTransactions;
    Instant time = log.sourceTime();
    if (time != null && time.isAfter(sourceTime)) {
      sourceTime = time;
    }
  }

  public long epoch() {
    return stored.epoch();
  }

  public boolean isInsideTransaction() {
    return insideTransaction;
  }

  public Instant sourceTime() {
    return sourceTime;
  }

  public boolean hasUncommittedChanges() {
    boolean checkpointMoves =
        !changed.isEmpty() || stored.open() != null || !sourceTime.equals(stored.sourceTime());
    return !newSourceState.isEmpty()
        || !Objects.equals(toleratedNames, stored.toleratedNames())
        || seq != stored.seq()
        || (!insideTransaction && checkpointMoves);
  }

  /** What to commit with the batch. The checkpoint moves only between source transactions. */
  public CaptureStateUpdate takeUpdate() {
    List<StoredTable> entries = changed.stream().map(CapturedTable::entry).toList();
    stored =
        new CapturePosition(
            epoch(),
            seq,
            insideTransaction ? stored.checkpointSeq() : seq,
            insideTransaction ? stored.sourceTime() : sourceTime,
            insideTransaction ? stored.urgentSeq() : urgentSeq,
            insideTransaction ? stored.answers() : new LinkedHashMap<>(answers),
            insideTransaction ? entries : null,
            toleratedNames);
    List<StoredTable> checkpointed = insideTransaction ? List.of() : entries;
    CaptureStateUpdate update =
        new CaptureStateUpdate(
            stored, checkpointed, List.copyOf(newSchemas), new HashMap<>(newSourceState));
    if (!insideTransaction) {
      changed.clear();
    }
    newSchemas.clear();
    newSourceState.clear();
    return update;
  }
}
