package dev.firn.buffer.state;

import dev.firn.buffer.format.Format;
import java.util.HashMap;
import java.util.Map;

/** A control topic that, like Kafka's, keeps its entries as JSON. */
public final class InMemoryControlTopic implements Board {

  private final Map<String, Map<String, byte[]>> sections = new HashMap<>();

  @Override
  public synchronized <T> Map<String, T> read(Section<T> section) {
    Map<String, T> entries = new HashMap<>();
    sections
        .getOrDefault(section.name(), Map.of())
        .forEach((key, json) -> entries.put(key, Format.read(json, section.type())));
    return entries;
  }

  @Override
  public synchronized <T> void post(Section<T> section, Map<String, T> entries) {
    entries.forEach(
        (key, entry) ->
            sections
                .computeIfAbsent(section.name(), name -> new HashMap<>())
                .put(key, Format.entry("board", key, entry).value()));
  }

  @Override
  public synchronized void remove(Section<?> section, String key) {
    sections.computeIfAbsent(section.name(), name -> new HashMap<>()).remove(key);
  }

  public synchronized void clear() {
    sections.clear();
  }
}
