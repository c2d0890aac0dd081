package dev.firn.rawtopic;

import dev.firn.buffer.DeadLetter;
import dev.firn.buffer.PipelineCluster;
import dev.firn.buffer.SourceBuffer;
import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.control.ControlTopic;
import dev.firn.buffer.control.IssuedCommand;
import dev.firn.buffer.control.SourcePause;
import dev.firn.buffer.control.StageReport;
import dev.firn.buffer.control.raw.RawTopicGap;
import dev.firn.buffer.control.raw.RawTopicProgress;
import dev.firn.buffer.control.raw.ReloadRequest;
import dev.firn.config.Settings;
import dev.firn.config.TopicSettings;
import dev.firn.kafka.ClusterMetadata;
import dev.firn.rawtopic.table.ConnectorTableNames;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** What commands do with a block of raw topics. All of it works whether or not a loader runs. */
public final class RawTopicAdmin {
  private final TopicSettings block;
  private final SourceBuffer buffer;
  private final ControlTopic controlTopic;
  private final ClusterMetadata cluster;

  public RawTopicAdmin(PipelineCluster cluster, Settings settings, TopicSettings block) {
    this.block = block;
    this.buffer = RawTopicStage.buffer(cluster, settings, block);
    this.controlTopic = buffer.controlTopic();
    this.cluster = cluster.metadata();
  }

  public String name() {
    return block.name();
  }

  public SourcePause pauses() {
    return new SourcePause(controlTopic);
  }

  public @Nullable StageReport report() {
    return controlTopic.get(ControlEntry.STAGES, "load");
  }

  /** The topics that the block takes now, with their ids. */
  public SortedMap<String, String> topics() {
    return cluster.topics(block::includes);
  }

  public String table(String topic) {
    return ConnectorTableNames.of(block, topic);
  }

  public List<DeadLetter> deadLetters() {
    return buffer.deadLetters().list();
  }

  public List<RawTopicGap> gaps() {
    return controlTopic.read(ControlEntry.RAW_GAPS).values().stream()
        .sorted(Comparator.comparing(RawTopicGap::at))
        .toList();
  }

  /** Has a loader try the dead letters again. Each stays until its row has landed. */
  public void replay(List<DeadLetter> deadLetters) {
    new DeadLetterRecords(buffer.deadLetters())
        .requestReplay(deadLetters.stream().map(DeadLetter::id).collect(Collectors.toSet()));
    controlTopic.post(
        ControlEntry.RAW_REPLAY,
        RawReplayQueue.KEY,
        new IssuedCommand("firn dead-letters replay", Instant.now()));
  }

  public void discard(List<DeadLetter> deadLetters, List<RawTopicGap> gaps) {
    if (!deadLetters.isEmpty()) {
      buffer.deadLetters().remove(deadLetters);
    }
    gaps.forEach(gap -> controlTopic.remove(ControlEntry.RAW_GAPS, gap.id()));
  }

  /**
   * Has a topic loaded again. A partition that has not got as far goes on from where it is.
   *
   * @param time the time to start from, or null for the offset
   * @param only the one partition that is meant, or null for all
   * @return the offset from which each partition is read
   */
  public SortedMap<Integer, Long> reload(
      String topic, @Nullable Instant time, long offset, @Nullable Integer only) {
    String table = table(topic);
    String id = topics().getOrDefault(topic, "");
    List<TopicPartition> partitions =
        cluster.partitions(List.of(topic)).stream()
            .filter(partition -> only == null || partition.partition() == only)
            .toList();
    Map<TopicPartition, Long> beginnings = cluster.beginnings(partitions);
    Map<TopicPartition, Long> latest =
        time == null ? cluster.ends(partitions) : cluster.at(partitions, time);
    StoredPositions stored = StoredPositions.read(block, Map.of(topic, id), controlTopic);
    Map<String, ReloadRequest> requests = new HashMap<>();
    SortedMap<Integer, Long> starts = new TreeMap<>();
    for (TopicPartition partition : partitions) {

      long asked =
          Math.min(time == null ? offset : Long.MAX_VALUE, latest.getOrDefault(partition, 0L));
      long reached = stored.nextOffset(partition).orElse(asked);
      long beginning = beginnings.getOrDefault(partition, 0L);
      // Where retention has overtaken the loader, the loader names the gap.
      long start = Math.min(reached, Math.max(asked, beginning));
      boolean mayHaveRows = stored.progress(partition) != null || block.takesOver() != null;
      ReloadRequest request =
          new ReloadRequest(table, id, System.currentTimeMillis(), start, mayHaveRows);
      requests.put(RawTopicProgress.key(partition), request);
      starts.put(partition.partition(), Math.max(start, beginning));
    }
    // What is still unreadable is set aside again, and the rest must not land once more by replay.
    List<DeadLetter> coming =
        deadLetters().stream()
            .filter(
                deadLetter -> deadLetter.topic().equals(topic) && id.equals(deadLetter.topicId()))
            .filter(each -> each.offset() >= starts.getOrDefault(each.partition(), Long.MAX_VALUE))
            .toList();
    List<RawTopicGap> filled =
        gaps().stream()
            .filter(gap -> gap.topic().equals(topic))
            .filter(gap -> gap.offset() >= starts.getOrDefault(gap.partition(), Long.MAX_VALUE))
            .toList();
    discard(coming, filled);
    controlTopic.post(ControlEntry.RAW_RELOADS, requests);
    return starts;
  }

  /** Waits until all that these topics hold now has landed or is set aside; false if time ends. */
  public boolean awaitLanded(List<String> topics, Duration limit) throws InterruptedException {
    Instant deadline = Instant.now().plus(limit);
    Map<TopicPartition, Long> ends = cluster.ends(cluster.partitions(topics));
    while (!new RawTopicStatusReader(block, controlTopic, cluster).hasReached(ends)) {
      if (Instant.now().isAfter(deadline)) {
        return false;
      }
      TimeUnit.MILLISECONDS.sleep(250);
    }
    return true;
  }

  /** In the order of the topics' names. */
  public List<RawTopicStatus> status() {
    return new RawTopicStatusReader(block, controlTopic, cluster).topics(deadLetters(), gaps());
  }
}
