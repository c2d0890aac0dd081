package dev.firn.debeziumtopic;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.firn.buffer.format.RecordFormat;
import dev.firn.buffer.state.CaptureState;
import java.time.Instant;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The offsets of a block's topics, which are source state, and how far behind each topic is. */
final class TopicOffsetStore {

  private final Map<String, TopicOffset> offsets = new TreeMap<>();
  private final Set<String> unsaved = new HashSet<>();

  /** When the topics were last read to their ends, but for those whose offsets say otherwise. */
  private Instant completeAt;

  TopicOffsetStore(Map<String, String> state, Instant completeAt) {
    this.completeAt = completeAt;
    CaptureState.withPrefix(state, CaptureState.TOPIC_OFFSET_PREFIX)
        .forEach((topic, json) -> put(topic, RecordFormat.read(json, TopicOffset.class)));
  }

  Set<String> topics() {
    return offsets.keySet();
  }

  TopicOffset get(String topic) {
    return requireNonNull(offsets.get(topic));
  }

  void put(String topic, TopicOffset offset) {
    offsets.put(topic, offset);
    touch(topic);
  }

  /** Has the topic's offset stored again, after it was changed in place. */
  void touch(String topic) {
    unsaved.add(topic);
  }

  /** Every record that Firn has not read was written after this, or was there at its first read. */
  Instant completeAt(String topic) {
    return requireNonNullElse(get(topic).behindSince(), completeAt);
  }

  /** Keeps the topic's time from moving on with the block's, and from lying after the given one. */
  void fallBehind(String topic, Instant since) {
    Instant earliest = Collections.min(List.of(since, completeAt(topic)));
    if (!earliest.equals(get(topic).behindSince())) {
      put(topic, get(topic).withBehindSince(earliest));
    }
  }

  /** The block's time moves on without the topics that it does not read. */
  void fallBehindExcept(Set<String> read) {
    List.copyOf(topics()).stream()
        .filter(topic -> !read.contains(topic))
        .forEach(topic -> fallBehind(topic, completeAt));
  }

  /** These topics have been read up to where they ended at that time. */
  void markComplete(Stream<String> topics, Instant time) {
    completeAt = time;
    topics
        .filter(topic -> get(topic).behindSince() != null)
        .forEach(topic -> put(topic, get(topic).withBehindSince(null)));
  }

  /** Adds the offsets that have moved since the last call; at first, all of them. */
  void save(Map<String, @Nullable String> state) {
    for (String topic : unsaved) {
      state.put(
          CaptureState.TOPIC_OFFSET_PREFIX + topic,
          RecordFormat.JSON.valueToTree(get(topic)).toString());
    }
    unsaved.clear();
  }
}
