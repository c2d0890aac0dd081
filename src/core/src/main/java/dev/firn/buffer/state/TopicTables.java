package dev.firn.buffer.state;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.firn.buffer.format.Format;
import dev.firn.change.TableId;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;

/** The tables that a topic of Debezium's feeds: one field of capture's note on that topic. */
record TopicTables(Set<TableId> tables) {

  static Map<String, Set<TableId>> byTopic(CaptureState capture) {
    Map<String, Set<TableId>> tables = new HashMap<>();
    capture
        .notes(CaptureState.TOPIC_NOTE)
        .forEach(
            (topic, note) ->
                tables.put(topic, Format.read(note.getBytes(UTF_8), TopicTables.class).tables()));
    return tables;
  }
}
