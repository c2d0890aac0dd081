package dev.firn.buffer.state;

import dev.firn.buffer.format.Format;
import dev.firn.change.Checkpoint;
import dev.firn.change.Stepped;
import dev.firn.change.TableId;
import dev.firn.change.TableSchema;
import dev.firn.change.TableState;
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
      @Nullable Position position,
      List<TableEntry> tables,
      List<TableSchema> schemas,
      Map<String, String> notes) {}

  private final CompactedTopic topic;
  private final Map<TableId, TableEntry> tables = new TreeMap<>();
  private final Map<Long, TableSchema> schemas = new TreeMap<>();
  private final Map<String, String> notes = new HashMap<>();
  private @Nullable Position position;
  private @Nullable Checkpoint checkpoint;

  public StateTopic(CompactedTopic topic) {
    this.topic = topic;
  }

  /** Reads the topic from its start, trusting nothing that was read before. */
  public synchronized Stored stored() {
    topic.close();
    catchUp();
    return new Stored(
        position, List.copyOf(tables.values()), List.copyOf(schemas.values()), Map.copyOf(notes));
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
  public synchronized Optional<Position> position() {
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
    return schemas.values().stream().filter(schema -> schema.table().equals(table)).toList();
  }

  /** For each column that a rule has named, its name now. */
  public synchronized Map<String, String> namedColumns(TableId table) {
    TableEntry entry = tables.get(table);
    return entry == null ? Map.of() : entry.namedColumns();
  }

  @Override
  public synchronized Map<TableId, Stepped> stepped() {
    catchUp();
    Map<TableId, Stepped> stepped = new HashMap<>();
    tables.forEach((id, entry) -> stepped.compute(id, (table, none) -> entry.stepped()));
    return stepped;
  }

  @Override
  public synchronized Map<String, String> notes(String prefix) {
    catchUp();
    return CaptureState.withPrefix(notes, prefix);
  }

  private void catchUp() {
    topic.catchUp(this::forget, this::accept);
  }

  private void forget() {
    tables.clear();
    schemas.clear();
    notes.clear();
    position = null;
    checkpoint = null;
  }

  private void accept(String key, ConsumerRecord<byte[], byte[]> record) {
    byte[] value = record.value();
    checkpoint = null;
    if (key.startsWith(StateUpdate.NOTE)) {
      notes.compute(
          key.substring(StateUpdate.NOTE.length()),
          (name, old) -> value == null ? null : Format.read(value, String.class));
    } else if (key.startsWith(StateUpdate.TABLE)) {
      TableEntry entry = Format.read(value, TableEntry.class);
      tables.put(entry.state().table(), entry);
    } else if (key.startsWith(StateUpdate.SCHEMA)) {
      TableSchema schema = Format.read(value, TableSchema.class);
      schemas.put(schema.version(), schema);
    } else if (key.equals(StateUpdate.POSITION)) {
      position = Format.read(value, Position.class);
    }
  }

  @Override
  public synchronized void close() {
    topic.close();
  }
}
