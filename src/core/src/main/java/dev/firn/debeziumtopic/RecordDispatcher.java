package dev.firn.debeziumtopic;

import static java.util.Objects.requireNonNull;

import dev.firn.buffer.DeadLetter;
import dev.firn.buffer.SourceBuffer;
import dev.firn.buffer.format.UnreadableException;
import dev.firn.change.Op;
import dev.firn.change.TableId;
import dev.firn.debeziumtopic.event.DebeziumEvent;
import dev.firn.debeziumtopic.event.EventSourceInfo.SnapshotRow;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Decides whether a record goes into the batch, waits, is a dead letter, or says nothing new. */
final class RecordDispatcher {

  private static final Logger LOG = LoggerFactory.getLogger(RecordDispatcher.class);

  /** How far back in a partition to look for a table's last record. */
  private static final int RECENT_RECORDS = 1000;

  private final SourceBuffer buffer;
  private final DebeziumTopicConsumer consumer;
  private final TableInference inference;
  private final TableDatabaseBindings databases;
  private final WithheldRecords withheld;

  private final ResendDetector resends;
  private final TableFaults suspectedResends;
  private final TableFaults lostNulls;
  private final Tombstones tombstones = new Tombstones();
  private final Set<String> warnedOf = new HashSet<>();

  /** The batch's records that follow the one in hand. */
  private final Deque<DecodedRecord> remaining = new ArrayDeque<>();

  RecordDispatcher(
      SourceBuffer buffer,
      DebeziumTopicConsumer consumer,
      TableInference inference,
      TableDatabaseBindings databases,
      WithheldRecords withheld,
      Map<String, String> state) {
    this.buffer = buffer;
    this.consumer = consumer;
    this.inference = inference;
    this.databases = databases;
    this.withheld = withheld;
    this.suspectedResends =
        new TableFaults(
            "suspected-resend/",
            "%s may have rows twice, or lack some: it has no key, and from record %s on, Debezium may have sent changes again that Firn cannot tell from new ones. Have Debezium take a snapshot of the table, which replaces its rows.",
            state,
            buffer.controlTopic());
    this.lostNulls =
        new TableFaults(
            "lost-nulls/",
            "%s may have 0, '' or false in place of NULL, from record %s on: its Protobuf schema cannot tell them apart. Give Debezium value.converter.optional.for.nullables = true, and have it take a snapshot of the table.",
            state,
            buffer.controlTopic());
    this.resends = new ResendDetector(consumer);
  }

  void dispatch(List<DecodedRecord> batch) {
    remaining.addAll(batch);
    while (!remaining.isEmpty()) {
      accept(remaining.removeFirst());
    }
  }

  void reportFaults(Map<String, @Nullable String> state) {
    suspectedResends.report(state);
    lostNulls.report(state);
  }

  private void accept(DecodedRecord entry) {
    ConsumerRecord<byte[], byte[]> record = entry.record();
    TopicOffset topicOffset = consumer.offsets.get(record.topic());
    DebeziumEvent event = entry.event();
    if (event == null) {
      if (entry.fault() != null && !entry.wasReadBefore()) {
        setAside(record, topicOffset.onlyTable(), entry.fault());
      }
    } else if (!tombstones.isRedundant(record, event, topicOffset)) {
      if (event.table() == null) {
        acceptTombstone(entry, event, topicOffset);
      } else {
        acceptChange(entry, event, topicOffset);
      }
    }
  }

  private void acceptChange(DecodedRecord entry, DebeziumEvent event, TopicOffset topicOffset) {
    TableId table = requireNonNull(event.table());
    String database = event.source().database();
    if (database != null && databases.of(table) == null) {
      databases.bind(table, formerDatabase(table, entry.record().topic()).orElse(database));
    }
    topicOffset.addSender(table, database);
    if (!withheld.admits(entry, event, inference.wasDefined(table))) {
      return;
    }
    boolean keyless = inference.isKeyless(event);
    ResendDetector.Verdict verdict = resends.classify(entry.record(), event, keyless, topicOffset);
    if (verdict == ResendDetector.Verdict.SENT_AGAIN
        || (verdict == ResendDetector.Verdict.SAME_AS_LAST && !keyless)) {
      return;
    }
    if (verdict == ResendDetector.Verdict.SUSPECTED) {
      suspectedResends.suspect(table, event);
    } else if (verdict != ResendDetector.Verdict.NEW && keyless) {
      setAside(
          entry.record(),
          table,
          "it has no key, and equals an earlier change with the same position. Discard it if Debezium had restarted; replay it if one statement wrote equal rows");
      return;
    }
    if (event.mayHaveLostNull()) {
      lostNulls.suspect(table, event);
    } else if (event.op() == Op.TRUNCATE || (event.op() == Op.READ && !event.blanksNulls())) {
      lostNulls.clear(table);
    }
    if (keyless && beginsSnapshot(entry, event, topicOffset)) {
      replaceRows(entry, event, topicOffset);
      return;
    }
    if (event.op() == Op.TRUNCATE && verdict == ResendDetector.Verdict.NEW) {
      suspectedResends.clear(table);
    }
    add(entry, event);
  }

  /** Sees each change of a keyless table in turn. Debezium marks a table's only row as its last. */
  private static boolean beginsSnapshot(
      DecodedRecord entry, DebeziumEvent event, TopicOffset topicOffset) {
    TableId table = requireNonNull(event.table());
    SnapshotRow row = event.source().snapshot();
    if (row == SnapshotRow.FIRST || row == SnapshotRow.MIDDLE) {
      topicOffset.betweenSnapshots().remove(table);
      return row == SnapshotRow.FIRST;
    }
    // In another partition, a later change can overtake a snapshot's last row.
    if (row == SnapshotRow.NONE && topicOffset.isPartitioned()) {
      return false;
    }
    boolean wasBetween = !topicOffset.betweenSnapshots().add(table);
    return row == SnapshotRow.LAST && wasBetween && !entry.wasReadBefore();
  }

  /** Without a key, a snapshot's rows would otherwise be added to those that the table has. */
  private void replaceRows(DecodedRecord entry, DebeziumEvent first, TopicOffset topicOffset) {
    inference.add(first.asTruncation());
    suspectedResends.clear(requireNonNull(first.table()));
    add(entry, first);
    Map<TopicPartition, Long> ends = new HashMap<>();
    for (int number : topicOffset.offsets().keySet()) {
      TopicPartition partition = new TopicPartition(entry.record().topic(), number);
      if (number != entry.record().partition()) {
        ends.put(partition, consumer.position(partition));
      }
    }
    for (DecodedRecord later : remaining) {
      ConsumerRecord<byte[], byte[]> record = later.record();
      ends.computeIfPresent(
          new TopicPartition(record.topic(), record.partition()),
          (partition, end) -> Math.min(end, record.offset()));
    }
    for (DebeziumEvent overtaker : consumer.overtakers(first, ends)) {
      try {
        inference.add(overtaker);
      } catch (UnreadableException alreadySetAside) {
        // It became a dead letter when it came.
      }
    }
  }

  private void acceptTombstone(
      DecodedRecord entry, DebeziumEvent tombstone, TopicOffset topicOffset) {
    try {
      DebeziumEvent event = Tombstones.withTable(tombstone, topicOffset);
      if (event != null
          && withheld.admits(entry, event, inference.wasDefined(requireNonNull(event.table())))) {
        Tombstones.requireRow(event, inference);
        add(entry, event);
      }
    } catch (UnreadableException e) {
      // Otherwise its delete was read, or went together with the row before Firn began.
      if (entry.followsHole() && !entry.wasReadBefore() && topicOffset.behindSince() == null) {
        setAside(entry.record(), topicOffset.onlyTable(), String.valueOf(e.getMessage()));
      }
    }
  }

  private void add(DecodedRecord entry, DebeziumEvent event) {
    try {
      inference.add(event);
    } catch (UnreadableException e) {
      setAside(entry.record(), event.table(), String.valueOf(e.getMessage()));
    }
  }

  /** Release 0.1.0 stored no database with a table, so the records that it read must tell. */
  private Optional<String> formerDatabase(TableId table, String preferredTopic) {
    if (!inference.wasDefined(table)) {
      return Optional.empty();
    }
    return consumer.topics().stream()
        .filter(topic -> consumer.offsets.get(topic).tables().contains(table))
        .sorted(Comparator.comparing(topic -> !topic.equals(preferredTopic)))
        .flatMap(topic -> lastDatabase(table, topic).stream())
        .findFirst();
  }

  private Optional<String> lastDatabase(TableId table, String topic) {
    List<DebeziumEvent> named = new ArrayList<>();
    for (int number : consumer.offsets.get(topic).offsets().keySet()) {
      TopicPartition partition = new TopicPartition(topic, number);
      long end = consumer.startOffset(partition);
      consumer.events(partition, Math.max(0, end - RECENT_RECORDS), end, named::add);
    }
    return named.stream()
        .filter(event -> table.equals(event.table()) && event.source().database() != null)
        .reduce((first, second) -> second.sentAt().isBefore(first.sentAt()) ? first : second)
        .map(event -> event.source().database());
  }

  /**
   * Before the batch commits, so that a crash cannot lose it. The dead letter has only the record's
   * place, since its key, value and headers have been through no rule that hides a column.
   */
  private void setAside(
      ConsumerRecord<byte[], byte[]> record, @Nullable TableId table, String cause) {
    Instant at = Instant.ofEpochMilli(Math.max(System.currentTimeMillis(), record.timestamp()));
    DeadLetter deadLetter =
        new DeadLetter(
            record.topic(), record.partition(), record.offset(), table, 0, null, cause, at);
    buffer.deadLetters().add(deadLetter, null, new RecordHeaders());
    if (warnedOf.add(record.topic())) {
      LOG.warn(
          "Set aside {}: {}. `firn dead-letters list` shows this and any later ones.",
          deadLetter,
          cause);
    }
  }
}
