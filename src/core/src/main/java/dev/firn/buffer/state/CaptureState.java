package dev.firn.buffer.state;

import dev.firn.change.Checkpoint;
import dev.firn.change.Stepped;
import dev.firn.change.TableId;
import dev.firn.change.TableSchema;
import dev.firn.change.TableState;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** What capture has committed to Kafka for one source. Safe for any thread. */
public interface CaptureState {

  /** Starts the name of the note on a topic of Debezium's. The topic's name follows. */
  String TOPIC_NOTE = "topic/";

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

  /** The tables that the user's steps make before Kafka. */
  Map<TableId, Stepped> stepped();

  /** The source's notes whose names start with the prefix, by the rest of their names. */
  Map<String, String> notes(String prefix);
}
