package dev.firn.ops;

import dev.firn.buffer.Cluster;
import dev.firn.buffer.state.Order;
import dev.firn.config.Settings;
import dev.firn.config.TopicSettings;
import dev.firn.topic.RawTopics;
import dev.firn.topic.TopicStatus;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** How one block of raw topics is doing. */
public record BlockStatus(
    String block, @Nullable Order paused, StageStatus load, List<TopicStatus> topics) {

  private static BlockStatus read(RawTopics raw) {
    return new BlockStatus(
        raw.name(),
        raw.pauses().ofSource(),
        StageStatus.of(Stage.LOAD, raw.report(), Instant.now()),
        raw.status());
  }

  /** Of every block with {@code as = raw}. */
  public static List<BlockStatus> readAll(Cluster cluster, Settings settings) {
    return settings.topics(TopicSettings.As.RAW).stream()
        .map(block -> read(new RawTopics(cluster, settings, block)))
        .toList();
  }

  public boolean hasFault() {
    return load.isFaulty() || topics.stream().anyMatch(TopicStatus::hasFault);
  }
}
