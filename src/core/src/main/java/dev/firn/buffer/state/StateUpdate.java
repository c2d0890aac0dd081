package dev.firn.buffer.state;

import dev.firn.buffer.format.Format;
import dev.firn.change.TableSchema;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.jspecify.annotations.Nullable;

/**
 * What one batch changes in capture's state.
 *
 * @param notes the source's own entries; null removes one
 */
public record StateUpdate(
    Position position,
    List<TableEntry> tables,
    List<TableSchema> schemas,
    Map<String, @Nullable String> notes) {

  static final String POSITION = "position";
  static final String TABLE = "table/";
  static final String SCHEMA = "schema/";
  static final String NOTE = "note/";

  public List<ProducerRecord<byte[], byte[]>> records(String topic) {
    List<ProducerRecord<byte[], byte[]>> records = new ArrayList<>();
    schemas.forEach(schema -> records.add(Format.entry(topic, SCHEMA + schema.version(), schema)));
    tables.forEach(
        table -> records.add(Format.entry(topic, TABLE + table.state().table().key(), table)));
    notes.forEach((name, note) -> records.add(Format.entry(topic, NOTE + name, note)));
    records.add(Format.entry(topic, POSITION, position));
    return records;
  }
}
