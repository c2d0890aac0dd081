package dev.firn.rawtopic;

import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.control.ControlTopic;
import dev.firn.buffer.control.raw.RawTopicProgress;
import dev.firn.buffer.control.raw.ReloadRequest;
import dev.firn.config.TopicSettings;
import dev.firn.rawtopic.table.ConnectorTableNames;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Where a block's partitions stand, as the control topic had it at one moment.
 *
 * @param topicIds by name, of the topics that exist now
 */
record StoredPositions(
    TopicSettings block,
    Map<String, String> topicIds,
    Map<String, RawTopicProgress> posted,
    Map<String, ReloadRequest> reloads) {

  static StoredPositions read(
      TopicSettings block, Map<String, String> topicIds, ControlTopic controlTopic) {
    return new StoredPositions(
        block,
        topicIds,
        controlTopic.read(ControlEntry.RAW_PROGRESS),
        controlTopic.read(ControlEntry.RAW_RELOADS));
  }

  @Nullable RawTopicProgress progress(TopicPartition partition) {
    return posted.get(RawTopicProgress.key(partition));
  }

  /** The request, if it is about the present table and not an earlier topic of the same name. */
  Optional<ReloadRequest> reload(TopicPartition partition) {
    return Optional.ofNullable(reloads.get(RawTopicProgress.key(partition)))
        .filter(reload -> reload.table().equals(table(partition)))
        .filter(reload -> reload.topicId().equals(topicId(partition)));
  }

  /** A reload is a new stream to the channel, which then skips nothing. */
  String stream(TopicPartition partition) {
    return topicId(partition)
        + reload(partition).map(reload -> "." + reload.generation()).orElse("");
  }

  /** The offset to go on from; none for a partition that was never loaded into its table. */
  Optional<Long> nextOffset(TopicPartition partition) {
    RawTopicProgress progress = progress(partition);
    boolean wasLoaded = progress != null && progress.table().equals(table(partition));
    if (progress != null && wasLoaded && progress.stream().equals(stream(partition))) {
      return Optional.of(progress.next());
    }
    // Without a reload, it is a new topic of an old name, and all of it is due.
    return reload(partition)
        .map(ReloadRequest::offset)
        .or(() -> wasLoaded ? Optional.of(0L) : Optional.empty());
  }

  private String table(TopicPartition partition) {
    return ConnectorTableNames.of(block, partition.topic());
  }

  private String topicId(TopicPartition partition) {
    return topicIds.getOrDefault(partition.topic(), "");
  }
}
