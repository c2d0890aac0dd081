package dev.firn.buffer.control;

import dev.firn.buffer.format.RecordFormat;
import java.util.HashMap;
import java.util.Map;

/** A control topic that, like Kafka's, keeps its entries as JSON. */
public final class InMemoryControlTopic implements ControlTopic {

  private final Map<String, Map<String, byte[]>> entriesByKind = new HashMap<>();

  @Override
  public synchronized <T> Map<String, T> read(ControlEntry<T> kind) {
    Map<String, T> entries = new HashMap<>();
    entriesByKind
        .getOrDefault(kind.name(), Map.of())
        .forEach((key, json) -> entries.put(key, RecordFormat.read(json, kind.type())));
    return entries;
  }

  @Override
  public synchronized <T> void post(ControlEntry<T> kind, Map<String, T> entries) {
    entries.forEach(
        (key, entry) ->
            entriesByKind
                .computeIfAbsent(kind.name(), name -> new HashMap<>())
                .put(key, RecordFormat.entry("control", key, entry).value()));
  }

  @Override
  public synchronized void remove(ControlEntry<?> kind, String key) {
    entriesByKind.computeIfAbsent(kind.name(), name -> new HashMap<>()).remove(key);
  }

  public synchronized void clear() {
    entriesByKind.clear();
  }
}
