package dev.firn.buffer.state;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Where a source's stages post their progress and commands post their requests. The last entry of a
 * kind under a key wins. Safe for any thread.
 */
public interface Board {

  /** The entries of one kind, by key, with all that was posted before this call. */
  <T> Map<String, T> read(Section<T> section);

  default <T> @Nullable T get(Section<T> section, String key) {
    return read(section).get(key);
  }

  /** Returns once Kafka has the entries. */
  <T> void post(Section<T> section, Map<String, T> entries);

  default <T> void post(Section<T> section, String key, T entry) {
    post(section, Map.of(key, entry));
  }

  void remove(Section<?> section, String key);
}
