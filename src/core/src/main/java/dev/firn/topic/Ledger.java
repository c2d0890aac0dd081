package dev.firn.topic;

import dev.firn.buffer.state.Board;
import dev.firn.buffer.state.Section;
import dev.firn.load.LoadProgress;
import dev.firn.snowflake.Append;
import dev.firn.snowflake.ChannelReports;
import dev.firn.snowflake.SnowflakeFault;
import dev.firn.warehouse.Target;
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
final class Ledger extends LoadProgress {
  private static final Logger LOG = LoggerFactory.getLogger(Ledger.class);

  private final Board board;
  private final @Nullable ChannelReports reports;
  private final Map<TopicPartition, Lane> lanes = new ConcurrentHashMap<>();

  private volatile boolean restartAsked;

  /**
   * @param reports null where rows travel as files, whose loader reports what was left out
   */
  Ledger(Board board, @Nullable ChannelReports reports) {
    this.board = board;
    this.reports = reports;
  }

  /** Posts where a partition starts, so that retention cannot move its start unnoticed. */
  synchronized void open(Lane lane, @Nullable Progress posted) {
    if (posted == null
        || !posted.isOf(lane.tableName, lane.stream)
        || posted.next() < lane.sent()) {
      Progress start = progress(lane, lane.landed(), skipped(lane, posted));
      board.post(Section.RAW_PROGRESS, Progress.key(lane.partition), start);
    }
    lanes.put(lane.partition, lane);
  }

  /** Counts an append's rows once they are committed. */
  CompletionStage<Void> follow(Append append) {
    return follow(append.committed(), append.rows().size());
  }

  @Override
  public synchronized void publish() {
    Map<String, Progress> posted = board.read(Section.RAW_PROGRESS);
    Map<Target, List<Lane>> moved =
        lanes.values().stream()
            .filter(lane -> isNews(lane, posted.get(Progress.key(lane.partition))))
            .collect(Collectors.groupingBy(lane -> lane.table));
    Map<String, Progress> news = new HashMap<>();
    moved.forEach((table, those) -> news.putAll(check(table, those, posted)));
    board.post(Section.RAW_PROGRESS, news);
  }

  /** A partition that was closed must not undo what its successor has posted. */
  private static boolean isNews(Lane lane, @Nullable Progress posted) {
    return (posted != null && posted.isOf(lane.tableName, lane.stream))
        ? lane.landed() > posted.next()
        : lane.isOpen();
  }

  /** Progress counts only once Snowflake has been asked what it skipped on the way there. */
  private Map<String, Progress> check(
      Target table, List<Lane> moved, Map<String, Progress> posted) {
    Map<Lane, Long> reached = moved.stream().collect(Collectors.toMap(lane -> lane, Lane::landed));
    Map<String, Long> counts = Map.of();
    if (reports != null) {
      try {
        counts = reports.skipped(table.sql(), moved.stream().map(lane -> lane.channel).toList());
      } catch (RuntimeException e) {
        if (SnowflakeFault.classify(e) != SnowflakeFault.Kind.OTHER) {
          LOG.debug("Progress is posted once Snowflake answers", e);
          return Map.of();
        }
        // The table is gone, or no channel was ever opened on it.
      }
    }
    Map<String, Progress> news = new HashMap<>();
    for (Lane lane : moved) {
      Progress before = posted.get(Progress.key(lane.partition));
      long known = skipped(lane, before);
      long count = counts.getOrDefault(lane.channel, known);
      // A lower count is that of a channel which was made again.
      long fresh = count < known ? count : count - known;
      if (fresh > 0) {
        reportSkipped(lane, before == null ? 0 : before.next(), fresh);
      }
      news.put(Progress.key(lane.partition), progress(lane, reached.getOrDefault(lane, 0L), count));
    }
    return news;
  }

  private void reportSkipped(Lane lane, long from, long count) {
    String among =
        lane.replays()
            ? "the replayed dead letters"
            : "offsets %d to %d of partition %d"
                .formatted(from, lane.sent() - 1, lane.partition.partition());
    String cause =
        "Snowflake skipped %d of the rows for %s among %s. With ERROR_LOGGING = TRUE on the table, ERROR_TABLE shows why. Mend the table, and run `firn reload`"
            .formatted(count, lane.table, among);
    new GapReporter(board).report(lane.partition, from, cause);
  }

  private static long skipped(Lane lane, @Nullable Progress posted) {
    return posted != null && posted.table().equals(lane.tableName) ? posted.skipped() : 0;
  }

  private static Progress progress(Lane lane, long next, long skipped) {
    return new Progress(lane.tableName, lane.stream, next, skipped, Instant.now());
  }

  void askForRestart() {
    restartAsked = true;
  }

  @Override
  public boolean restartAsked() {
    return restartAsked;
  }

  @Override
  public void fail(@Nullable Throwable cause) {
    super.fail(cause instanceof OutageException ? cause.getCause() : cause);
  }

  @Override
  public void beginAttempt() {
    restartAsked = false;
    super.beginAttempt();
  }
}
