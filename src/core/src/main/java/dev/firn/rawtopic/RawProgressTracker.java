package dev.firn.rawtopic;

import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.control.ControlTopic;
import dev.firn.buffer.control.raw.RawTopicProgress;
import dev.firn.load.LoadProgress;
import dev.firn.rawtopic.table.SnowflakeOutageException;
import dev.firn.snowflake.Append;
import dev.firn.snowflake.ChannelReports;
import dev.firn.snowflake.SnowflakeFault;
import dev.firn.snowflake.sql.QualifiedName;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps a block's progress in its control topic, and notices the rows that Snowflake skips. */
final class RawProgressTracker extends LoadProgress {
  private static final Logger LOG = LoggerFactory.getLogger(RawProgressTracker.class);

  private final ControlTopic controlTopic;
  private final @Nullable ChannelReports reports;
  private final Map<TopicPartition, OpenPartition> openPartitions = new ConcurrentHashMap<>();

  private volatile boolean restartAsked;

  /**
   * @param reports null where rows travel as files, whose loader reports what was left out
   */
  RawProgressTracker(ControlTopic controlTopic, @Nullable ChannelReports reports) {
    this.controlTopic = controlTopic;
    this.reports = reports;
  }

  /** Posts where a partition starts, so that retention cannot move its start unnoticed. */
  synchronized void open(OpenPartition opened, @Nullable RawTopicProgress posted) {
    if (posted == null
        || !posted.isOf(opened.tableName, opened.stream)
        || posted.next() < opened.sent()) {
      RawTopicProgress start = progress(opened, opened.landed(), skipped(opened, posted));
      controlTopic.post(ControlEntry.RAW_PROGRESS, opened.progressKey(), start);
    }
    openPartitions.put(opened.topicPartition, opened);
  }

  /** Counts an append's rows once they are committed. */
  CompletionStage<Void> follow(Append append) {
    return follow(append.committed(), append.rows().size());
  }

  @Override
  public synchronized void publish() {
    Map<String, RawTopicProgress> posted = controlTopic.read(ControlEntry.RAW_PROGRESS);
    Map<QualifiedName, List<OpenPartition>> moved =
        openPartitions.values().stream()
            .filter(opened -> isNews(opened, posted.get(opened.progressKey())))
            .collect(Collectors.groupingBy(opened -> opened.table));
    Map<String, RawTopicProgress> news = new HashMap<>();
    moved.forEach((table, those) -> news.putAll(check(table, those, posted)));
    controlTopic.post(ControlEntry.RAW_PROGRESS, news);
  }

  /** A partition that was closed must not undo what its successor has posted. */
  private static boolean isNews(OpenPartition opened, @Nullable RawTopicProgress posted) {
    return (posted != null && posted.isOf(opened.tableName, opened.stream))
        ? opened.landed() > posted.next()
        : opened.isOpen();
  }

  /** Progress counts only once Snowflake has been asked what it skipped on the way there. */
  private Map<String, RawTopicProgress> check(
      QualifiedName table, List<OpenPartition> moved, Map<String, RawTopicProgress> posted) {
    Map<OpenPartition, Long> reached =
        moved.stream().collect(Collectors.toMap(opened -> opened, OpenPartition::landed));
    Map<String, Long> counts = Map.of();
    if (reports != null) {
      try {
        counts =
            reports.skipped(table.sql(), moved.stream().map(opened -> opened.channel).toList());
      } catch (RuntimeException e) {
        if (SnowflakeFault.classify(e) != SnowflakeFault.Kind.OTHER) {
          LOG.debug("Progress is posted once Snowflake answers", e);
          return Map.of();
        }
        // The table is gone, or no channel was ever opened on it.
      }
    }
    Map<String, RawTopicProgress> news = new HashMap<>();
    for (OpenPartition opened : moved) {
      RawTopicProgress before = posted.get(opened.progressKey());
      long known = skipped(opened, before);
      long count = counts.getOrDefault(opened.channel, known);
      // A lower count is that of a channel which was made again.
      long fresh = count < known ? count : count - known;
      if (fresh > 0) {
        reportSkipped(opened, before == null ? 0 : before.next(), fresh);
      }
      news.put(opened.progressKey(), progress(opened, reached.getOrDefault(opened, 0L), count));
    }
    return news;
  }

  private void reportSkipped(OpenPartition opened, long from, long count) {
    String among =
        opened.replays()
            ? "the replayed dead letters"
            : "offsets %d to %d of partition %d"
                .formatted(from, opened.sent() - 1, opened.topicPartition.partition());
    String cause =
        "Snowflake skipped %d of the rows for %s among %s. With ERROR_LOGGING = TRUE on the table, ERROR_TABLE shows why. Fix the table, and run `firn reload`"
            .formatted(count, opened.table, among);
    new GapReporter(controlTopic).report(opened.topicPartition, from, cause);
  }

  private static long skipped(OpenPartition opened, @Nullable RawTopicProgress posted) {
    return posted != null && posted.table().equals(opened.tableName) ? posted.skipped() : 0;
  }

  private static RawTopicProgress progress(OpenPartition opened, long next, long skipped) {
    return new RawTopicProgress(opened.tableName, opened.stream, next, skipped, Instant.now());
  }

  void askForRestart() {
    restartAsked = true;
  }

  @Override
  public boolean restartRequested() {
    return restartAsked;
  }

  @Override
  public void fail(@Nullable Throwable cause) {
    super.fail(cause instanceof SnowflakeOutageException ? cause.getCause() : cause);
  }

  @Override
  public void beginAttempt() {
    restartAsked = false;
    super.beginAttempt();
  }
}
