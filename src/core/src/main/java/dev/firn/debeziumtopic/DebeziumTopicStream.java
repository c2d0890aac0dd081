package dev.firn.debeziumtopic;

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
final class DebeziumTopicStream implements ChangeStream {

  private static final Duration LOOK_EVERY = Duration.ofSeconds(1);

  /** How often the source's time moves on, which is also capture's sign of life. */
  private static final Duration MARK_EVERY = Duration.ofSeconds(5);

  private final TableInference inference;
  private final DebeziumTopicConsumer consumer;
  private final TableDatabaseBindings databases;
  private final WithheldRecords withheld;
  private final DeadLetterReplayer replayer;
  private final RecordDispatcher dispatcher;
  private final AtomicLong marks = new AtomicLong();

  private @Nullable Goal goal;
  private long passedMark;
  private boolean started;
  private Instant nextLook = Instant.MIN;
  private Instant nextMark = Instant.MIN;

  /** Where the topics ended at a moment. */
  private record Goal(long mark, Instant time, Map<TopicPartition, Long> ends) {}

  DebeziumTopicStream(
      SourceBuffer buffer,
      TopicSettings block,
      TableInference inference,
      DebeziumTopicConsumer consumer,
      Map<String, String> state) {

    this.inference = inference;
    this.consumer = consumer;
    this.databases = new TableDatabaseBindings(block, state, buffer.controlTopic());
    this.withheld = new WithheldRecords(consumer, databases);
    this.replayer = new DeadLetterReplayer(buffer, consumer, inference, withheld, state);
    this.dispatcher = new RecordDispatcher(buffer, consumer, inference, databases, withheld, state);
  }

  /** The first batch only defines the tables as they were stored. */
  @Override
  public LogBatch poll() {
    Map<String, @Nullable String> state = new HashMap<>();
    Instant time = null;
    if (started) {
      look(state);
      withheld.beginBatch();
      dispatcher.dispatch(consumer.poll(withheld::isReleased));
      withheld.endBatch();
      if (goal != null && consumer.hasPassed(goal.ends())) {
        passedMark = goal.mark();
        time = goal.time();
        Stream<String> topics = goal.ends().keySet().stream().map(TopicPartition::topic);
        consumer.offsets.markComplete(topics.filter(consumer::reads), time);
        goal = null;
        databases.report(withheld.firstWithheld());
      }
    }
    started = true;
    dispatcher.reportFaults(state);
    databases.save(state);
    consumer.offsets.save(state);
    return new LogBatch(inference.take(state), state, true, time, passedMark);
  }

  private void look(Map<String, @Nullable String> state) {
    Instant now = Instant.now();
    long mark = marks.get();
    boolean aims = goal == null && (mark > passedMark || now.isAfter(nextMark));
    if (aims || now.isAfter(nextLook)) {
      consumer.discover(false);
      replayer.replayRequested(state);
      databases.report(withheld.firstWithheld());
      nextLook = now.plus(LOOK_EVERY);
    }
    if (aims) {
      goal = new Goal(mark, now, consumer.ends());
      nextMark = now.plus(MARK_EVERY);
    }
  }

  @Override
  public Map<String, @Nullable String> withhold(Set<TableId> tables) {
    Map<String, @Nullable String> state = new HashMap<>();
    if (!tables.isEmpty()) {
      withheld.hold(tables);
      replayer.withhold(tables, state);
      consumer.offsets.save(state);
    }
    return state;
  }

  @Override
  public void confirm() {
    replayer.confirm();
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
    consumer.close();
  }
}
