package dev.firn.buffer.state;

import static java.util.stream.Collectors.toMap;

import dev.firn.change.Checkpoint;
import dev.firn.change.TableId;
import dev.firn.change.TableSchema;
import dev.firn.change.TableState;
import dev.firn.change.TransformState;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** What capture has committed to Kafka for one source. Safe for any thread. */
public interface CaptureState {

  /** Starts the name of a Debezium topic's offset in the source state. The topic's name follows. */
  String TOPIC_OFFSET_PREFIX = "topic/";

  /** The newest checkpoint; none before capture's first. */
  Optional<Checkpoint> checkpoint();

  /** The tables at the newest checkpoint. */
  default Map<TableId, TableState> tableStates() {
    return checkpoint().map(Checkpoint::tables).orElse(Map.of());
  }

  /** A schema that a record or a checkpoint names. */
  Optional<TableSchema> schema(TableId table, long version);

  /** Every schema that a table has had, oldest first. */
  List<TableSchema> schemas(TableId table);

  default TableSchema schema(TableState table) {
    return schema(table.table(), table.schemaVersion())
        .orElseThrow(() -> new IllegalStateException("Kafka lacks the schema of " + table.table()));
  }

  /** The table's schemas up to its present one, oldest first, as long as column ids have held. */
  default List<TableSchema> lineage(TableState table) {
    TableSchema present = schema(table);
    long lineage = present.lineage();
    if (lineage == present.version()) {
      return List.of(present);
    }
    return schemas(table.table()).stream()
        .filter(schema -> schema.lineage() == lineage && schema.version() <= table.schemaVersion())
        .toList();
  }

  /** The tables that the user's steps make before Kafka. */
  Map<TableId, TransformState> stepped();

  /**
   * The entries of the source state whose names start with the prefix, by the rest of their names.
   */
  Map<String, String> sourceState(String prefix);

  /** The entries whose names start with the prefix, by the rest of their names. */
  static Map<String, String> withPrefix(Map<String, String> entries, String prefix) {
    return entries.entrySet().stream()
        .filter(entry -> entry.getKey().startsWith(prefix))
        .collect(toMap(entry -> entry.getKey().substring(prefix.length()), Map.Entry::getValue));
  }
}
