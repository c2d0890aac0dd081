package dev.firn.buffer.control;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Where a source's stages post their progress and commands post their requests. The last entry of a
 * kind under a key wins. Safe for any thread.
 */
public interface ControlTopic {

  /** The entries of one kind, by key, with all that was posted before this call. */
  <T> Map<String, T> read(ControlEntry<T> kind);

  default <T> @Nullable T get(ControlEntry<T> kind, String key) {
    return read(kind).get(key);
  }

  /** Returns once Kafka has the entries. */
  <T> void post(ControlEntry<T> kind, Map<String, T> entries);

  default <T> void post(ControlEntry<T> kind, String key, T entry) {
    post(kind, Map.of(key, entry));
  }

  void remove(ControlEntry<?> kind, String key);
}
