package dev.firn.source.mysql.log;

import dev.firn.source.SourceEvent;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Events that await a batch, with the source state that must be stored along with them. */
final class PendingSourceEvents {

  /** About the memory that a batch's rows may take, and as much again if steps decode them. */
  private static final long MAX_BYTES = 8 * 1024 * 1024;

  private List<SourceEvent> events = new ArrayList<>();
  private Map<String, @Nullable String> sourceState = new HashMap<>();
  private long bytes;

  void add(SourceEvent event, long weight) {
    events.add(event);
    bytes += weight;
  }

  void add(List<SourceEvent> more, Map<String, @Nullable String> changedState) {
    events.addAll(more);
    sourceState.putAll(changedState);
  }

  /** Moves all that the other holds to the end of this. */
  void takeFrom(PendingSourceEvents other) {
    add(other.events, other.sourceState);
    bytes += other.bytes;
    other.events = new ArrayList<>();
    other.sourceState = new HashMap<>();
    other.bytes = 0;
  }

  boolean isEmpty() {
    return events.isEmpty() && sourceState.isEmpty();
  }

  boolean isFull(int maxEvents) {
    return events.size() >= maxEvents || bytes >= MAX_BYTES;
  }

  List<SourceEvent> events() {
    return events;
  }

  Map<String, @Nullable String> sourceState() {
    return sourceState;
  }
}
