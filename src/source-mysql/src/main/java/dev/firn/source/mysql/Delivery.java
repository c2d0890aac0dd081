package dev.firn.source.mysql;

import dev.firn.source.SourceEvent;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Events that await a batch, with the source state that must be stored along with them. */
final class Delivery {

  /** About the memory that a batch's rows may take. */
  private static final long MOST_BYTES = 12 * 1024 * 1024;

  private List<SourceEvent> events = new ArrayList<>();
  private Map<String, @Nullable String> notes = new HashMap<>();
  private long bytes;

  void add(SourceEvent event, long weight) {
    events.add(event);
    bytes += weight;
  }

  void add(List<SourceEvent> more, Map<String, @Nullable String> changedNotes) {
    events.addAll(more);
    notes.putAll(changedNotes);
  }

  /** Moves all that the other holds to the end of this. */
  void takeFrom(Delivery other) {
    add(other.events, other.notes);
    bytes += other.bytes;
    other.events = new ArrayList<>();
    other.notes = new HashMap<>();
    other.bytes = 0;
  }

  boolean isEmpty() {
    return events.isEmpty() && notes.isEmpty();
  }

  boolean isFull(int mostEvents) {
    return events.size() >= mostEvents || bytes >= MOST_BYTES;
  }

  List<SourceEvent> events() {
    return events;
  }

  Map<String, @Nullable String> notes() {
    return notes;
  }
}
