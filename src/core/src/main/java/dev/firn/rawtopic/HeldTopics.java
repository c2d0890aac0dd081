package dev.firn.rawtopic;

import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.control.ControlTopic;
import dev.firn.buffer.control.raw.RawTopicHold;
import dev.firn.rawtopic.table.TopicHeldException;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The topics of a block that cannot be loaded for now, and when each is tried again. */
final class HeldTopics {
  private static final Logger LOG = LoggerFactory.getLogger(HeldTopics.class);
  private static final Duration PAUSE = Duration.ofSeconds(3);

  private record Entry(String cause, Instant until) {}

  private final ControlTopic controlTopic;
  private final Map<String, Entry> held = new ConcurrentHashMap<>();

  HeldTopics(ControlTopic controlTopic) {
    this.controlTopic = controlTopic;
  }

  void hold(String topic, TopicHeldException failure) {
    String cause = String.valueOf(failure.getMessage());
    Entry before = held.put(topic, new Entry(cause, Instant.now().plus(PAUSE)));
    if (before == null || !before.cause().equals(cause)) {
      LOG.warn("Topic {} is held: {}", topic, cause);
    }
    RawTopicHold hold = new RawTopicHold(cause);
    if (!hold.equals(controlTopic.get(ControlEntry.RAW_HOLDS, topic))) {
      controlTopic.post(ControlEntry.RAW_HOLDS, topic, hold);
    }
  }

  boolean isDue(String topic) {
    Entry entry = held.get(topic);
    return entry == null || Instant.now().isAfter(entry.until());
  }

  void release(String topic) {
    held.remove(topic);
    if (controlTopic.read(ControlEntry.RAW_HOLDS).containsKey(topic)) {
      controlTopic.remove(ControlEntry.RAW_HOLDS, topic);
    }
  }
}
