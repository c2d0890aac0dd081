package dev.firn.buffer.state;

import dev.firn.buffer.format.RecordFormat;
import dev.firn.change.Checkpoint;
import dev.firn.change.TableId;
import dev.firn.change.TableSchema;
import dev.firn.change.TableState;
import dev.firn.change.TransformState;
import dev.firn.change.rename.TableRename;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;

/** Capture's state, as read from the source's state topic. */
public final class StateTopic implements CaptureState, AutoCloseable {

  /** All that capture needs to go on. */
  public record Stored(
      @Nullable CapturePosition position,
      List<StoredTable> tables,
      List<TableSchema> schemas,
      Map<String, String> sourceState,
      List<TableRename> renames) {

    /** Takes capture's own notes out of the source's. */
    public Stored(
        @Nullable CapturePosition position,
        List<StoredTable> tables,
        List<TableSchema> schemas,
        Map<String, String> notes) {
      this(
          position,
          tables,
          schemas,
          RenameNotes.without(notes),
          RenameNotes.renames(CaptureState.withPrefix(notes, RenameNotes.RENAME).values()));
    }
  }

  private final CompactedTopic topic;
  private final Map<TableId, StoredTable> tables = new TreeMap<>();
  private final Map<Long, TableSchema> schemas = new TreeMap<>();
  private final Map<String, String> sourceState = new HashMap<>();
  private @Nullable CapturePosition position;
  private @Nullable Checkpoint checkpoint;

  public StateTopic(CompactedTopic topic) {
    this.topic = topic;
  }

  /** Reads the topic from its start, trusting nothing that was read before. */
  public synchronized Stored stored() {
    topic.close();
    catchUp();
    return new Stored(
        position,
        List.copyOf(tables.values()),
        List.copyOf(schemas.values()),
        Map.copyOf(sourceState));
  }

  @Override
  public synchronized Optional<Checkpoint> checkpoint() {
    catchUp();
    if (checkpoint == null && position != null) {
      Map<TableId, TableState> states = new TreeMap<>();
      tables.forEach((id, entry) -> states.put(id, entry.state()));
      checkpoint =
          new Checkpoint(
              position.epoch(),
              position.checkpointSeq(),
              position.sourceTime(),
              position.urgentSeq(),
              position.answers(),
              Collections.unmodifiableMap(states));
    }
    return Optional.ofNullable(checkpoint);
  }

  /** Capture's latest position, which may lie inside a source transaction. */
  public synchronized Optional<CapturePosition> position() {
    catchUp();
    return Optional.ofNullable(position);
  }

  /** A version is a {@code seq}, so it names one schema among all of the source's tables. */
  public synchronized Optional<TableSchema> schema(long version) {
    if (!schemas.containsKey(version)) {
      catchUp();
    }
    return Optional.ofNullable(schemas.get(version));
  }

  @Override
  public Optional<TableSchema> schema(TableId table, long version) {
    return schema(version).filter(schema -> schema.table().equals(table));
  }

  @Override
  public synchronized List<TableSchema> schemas(TableId table) {
    catchUp();
    return schemas.values().stream()
        .filter(schema -> schema.table().equals(table) && !schema.lacksColumns())
        .toList();
  }

  /** For each column that a rule has named, its name now. */
  public synchronized Map<String, String> namedColumns(TableId table) {
    StoredTable entry = tables.get(table);
    return entry == null ? Map.of() : entry.namedColumns();
  }

  @Override
  public synchronized Map<TableId, TransformState> stepped() {
    catchUp();
    Map<TableId, TransformState> stepped = new HashMap<>();
    tables.forEach((id, entry) -> stepped.compute(id, (table, none) -> entry.stepped()));
    return stepped;
  }

  @Override
  public synchronized Map<String, String> sourceState(String prefix) {
    catchUp();
    return CaptureState.withPrefix(sourceState, prefix);
  }

  private void catchUp() {
    topic.catchUp(this::forget, this::accept);
  }

  private void forget() {
    tables.clear();
    schemas.clear();
    sourceState.clear();
    position = null;
    checkpoint = null;
  }

  private void accept(String key, ConsumerRecord<byte[], byte[]> record) {
    byte[] value = record.value();
    checkpoint = null;
    if (key.startsWith(CaptureStateUpdate.SOURCE_STATE)) {
      sourceState.compute(
          key.substring(CaptureStateUpdate.SOURCE_STATE.length()),
          (name, old) -> value == null ? null : RecordFormat.read(value, String.class));
    } else if (key.startsWith(CaptureStateUpdate.TABLE)) {
      StoredTable entry = RecordFormat.read(value, StoredTable.class);
      tables.put(entry.state().table(), entry);
    } else if (key.startsWith(CaptureStateUpdate.SCHEMA)) {
      TableSchema schema = RecordFormat.read(value, TableSchema.class);
      schemas.put(schema.version(), schema);
    } else if (key.equals(CaptureStateUpdate.POSITION)) {
      position = RecordFormat.read(value, CapturePosition.class);
    }
  }

  @Override
  public synchronized void close() {
    topic.close();
  }
}
