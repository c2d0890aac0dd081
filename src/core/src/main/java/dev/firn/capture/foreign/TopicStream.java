package dev.firn.capture.foreign;

import dev.firn.buffer.SourceBuffer;
import dev.firn.change.TableId;
import dev.firn.config.TopicSettings;
import dev.firn.source.ChangeStream;
import dev.firn.source.LogBatch;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** The block's topics as a log. The offsets are source state, so they commit with the changes. */
final class TopicStream implements ChangeStream {

  private static final Duration LOOK_EVERY = Duration.ofSeconds(1);

  /** How often the source's time moves on, which is also capture's sign of life. */
  private static final Duration MARK_EVERY = Duration.ofSeconds(5);

  private final Shapes shapes;
  private final Feed feed;
  private final TableDatabases databases;
  private final Withholding withholding;
  private final Replays replays;
  private final SuspectedResends suspected;
  private final RecordSorter sorter;
  private final AtomicLong marks = new AtomicLong();

  private @Nullable Goal goal;
  private long passedMark;
  private boolean started;
  private Instant nextLook = Instant.MIN;
  private Instant nextMark = Instant.MIN;

  /** Where the topics ended at a moment. */
  private record Goal(long mark, Instant time, Map<TopicPartition, Long> ends) {}

  TopicStream(
      SourceBuffer buffer,
      TopicSettings block,
      Shapes shapes,
      Feed feed,
      Envelopes envelopes,
      Map<String, String> notes) {

    this.shapes = shapes;
    this.feed = feed;
    this.databases = new TableDatabases(block, notes, buffer.board());
    this.withholding = new Withholding(feed, databases);
    this.replays = new Replays(buffer, feed, shapes, envelopes, withholding, notes);
    this.suspected = new SuspectedResends(notes, buffer.board());
    this.sorter =
        new RecordSorter(buffer, feed, shapes, envelopes, databases, withholding, suspected);
  }

  /** The first batch only defines the tables as they were stored. */
  @Override
  public LogBatch poll() {
    Map<String, @Nullable String> notes = new HashMap<>();
    Instant time = null;
    if (started) {
      look(notes);
      withholding.beginBatch();
      sorter.sort(feed.poll(withholding::isReleased));
      withholding.endBatch();
      if (goal != null && feed.hasPassed(goal.ends())) {
        passedMark = goal.mark();
        time = goal.time();
        Stream<String> topics = goal.ends().keySet().stream().map(TopicPartition::topic);
        feed.offsets.markComplete(topics.filter(feed::reads), time);
        goal = null;
        databases.report(withholding.places());
      }
    }
    started = true;
    suspected.report(notes);
    databases.note(notes);
    feed.offsets.save(notes);
    return new LogBatch(shapes.take(notes), notes, true, time, passedMark);
  }

  private void look(Map<String, @Nullable String> notes) {
    Instant now = Instant.now();
    long mark = marks.get();
    boolean aims = goal == null && (mark > passedMark || now.isAfter(nextMark));
    if (aims || now.isAfter(nextLook)) {
      feed.discover(false);
      replays.attend(notes);
      databases.report(withholding.places());
      nextLook = now.plus(LOOK_EVERY);
    }
    if (aims) {
      goal = new Goal(mark, now, feed.ends());
      nextMark = now.plus(MARK_EVERY);
    }
  }

  @Override
  public Map<String, @Nullable String> withhold(Set<TableId> tables) {
    Map<String, @Nullable String> notes = new HashMap<>();
    if (!tables.isEmpty()) {
      withholding.hold(tables);
      replays.withhold(tables, notes);
      feed.offsets.save(notes);
    }
    return notes;
  }

  @Override
  public void confirm() {
    replays.confirm();
  }

  @Override
  public long mark() {
    return marks.incrementAndGet();
  }

  @Override
  public long markAfterCatalog() {
    return mark();
  }

  @Override
  public void close() {
    feed.close();
  }
}
