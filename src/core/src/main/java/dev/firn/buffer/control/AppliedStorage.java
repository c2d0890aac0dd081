package dev.firn.buffer.control;

import java.util.List;

/**
 * What Firn has set on a table, so that it takes back only that when a setting is removed.
 *
 * @param warnings the settings that are not in effect, each with the fix
 */
public record AppliedStorage(boolean retention, boolean clusteringKey, List<String> warnings) {
  public static final AppliedStorage NONE = new AppliedStorage(false, false, List.of());
}
