package dev.firn.load;

import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.control.ControlTopic;
import dev.firn.buffer.control.LandedOffset;
import dev.firn.buffer.control.LastNullOverflow;
import dev.firn.buffer.control.RewindRequest;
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
final class LandedOffsetRepository extends LoadProgress implements StateRepository<String, String> {

  /** Kafka has no offset 0 where retention has removed it, and then starts at the earliest. */
  private static final String FROM_THE_START = "-1";

  private static final CompletableFuture<Void> NO_COPIES = CompletableFuture.completedFuture(null);

  private static final Comparator<LandedOffset> PROGRESS =
      Comparator.comparingLong(LandedOffset::generation).thenComparingLong(LandedOffset::seq);

  /** The consumer asks about all its partitions in a row, so one read serves them all. */
  private static final Duration CACHE_LIFETIME = Duration.ofSeconds(1);

  /** How often the control topic is checked while nothing lands. */
  private static final Duration QUIET_INTERVAL = Duration.ofSeconds(2);

  /** The posted offsets, and the ids of the tables' topics, at one time. */
  private record CachedOffsets(
      long nanos, Map<String, LandedOffset> landed, Map<String, String> topicIds) {}

  private final ControlTopic controlTopic;
  private final Function<String, Map<String, String>> topicIdLookup;
  private final AtomicBoolean hasUnposted = new AtomicBoolean();
  private volatile @Nullable CachedOffsets cached;
  private long publishedAt = System.nanoTime();
  private final Map<String, LandedOffset> committed = new ConcurrentHashMap<>();
  private final Map<String, String> topicIds = new ConcurrentHashMap<>();
  private final Map<TopicPartition, CompletableFuture<Void>> copies = new ConcurrentHashMap<>();

  private volatile @Nullable Map<String, RewindRequest> rewinds;

  /**
   * @param topicIdLookup gives Kafka's ids of a topic and of the source's other tables' topics
   */
  LandedOffsetRepository(
      ControlTopic controlTopic, Function<String, Map<String, String>> topicIdLookup) {
    this.controlTopic = controlTopic;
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
      Map<String, LandedOffset> posted = controlTopic.read(ControlEntry.LANDED);
      offsets = new CachedOffsets(System.nanoTime(), posted, ids);
      cached = offsets;
    }
    String topicId = offsets.topicIds.getOrDefault(topic, "");
    topicIds.put(topic, topicId);
    LandedOffset landed = offsets.landed.get(key);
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
    RewindRequest rewind = rewinds().get(record.partition.topic());
    return rewind != null && record.seq > 0 && record.seq <= rewind.afterSeq();
  }

  /** The partition moves on from here only once these rows, which go elsewhere, have arrived. */
  void alsoAwait(TopicPartition partition, CompletionStage<Void> commit) {
    copies.merge(partition, commit.toCompletableFuture(), CompletableFuture::allOf);
  }

  /** Moves a partition on to its append's last record, once Snowflake has committed that. */
  void track(LoadRecord last, int rowCount, CompletionStage<Void> commit) {
    String topic = last.partition.topic();
    String key = LandedOffset.key(topic, last.partition.partition());
    LandedOffset landed =
        new LandedOffset(
            topicIds.getOrDefault(topic, ""), last.consumed.offset(), last.seq, generation(topic));
    follow(commit.runAfterBoth(copies.getOrDefault(last.partition, NO_COPIES), () -> {}), rowCount)
        .thenRun(
            () -> {
              committed.merge(
                  key, landed, (old, fresh) -> PROGRESS.compare(fresh, old) >= 0 ? fresh : old);
              hasUnposted.set(true);
            });
  }

  /** Tells apply of each partition's last row in which an overflow leaves a NULL. */
  void postNullOverflows(MappedBatch batch) {
    Map<String, LastNullOverflow> last = new HashMap<>();
    for (List<LoadRecord> records : batch.partitions.values()) {
      for (LoadRecord record : records) {
        if (record.hasNullOverflow) {
          String topic = record.partition.topic();
          last.put(
              LandedOffset.key(topic, record.partition.partition()),
              new LastNullOverflow(topic, record.seq));
        }
      }
    }
    if (!last.isEmpty()) {
      controlTopic.post(ControlEntry.LAST_NULL_OVERFLOWS, last);
    }
  }

  /** Posts what the control topic lacks, also where a slower loader has since overwritten it. */
  @Override
  public void publish() {
    if (!hasUnposted.getAndSet(false)
        && System.nanoTime() - publishedAt < QUIET_INTERVAL.toNanos()) {
      return;
    }
    publishedAt = System.nanoTime();
    Map<String, LandedOffset> posted = controlTopic.read(ControlEntry.LANDED);
    Map<String, LandedOffset> unposted = new HashMap<>(committed);
    posted.forEach(
        (key, old) ->
            unposted.computeIfPresent(
                key, (same, own) -> PROGRESS.compare(own, old) > 0 ? own : null));
    controlTopic.post(ControlEntry.LANDED, unposted);
  }

  @Override
  public boolean restartRequested() {
    Map<String, RewindRequest> known = rewinds;
    return known != null && !known.equals(requestedRewinds());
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
    RewindRequest rewind = rewinds().get(topic);
    return rewind == null ? 0 : rewind.generation();
  }

  private Map<String, RewindRequest> rewinds() {
    Map<String, RewindRequest> known = rewinds;
    if (known == null) {
      known = requestedRewinds();
      rewinds = known;
    }
    return known;
  }

  private Map<String, RewindRequest> requestedRewinds() {
    return controlTopic.read(ControlEntry.REWINDS).values().stream()
        .collect(Collectors.toMap(RewindRequest::topic, rewind -> rewind));
  }
}
