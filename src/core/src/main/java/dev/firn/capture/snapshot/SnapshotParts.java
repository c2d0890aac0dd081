package dev.firn.capture.snapshot;

import static java.util.Objects.requireNonNull;

import dev.firn.source.SourceStateJson;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The parts of a table that a snapshot has yet to finish, each with its cursor. For any thread. */
final class SnapshotParts {
  /** Stands for the start of a table that is read as one part. */
  private static final String START = "";

  private final Map<Integer, String> cursors = new TreeMap<>();
  private final Deque<Integer> unclaimed = new ArrayDeque<>();

  /** One that a reader has taken on. */
  record Part(int number, @Nullable String cursor) {}

  /** No source's own cursor is a JSON array. */
  static List<String> parse(@Nullable String stored) {
    if (stored == null) {
      return List.of();
    }
    return stored.startsWith("[")
        ? List.of(SourceStateJson.read(stored, String[].class))
        : List.of(stored);
  }

  /** With no cursors, the whole table is one part. */
  synchronized void begin(List<String> starts) {
    for (String cursor : starts.isEmpty() ? List.of(START) : starts) {
      unclaimed.add(cursors.size());
      cursors.put(cursors.size(), cursor);
    }
  }

  synchronized @Nullable Part claim() {
    Integer number = unclaimed.poll();
    if (number == null) {
      return null;
    }
    String cursor = requireNonNull(cursors.get(number));
    return new Part(number, cursor.equals(START) ? null : cursor);
  }

  synchronized boolean hasUnclaimed() {
    return !unclaimed.isEmpty();
  }

  /** Once a part's rows up to the cursor have their place in the stream; null ends the part. */
  synchronized void advance(int number, @Nullable String cursor) {
    cursors.compute(number, (same, earlier) -> cursor);
  }

  /** Where to go on after a restart, for {@link #parse}. Null once all have ended. */
  synchronized @Nullable String stored() {
    return switch (cursors.size()) {
      case 0 -> null;
      case 1 -> cursors.values().iterator().next();
      default -> SourceStateJson.write(cursors.values());
    };
  }
}
