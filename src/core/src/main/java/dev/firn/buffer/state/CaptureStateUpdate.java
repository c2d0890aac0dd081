package dev.firn.buffer.state;

import dev.firn.buffer.format.RecordFormat;
import dev.firn.change.TableSchema;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.jspecify.annotations.Nullable;

/**
 * What one batch changes in capture's state.
 *
 * @param sourceState the source's own entries; null removes one
 */
public record CaptureStateUpdate(
    CapturePosition position,
    List<StoredTable> tables,
    List<TableSchema> schemas,
    Map<String, @Nullable String> sourceState) {

  static final String POSITION = "position";
  static final String TABLE = "table/";
  static final String SCHEMA = "schema/";
  static final String SOURCE_STATE = "note/";

  public List<ProducerRecord<byte[], byte[]>> records(String topic) {
    List<ProducerRecord<byte[], byte[]>> records = new ArrayList<>();
    BiConsumer<String, @Nullable Object> add =
        (key, value) -> records.add(RecordFormat.entry(topic, key, value));
    schemas.forEach(schema -> add.accept(SCHEMA + schema.version(), schema));
    tables.forEach(table -> add.accept(TABLE + table.state().table().key(), table));
    sourceState.forEach((name, value) -> add.accept(SOURCE_STATE + name, value));
    add.accept(POSITION, position);
    return records;
  }
}
