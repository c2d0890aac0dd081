package dev.firn.capture;

import dev.firn.buffer.state.Board;
import dev.firn.buffer.state.DeadLetter;
import dev.firn.buffer.state.Position;
import dev.firn.buffer.state.Section;
import dev.firn.buffer.state.StateTopic;
import dev.firn.buffer.state.StateUpdate;
import dev.firn.buffer.state.TableEntry;
import dev.firn.change.Change;
import dev.firn.change.TableId;
import dev.firn.change.TableSchema;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Keeps what is committed from one session to the next, and drops what is not. */
final class InMemoryCaptureStore implements CaptureStore, Board {

  final List<Change> changes = new ArrayList<>();
  final List<DeadLetter> deadLetters = new ArrayList<>();
  final Map<TableId, TableEntry> tables = new HashMap<>();
  final List<TableSchema> schemas = new ArrayList<>();
  @Nullable Position position;
  boolean failsToCommit;

  private final List<Change> uncommitted = new ArrayList<>();
  private final Map<String, String> sourceState = new HashMap<>();
  private final Map<Section<?>, Map<String, Object>> entries = new HashMap<>();

  @Override
  public StateTopic.Stored storedState() {
    return new StateTopic.Stored(
        position, List.copyOf(tables.values()), List.copyOf(schemas), Map.copyOf(sourceState));
  }

  @Override
  public Board controlTopic() {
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

  @Override
  public void commit(StateUpdate update) {
    if (failsToCommit) {
      throw new IllegalStateException("Kafka is down");
    }
    changes.addAll(uncommitted);
    position = update.position();
    update.tables().forEach(entry -> tables.put(entry.state().table(), entry));
    schemas.addAll(update.schemas());
    update.notes().forEach((name, value) -> sourceState.compute(name, (same, old) -> value));
  }

  @Override
  public <T> Map<String, T> read(Section<T> kind) {
    Map<String, T> found = new HashMap<>();
    entriesOf(kind).forEach((key, entry) -> found.put(key, kind.type().cast(entry)));
    return found;
  }

  @Override
  public <T> void post(Section<T> kind, Map<String, T> more) {
    entriesOf(kind).putAll(more);
  }

  @Override
  public void remove(Section<?> kind, String key) {
    entriesOf(kind).remove(key);
  }

  private Map<String, Object> entriesOf(Section<?> kind) {
    return entries.computeIfAbsent(kind, first -> new HashMap<>());
  }

  @Override
  public void close() {}
}
