package dev.firn.debeziumtopic;

import static java.util.Objects.requireNonNull;

import dev.firn.change.TableId;
import dev.firn.debeziumtopic.event.DebeziumEvent;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Leaves records in their topics while they cannot be delivered: those of a table that capture
 * holds, and those from another database than their table's. The topic's stored offset says where
 * they begin. Once the cause has gone, a later stream reads the partition again from there, and
 * delivers only what was left out.
 */
final class WithheldRecords {

  private final DebeziumTopicConsumer consumer;
  private final TableDatabaseBindings databases;
  private final Set<TableId> held = new HashSet<>();

  /** Where each table's records of the last batch begin, in case capture does not take them. */
  private final Map<Sender, FirstWithheld> lastBatch = new HashMap<>();

  /**
   * The first record of a partition that one database's table still needs. Part of a stored format.
   *
   * @param behindSince as in {@link TopicOffset}; null if nothing of theirs was ever delivered
   */
  record FirstWithheld(
      TableId table,
      @Nullable String database,
      int partition,
      long offset,
      @Nullable Instant behindSince) {

    boolean isOf(Sender sender) {
      return partition == sender.partition()
          && table.equals(sender.table())
          && Objects.equals(database, sender.database());
    }

    /** Once a person has accepted a gap. */
    FirstWithheld within(long oldest, long end) {
      return new FirstWithheld(
          table, database, partition, Math.max(oldest, Math.min(offset, end)), null);
    }

    FirstWithheld atLeast(long next) {
      return new FirstWithheld(table, database, partition, Math.max(offset, next), behindSince);
    }
  }

  private record Sender(String topic, int partition, TableId table, @Nullable String database) {}

  WithheldRecords(DebeziumTopicConsumer consumer, TableDatabaseBindings databases) {
    this.consumer = consumer;
    this.databases = databases;
  }

  boolean isWithheld(TableId table, @Nullable String database) {
    return held.contains(table) || !databases.accepts(table, database);
  }

  boolean isReleased(FirstWithheld first) {
    return !isWithheld(first.table(), first.database());
  }

  /** Whether a table still lacks records that lie before a stored offset, and is getting them. */
  boolean isCatchingUp() {
    return firstWithheld().anyMatch(this::isReleased);
  }

  /** In the topics that are being read. */
  Stream<FirstWithheld> firstWithheld() {
    return consumer.topics().stream()
        .flatMap(topic -> consumer.offsets.get(topic).withheld().stream());
  }

  void beginBatch() {
    lastBatch.clear();
  }

  /**
   * Whether to deliver the event now. If not, it has been delivered before, or its offset is kept.
   *
   * @param hasRows whether its table has had a record in an earlier batch
   */
  boolean admits(DecodedRecord entry, DebeziumEvent event, boolean hasRows) {
    ConsumerRecord<byte[], byte[]> record = entry.record();
    TableId table = requireNonNull(event.table());
    String database = event.source().database();
    Sender sender = new Sender(record.topic(), record.partition(), table, database);
    List<FirstWithheld> firstWithheld = consumer.offsets.get(record.topic()).withheld();
    FirstWithheld kept = find(firstWithheld, sender);
    if (kept == null ? entry.wasReadBefore() : record.offset() < kept.offset()) {
      return false;
    }
    if (!isWithheld(table, database)) {
      lastBatch.computeIfAbsent(sender, absent -> startAt(sender, record.offset(), hasRows));
      return true;
    }
    if (kept == null) {
      firstWithheld.add(
          startAt(sender, record.offset(), hasRows && databases.accepts(table, database)));
    }
    return false;
  }

  /** Moves the first offsets of released tables as far as the batch has come. */
  void endBatch() {
    for (String topic : consumer.topicsBeingReread()) {
      List<FirstWithheld> firstWithheld = consumer.offsets.get(topic).withheld();
      firstWithheld.replaceAll(
          first ->
              isReleased(first)
                  ? first.atLeast(consumer.position(new TopicPartition(topic, first.partition())))
                  : first);
      Map<Integer, Long> ends = consumer.offsets.get(topic).offsets();
      firstWithheld.removeIf(
          first -> isReleased(first) && first.offset() >= ends.getOrDefault(first.partition(), 0L));
      consumer.offsets.touch(topic);
    }
  }

  /** Takes back the tables' part of the last batch, and delivers no more of them. */
  void hold(Set<TableId> tables) {
    held.addAll(tables);
    lastBatch.forEach(
        (sender, first) -> {
          if (tables.contains(sender.table())) {
            List<FirstWithheld> firstWithheld = consumer.offsets.get(sender.topic()).withheld();
            firstWithheld.removeIf(later -> later.isOf(sender));
            firstWithheld.add(first);
            consumer.offsets.touch(sender.topic());
          }
        });
  }

  private FirstWithheld startAt(Sender sender, long offset, boolean hasRows) {
    Instant since = hasRows ? consumer.offsets.completeAt(sender.topic()) : null;
    return new FirstWithheld(sender.table(), sender.database(), sender.partition(), offset, since);
  }

  private static @Nullable FirstWithheld find(List<FirstWithheld> firstWithheld, Sender sender) {
    for (FirstWithheld first : firstWithheld) {
      if (first.isOf(sender)) {
        return first;
      }
    }
    return null;
  }
}
