package dev.firn.topic;

import dev.firn.buffer.state.Board;
import dev.firn.buffer.state.Section;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The topics of a block that cannot be loaded for now, and when each is tried again. */
final class Holds {
  private static final Logger LOG = LoggerFactory.getLogger(Holds.class);
  private static final Duration PAUSE = Duration.ofSeconds(3);

  private record Entry(String cause, Instant until) {}

  private final Board board;
  private final Map<String, Entry> held = new ConcurrentHashMap<>();

  Holds(Board board) {
    this.board = board;
  }

  void hold(String topic, HeldException failure) {
    String cause = String.valueOf(failure.getMessage());
    Entry before = held.put(topic, new Entry(cause, Instant.now().plus(PAUSE)));
    if (before == null || !before.cause().equals(cause)) {
      LOG.warn("Topic {} is held: {}", topic, cause);
    }
    Hold hold = new Hold(cause);
    if (!hold.equals(board.get(Section.RAW_HOLDS, topic))) {
      board.post(Section.RAW_HOLDS, topic, hold);
    }
  }

  boolean isDue(String topic) {
    Entry entry = held.get(topic);
    return entry == null || Instant.now().isAfter(entry.until());
  }

  void release(String topic) {
    held.remove(topic);
    if (board.read(Section.RAW_HOLDS).containsKey(topic)) {
      board.remove(Section.RAW_HOLDS, topic);
    }
  }
}
