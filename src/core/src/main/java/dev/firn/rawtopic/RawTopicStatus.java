package dev.firn.rawtopic;

import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How one raw topic is doing, from Kafka alone.
 *
 * @param table null for a name in the settings that is no topic yet
 * @param state {@code current}, {@code loading}, {@code held}, {@code gap}, or {@code absent}
 * @param lag how many offsets lie beyond what has landed
 * @param notes what is wrong, with the fix
 */
public record RawTopicStatus(
    String topic,
    @Nullable String table,
    String state,
    long lag,
    @Nullable Instant landedAt,
    long deadLetters,
    List<String> notes) {

  public boolean hasFault() {
    return deadLetters > 0 || !notes.isEmpty();
  }
}
