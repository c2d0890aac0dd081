package dev.firn.load;

import dev.firn.buffer.SourceBuffer;
import dev.firn.buffer.state.Landed;
import dev.firn.buffer.state.Rewind;
import dev.firn.buffer.state.Section;
import dev.firn.snowflake.Append;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.Collectors;
import org.apache.camel.spi.StateRepository;
import org.apache.camel.support.service.ServiceSupport;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * How far each partition has been committed by Snowflake. The Kafka consumer resumes from here, and
 * apply learns from here what it may merge. It may lag behind Snowflake, never lead it: what is
 * read twice is skipped by its channel, whose offset token is the {@code seq}.
 */
final class Landings extends ServiceSupport
    implements StateRepository<String, String>, RouteWatch.Attempt {

  /** Kafka has no offset 0 where retention has removed it, and then starts at the earliest. */
  private static final String FROM_THE_START = "-1";

  private static final CompletableFuture<Void> NO_COPIES = CompletableFuture.completedFuture(null);

  private static final Comparator<Landed> PROGRESS =
      Comparator.comparingLong(Landed::generation).thenComparingLong(Landed::seq);

  /** The consumer asks about all its partitions in a row, so one look serves them all. */
  private static final Duration LOOK_LASTS = Duration.ofSeconds(1);

  /** How often the board is checked while nothing lands. */
  private static final Duration QUIET_INTERVAL = Duration.ofSeconds(2);

  /** The board, and the ids of the tables' topics, at one time. */
  private record Look(long nanos, Map<String, Landed> landed, Map<String, String> topicIds) {}

  private final SourceBuffer buffer;
  private final AtomicBoolean hasNews = new AtomicBoolean();
  private volatile @Nullable Look look;
  private long publishedAt = System.nanoTime();
  private final Map<String, Landed> committed = new ConcurrentHashMap<>();
  private final Map<String, String> topicIds = new ConcurrentHashMap<>();
  private final Map<TopicPartition, CompletableFuture<Void>> copies = new ConcurrentHashMap<>();
  private final LongAdder rows = new LongAdder();
  private volatile @Nullable Map<String, Rewind> rewinds;
  private volatile AtomicReference<@Nullable Throwable> failure = new AtomicReference<>();

  Landings(SourceBuffer buffer) {
    this.buffer = buffer;
  }

  /** The offset after which the consumer goes on, for a key of {@code topic/partition}. */
  @Override
  public String getState(String key) {
    String topic = key.substring(0, key.lastIndexOf('/'));
    Look seen = lookAt(topic);
    String topicId = seen.topicIds.getOrDefault(topic, "");
    topicIds.put(topic, topicId);
    Landed landed = seen.landed.get(key);
    boolean holds =
        landed != null
            && landed.topicId().equals(topicId)
            && landed.generation() == generation(topic);
    return landed != null && holds ? Long.toString(landed.offset()) : FROM_THE_START;
  }

  private Look lookAt(String topic) {
    Look last = look;
    if (last == null
        || System.nanoTime() - last.nanos > LOOK_LASTS.toNanos()
        || !last.topicIds.containsKey(topic)) {
      Set<String> topics = new HashSet<>(Set.of(topic));
      buffer
          .state()
          .checkpoint()
          .ifPresent(at -> at.tables().values().forEach(table -> topics.add(table.topic())));
      Map<String, String> ids = buffer.topicIds(topics);
      Map<String, Landed> landed = buffer.board().read(Section.LANDED);
      last = new Look(System.nanoTime(), landed, ids);
      look = last;
    }
    return last;
  }

  @Override
  public void setState(String key, String offset) {
    // Only Snowflake's commit moves a partition on.
  }

  /** A new generation is a new stream to the channel, which then skips nothing. */
  String stream(TopicPartition partition) {
    return "seq" + generation(partition.topic());
  }

  /** Whether a rewind has brought back a record that the table already has. */
  boolean isApplied(Arrival arrival) {
    Rewind rewind = rewinds().get(arrival.partition.topic());
    return rewind != null && arrival.seq > 0 && arrival.seq <= rewind.afterSeq();
  }

  /** The partition moves on from here only once these rows for a further table are committed. */
  void awaitCopy(TopicPartition partition, Append append) {
    copies.merge(partition, append.committed().toCompletableFuture(), CompletableFuture::allOf);
  }

  void await(Append append, Arrival last) {
    String topic = last.partition.topic();
    String key = Landed.key(topic, last.partition.partition());
    Landed landed =
        new Landed(topicIds.getOrDefault(topic, ""), last.offset, last.seq, generation(topic));
    int count = append.rows().size();
    // Appends that a restart cuts short must not count against the attempt after it.
    AtomicReference<@Nullable Throwable> attempt = failure;
    append
        .committed()
        .runAfterBoth(copies.getOrDefault(last.partition, NO_COPIES), () -> {})
        .whenComplete(
            (done, error) -> {
              if (error == null) {
                committed.merge(
                    key, landed, (old, fresh) -> PROGRESS.compare(fresh, old) >= 0 ? fresh : old);
                rows.add(count);
                hasNews.set(true);
              } else {
                attempt.compareAndSet(
                    null, error instanceof CompletionException ? error.getCause() : error);
              }
            });
  }

  /** Posts what the board lacks, also where a slower loader has since overwritten it. */
  @Override
  public void publish() {
    if (!hasNews.getAndSet(false) && System.nanoTime() - publishedAt < QUIET_INTERVAL.toNanos()) {
      return;
    }
    publishedAt = System.nanoTime();
    Map<String, Landed> posted = buffer.board().read(Section.LANDED);
    Map<String, Landed> news = new HashMap<>(committed);
    news.entrySet()
        .removeIf(
            entry ->
                posted.containsKey(entry.getKey())
                    && PROGRESS.compare(posted.get(entry.getKey()), entry.getValue()) >= 0);
    buffer.board().post(Section.LANDED, news);
  }

  @Override
  public boolean restartAsked() {
    Map<String, Rewind> known = rewinds;
    return known != null && !known.equals(askedRewinds());
  }

  @Override
  public @Nullable Throwable failure() {
    return failure.get();
  }

  @Override
  public void fail(Throwable cause) {
    failure.compareAndSet(null, cause);
  }

  /** Only while the route is stopped, so that no record crosses from one generation to the next. */
  @Override
  public void beginAttempt() {
    rewinds = null;
    look = null;
    committed.clear();
    copies.clear();
    failure = new AtomicReference<>();
  }

  long rows() {
    return rows.sum();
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
    return buffer.board().read(Section.REWINDS).values().stream()
        .collect(Collectors.toMap(Rewind::topic, rewind -> rewind));
  }
}
