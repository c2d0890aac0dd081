package dev.firn.capture;

import dev.firn.buffer.DeadLetter;
import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.control.ControlTopic;
import dev.firn.buffer.state.CapturePosition;
import dev.firn.buffer.state.CaptureStateUpdate;
import dev.firn.buffer.state.StateTopic;
import dev.firn.buffer.state.StoredTable;
import dev.firn.capture.state.CaptureStore;
import dev.firn.capture.state.CapturedTable;
import dev.firn.change.Change;
import dev.firn.change.ChangeOrigin;
import dev.firn.change.ChunkTally;
import dev.firn.change.Op;
import dev.firn.change.TableId;
import dev.firn.change.TableSchema;
import dev.firn.warehouse.chunk.ChunkRows;
import dev.firn.warehouse.chunk.NumberedChunk;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Keeps what is committed from one session to the next, and drops what is not. */
public final class InMemoryCaptureStore implements CaptureStore, ControlTopic {

  public final List<Change> changes = new ArrayList<>();
  public final List<DeadLetter> deadLetters = new ArrayList<>();
  public final Map<TableId, StoredTable> tables = new HashMap<>();
  public final List<TableSchema> schemas = new ArrayList<>();
  public @Nullable CapturePosition position;
  public boolean failsToCommit;
  public final List<NumberedChunk> chunks = new ArrayList<>();
  public long oldestChunk;

  private final List<Change> uncommitted = new ArrayList<>();
  private final Map<String, String> sourceState = new HashMap<>();
  private final Map<ControlEntry<?>, Map<String, Object>> entries = new HashMap<>();

  @Override
  public StateTopic.Stored storedState() {
    return new StateTopic.Stored(
        position, List.copyOf(tables.values()), List.copyOf(schemas), Map.copyOf(sourceState));
  }

  @Override
  public ControlTopic controlTopic() {
    return this;
  }

  @Override
  public void addDeadLetter(DeadLetter deadLetter) {
    deadLetters.add(deadLetter);
  }

  @Override
  public void begin(Collection<CapturedTable> all) {
    uncommitted.clear();
  }

  @Override
  public int send(Change change, CapturedTable table) {
    uncommitted.add(change);
    return 0;
  }

  /** Its rows count as changes too. */
  @Override
  public ChunkTally send(NumberedChunk numbered, CapturedTable table) {
    ChunkRows rows = ChunkRows.of(numbered.schema(), numbered.chunk().file());
    for (long seq = numbered.firstSeq(); rows.hasNext(); seq++) {
      uncommitted.add(
          new Change(
              numbered.schema(),
              seq,
              Op.READ,
              ChangeOrigin.readAt(numbered.time()),
              null,
              rows.next()));
    }
    chunks.add(numbered);
    return table
        .chunks()
        .plus(
            numbered.lastSeq(),
            numbered.chunk().rows(),
            numbered.chunk().file().length,
            chunks.size() - 1);
  }

  @Override
  public long oldestChunk() {
    return oldestChunk;
  }

  @Override
  public void releaseChunks(long before) {
    oldestChunk = before;
  }

  @Override
  public void commit(CaptureStateUpdate update) {
    if (failsToCommit) {
      throw new IllegalStateException("Kafka is down");
    }
    changes.addAll(uncommitted);
    position = update.position();
    update.tables().forEach(entry -> tables.put(entry.state().table(), entry));
    schemas.addAll(update.schemas());
    update.sourceState().forEach((name, value) -> sourceState.compute(name, (same, old) -> value));
  }

  @Override
  public <T> Map<String, T> read(ControlEntry<T> kind) {
    Map<String, T> found = new HashMap<>();
    entriesOf(kind).forEach((key, entry) -> found.put(key, kind.type().cast(entry)));
    return found;
  }

  @Override
  public <T> void post(ControlEntry<T> kind, Map<String, T> more) {
    entriesOf(kind).putAll(more);
  }

  @Override
  public void remove(ControlEntry<?> kind, String key) {
    entriesOf(kind).remove(key);
  }

  private Map<String, Object> entriesOf(ControlEntry<?> kind) {
    return entries.computeIfAbsent(kind, first -> new HashMap<>());
  }

  @Override
  public void close() {}
}
