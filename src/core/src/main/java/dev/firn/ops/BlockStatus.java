package dev.firn.ops;

import dev.firn.buffer.state.Order;
import dev.firn.topic.RawTopics;
import dev.firn.topic.TopicStatus;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** How one block of raw topics is doing. */
public record BlockStatus(
    String block, @Nullable Order paused, StageStatus load, List<TopicStatus> topics) {

  static BlockStatus read(RawTopics raw) {
    StageStatus load = StageStatus.of(Stage.LOAD, raw.report(), Instant.now());
    return new BlockStatus(raw.name(), raw.pauses().ofSource(), load, raw.status());
  }

  public boolean hasFault() {
    return load.isFaulty() || topics.stream().anyMatch(TopicStatus::hasFault);
  }
}
