package dev.firn.buffer;

import static java.util.stream.Collectors.groupingBy;

import dev.firn.buffer.format.RecordFormat;
import dev.firn.buffer.state.CaptureState;
import dev.firn.change.TableId;
import dev.firn.change.TableState;
import dev.firn.change.TransformState;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** A source's dead letters, by the tables that lack their changes. */
public final class DeadLettersByTable {
  public static final DeadLettersByTable NONE = new DeadLettersByTable();

  private final Map<TableId, List<DeadLetter>> deadLetters = new HashMap<>();

  /** The one field that is needed here of what capture stores for a Debezium topic. */
  record TopicTables(Set<TableId> tables) {}

  private DeadLettersByTable() {}

  public static DeadLettersByTable of(
      List<DeadLetter> all, Collection<TableState> tables, CaptureState capture) {
    if (all.isEmpty()) {
      return NONE;
    }
    Map<TableId, TransformState> stepped = capture.stepped();
    Map<String, Set<TableId>> fed = new HashMap<>();
    capture
        .sourceState(CaptureState.TOPIC_OFFSET_PREFIX)
        .forEach(
            (topic, json) -> fed.put(topic, RecordFormat.read(json, TopicTables.class).tables()));
    Map<String, TableId> byOwnTopic = new HashMap<>();
    tables.forEach(table -> byOwnTopic.put(table.topic(), table.table()));
    Map<TableId, List<TableId>> madeFrom =
        byOwnTopic.values().stream()
            .collect(groupingBy(id -> stepped.containsKey(id) ? stepped.get(id).from() : id));
    Map<String, List<TableId>> mayFeed = new HashMap<>();
    DeadLettersByTable sorted = new DeadLettersByTable();
    for (DeadLetter deadLetter : all) {
      TableId loaded = byOwnTopic.get(deadLetter.topic());
      if (loaded != null && deadLetter.partition() != DeadLetter.NO_PARTITION) {
        sorted.add(loaded, deadLetter);
        continue;
      }
      // It was set aside before Kafka, so all tables that the steps make of its own lack it.
      List<TableId> origins =
          deadLetter.table() == null
              ? mayFeed.computeIfAbsent(
                  deadLetter.topic(), topic -> mayBeFedBy(topic, fed, madeFrom.keySet()))
              : List.of(deadLetter.table());
      for (TableId origin : origins) {
        madeFrom.getOrDefault(origin, List.of(origin)).forEach(id -> sorted.add(id, deadLetter));
      }
    }
    return sorted;
  }

  /** Release 0.1.0 stored only two of a topic's tables, so one that no topic has may be a third. */
  private static List<TableId> mayBeFedBy(
      String topic, Map<String, Set<TableId>> fed, Set<TableId> tables) {
    Set<TableId> stored = fed.getOrDefault(topic, Set.of());
    return tables.stream()
        .filter(
            table ->
                stored.contains(table)
                    || (stored.size() > 1
                        && fed.values().stream().noneMatch(other -> other.contains(table))))
        .toList();
  }

  private void add(TableId table, DeadLetter deadLetter) {
    deadLetters.computeIfAbsent(table, first -> new ArrayList<>()).add(deadLetter);
  }

  public List<DeadLetter> of(TableState table) {
    return deadLetters.getOrDefault(table.table(), List.of());
  }
}
