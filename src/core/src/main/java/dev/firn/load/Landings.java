package dev.firn.load;

import dev.firn.buffer.state.Board;
import dev.firn.buffer.state.Landed;
import dev.firn.buffer.state.LastNullOverflow;
import dev.firn.buffer.state.Rewind;
import dev.firn.buffer.state.Section;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.camel.spi.StateRepository;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * How far each partition has been committed by Snowflake. The Kafka consumer resumes from here, and
 * apply learns from here what it may merge. It may lag behind Snowflake, never lead it: what is
 * read twice is skipped by its channel, whose offset token is the {@code seq}.
 */
final class Landings extends LoadProgress implements StateRepository<String, String> {

  /** Kafka has no offset 0 where retention has removed it, and then starts at the earliest. */
  private static final String FROM_THE_START = "-1";

  private static final CompletableFuture<Void> NO_COPIES = CompletableFuture.completedFuture(null);

  private static final Comparator<Landed> PROGRESS =
      Comparator.comparingLong(Landed::generation).thenComparingLong(Landed::seq);

  /** The consumer asks about all its partitions in a row, so one read serves them all. */
  private static final Duration CACHE_LIFETIME = Duration.ofSeconds(1);

  /** How often the control topic is checked while nothing lands. */
  private static final Duration QUIET_INTERVAL = Duration.ofSeconds(2);

  /** The posted offsets, and the ids of the tables' topics, at one time. */
  private record CachedOffsets(
      long nanos, Map<String, Landed> landed, Map<String, String> topicIds) {}

  private final Board board;
  private final Function<String, Map<String, String>> topicIdLookup;
  private final AtomicBoolean hasNews = new AtomicBoolean();
  private volatile @Nullable CachedOffsets cached;
  private long publishedAt = System.nanoTime();
  private final Map<String, Landed> committed = new ConcurrentHashMap<>();
  private final Map<String, String> topicIds = new ConcurrentHashMap<>();
  private final Map<TopicPartition, CompletableFuture<Void>> copies = new ConcurrentHashMap<>();

  private volatile @Nullable Map<String, Rewind> rewinds;

  /**
   * @param topicIdLookup gives Kafka's ids of a topic and of the source's other tables' topics
   */
  Landings(Board board, Function<String, Map<String, String>> topicIdLookup) {
    this.board = board;
    this.topicIdLookup = topicIdLookup;
  }

  /** The offset after which the consumer goes on, for a key of {@code topic/partition}. */
  @Override
  public String getState(String key) {
    String topic = key.substring(0, key.lastIndexOf('/'));
    CachedOffsets offsets = cached;
    if (offsets == null
        || System.nanoTime() - offsets.nanos > CACHE_LIFETIME.toNanos()
        || !offsets.topicIds.containsKey(topic)) {
      Map<String, String> ids = topicIdLookup.apply(topic);
      Map<String, Landed> posted = board.read(Section.LANDED);
      offsets = new CachedOffsets(System.nanoTime(), posted, ids);
      cached = offsets;
    }
    String topicId = offsets.topicIds.getOrDefault(topic, "");
    topicIds.put(topic, topicId);
    Landed landed = offsets.landed.get(key);
    return landed != null
            && landed.topicId().equals(topicId)
            && landed.generation() == generation(topic)
        ? Long.toString(landed.offset())
        : FROM_THE_START;
  }

  @Override
  public void start() {}

  @Override
  public void stop() {}

  @Override
  public void setState(String key, String offset) {
    // Only Snowflake's commit moves a partition on.
  }

  /** A new generation is a new stream to the channel, which then skips nothing. */
  String stream(TopicPartition partition) {
    return "seq" + generation(partition.topic());
  }

  /** Whether a rewind has brought back a record that the table already has. */
  boolean isApplied(LoadRecord record) {
    Rewind rewind = rewinds().get(record.partition.topic());
    return rewind != null && record.seq > 0 && record.seq <= rewind.afterSeq();
  }

  /** The partition moves on from here only once these rows for a further table are committed. */
  void trackCopies(TopicPartition partition, CompletionStage<Void> commit) {
    copies.merge(partition, commit.toCompletableFuture(), CompletableFuture::allOf);
  }

  /** Moves a partition on to its append's last record, once Snowflake has committed that. */
  void track(LoadRecord last, int rowCount, CompletionStage<Void> commit) {
    String topic = last.partition.topic();
    String key = Landed.key(topic, last.partition.partition());
    Landed landed =
        new Landed(
            topicIds.getOrDefault(topic, ""), last.consumed.offset(), last.seq, generation(topic));
    follow(commit.runAfterBoth(copies.getOrDefault(last.partition, NO_COPIES), () -> {}), rowCount)
        .thenRun(
            () -> {
              committed.merge(
                  key, landed, (old, fresh) -> PROGRESS.compare(fresh, old) >= 0 ? fresh : old);
              hasNews.set(true);
            });
  }

  /** Tells apply of each partition's last row in which an overflow leaves a NULL. */
  void postNullOverflows(MappedBatch batch) {
    Map<String, LastNullOverflow> last = new HashMap<>();
    for (List<LoadRecord> records : batch.partitions().values()) {
      for (LoadRecord record : records) {
        if (record.hasNullOverflow) {
          String topic = record.partition.topic();
          last.put(
              Landed.key(topic, record.partition.partition()),
              new LastNullOverflow(topic, record.seq));
        }
      }
    }
    if (!last.isEmpty()) {
      board.post(Section.LAST_NULL_OVERFLOWS, last);
    }
  }

  /** Posts what the control topic lacks, also where a slower loader has since overwritten it. */
  @Override
  public void publish() {
    if (!hasNews.getAndSet(false) && System.nanoTime() - publishedAt < QUIET_INTERVAL.toNanos()) {
      return;
    }
    publishedAt = System.nanoTime();
    Map<String, Landed> posted = board.read(Section.LANDED);
    Map<String, Landed> news = new HashMap<>(committed);
    posted.forEach(
        (key, old) ->
            news.computeIfPresent(key, (same, own) -> PROGRESS.compare(own, old) > 0 ? own : null));
    board.post(Section.LANDED, news);
  }

  @Override
  public boolean restartAsked() {
    Map<String, Rewind> known = rewinds;
    return known != null && !known.equals(askedRewinds());
  }

  /** Only while the route is stopped, so that no record crosses from one generation to the next. */
  @Override
  public void beginAttempt() {
    rewinds = null;
    cached = null;
    committed.clear();
    copies.clear();
    super.beginAttempt();
  }

  private long generation(String topic) {
    Rewind rewind = rewinds().get(topic);
    return rewind == null ? 0 : rewind.generation();
  }

  private Map<String, Rewind> rewinds() {
    Map<String, Rewind> known = rewinds;
    if (known == null) {
      known = askedRewinds();
      rewinds = known;
    }
    return known;
  }

  private Map<String, Rewind> askedRewinds() {
    return board.read(Section.REWINDS).values().stream()
        .collect(Collectors.toMap(Rewind::topic, rewind -> rewind));
  }
}
