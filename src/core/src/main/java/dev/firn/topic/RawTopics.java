package dev.firn.topic;

import dev.firn.buffer.Cluster;
import dev.firn.buffer.ClusterView;
import dev.firn.buffer.SourceBuffer;
import dev.firn.buffer.state.Board;
import dev.firn.buffer.state.DeadLetter;
import dev.firn.buffer.state.Order;
import dev.firn.buffer.state.Pauses;
import dev.firn.buffer.state.Section;
import dev.firn.buffer.state.StageReport;
import dev.firn.config.Settings;
import dev.firn.config.TopicSettings;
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
public final class RawTopics {
  private final TopicSettings block;
  private final SourceBuffer buffer;
  private final Board board;
  private final ClusterView cluster;

  public RawTopics(Cluster cluster, Settings settings, TopicSettings block) {
    this.block = block;
    this.buffer = RawStage.buffer(cluster, settings, block);
    this.board = buffer.board();
    this.cluster = new ClusterView(cluster);
  }

  public String name() {
    return block.name();
  }

  public Pauses pauses() {
    return new Pauses(board);
  }

  public @Nullable StageReport report() {
    return board.get(Section.STAGES, "load");
  }

  /** The topics that the block takes now, with their ids. */
  public SortedMap<String, String> topics() {
    return cluster.topics(block::includes);
  }

  public String table(String topic) {
    return TableNames.of(block, topic);
  }

  public List<DeadLetter> deadLetters() {
    return buffer.deadLetters().list();
  }

  public List<Gap> gaps() {
    return board.read(Section.RAW_GAPS).values().stream()
        .sorted(Comparator.comparing(Gap::at))
        .toList();
  }

  /** Has a loader try the dead letters again. Each stays until its row has landed. */
  public void replay(List<DeadLetter> letters) {
    new Letters(buffer.deadLetters())
        .askFor(letters.stream().map(DeadLetter::id).collect(Collectors.toSet()));
    board.post(
        Section.RAW_REPLAY, Replays.KEY, new Order("firn dead-letters replay", Instant.now()));
  }

  public void discard(List<DeadLetter> letters, List<Gap> gaps) {
    if (!letters.isEmpty()) {
      buffer.deadLetters().remove(letters);
    }
    gaps.forEach(gap -> board.remove(Section.RAW_GAPS, gap.id()));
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
    StoredPositions stored = StoredPositions.read(block, Map.of(topic, id), board);
    Map<String, Reload> orders = new HashMap<>();
    SortedMap<Integer, Long> starts = new TreeMap<>();
    for (TopicPartition partition : partitions) {

      long asked =
          Math.min(time == null ? offset : Long.MAX_VALUE, latest.getOrDefault(partition, 0L));
      long reached = stored.nextOffset(partition).orElse(asked);
      long beginning = beginnings.getOrDefault(partition, 0L);
      // Where retention has overtaken the loader, the loader names the gap.
      long start = Math.min(reached, Math.max(asked, beginning));
      boolean mayHaveRows = stored.progress(partition) != null || block.takesOver() != null;
      Reload order = new Reload(table, id, System.currentTimeMillis(), start, mayHaveRows);
      orders.put(Progress.key(partition), order);
      starts.put(partition.partition(), Math.max(start, beginning));
    }
    // What is still unreadable is set aside again, and the rest must not land once more by replay.
    List<DeadLetter> coming =
        deadLetters().stream()
            .filter(letter -> letter.topic().equals(topic) && id.equals(letter.topicId()))
            .filter(
                letter ->
                    letter.offset() >= starts.getOrDefault(letter.partition(), Long.MAX_VALUE))
            .toList();
    List<Gap> filled =
        gaps().stream()
            .filter(gap -> gap.topic().equals(topic))
            .filter(gap -> gap.offset() >= starts.getOrDefault(gap.partition(), Long.MAX_VALUE))
            .toList();
    discard(coming, filled);
    board.post(Section.RAW_RELOADS, orders);
    return starts;
  }

  /** Waits until all that these topics hold now has landed or is set aside; false if time ends. */
  public boolean awaitLanded(List<String> topics, Duration limit) throws InterruptedException {
    Instant deadline = Instant.now().plus(limit);
    Map<TopicPartition, Long> ends = cluster.ends(cluster.partitions(topics));
    while (!new Survey(block, board, cluster).hasReached(ends)) {
      if (Instant.now().isAfter(deadline)) {
        return false;
      }
      TimeUnit.MILLISECONDS.sleep(250);
    }
    return true;
  }

  /** In the order of the topics' names. */
  public List<TopicStatus> status() {
    return new Survey(block, board, cluster).topics(deadLetters(), gaps());
  }
}
