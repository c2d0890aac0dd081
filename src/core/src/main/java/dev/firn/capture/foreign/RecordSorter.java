package dev.firn.capture.foreign;

import static java.util.Objects.requireNonNull;

import dev.firn.buffer.SourceBuffer;
import dev.firn.buffer.format.UnreadableException;
import dev.firn.buffer.state.DeadLetter;
import dev.firn.change.Op;
import dev.firn.change.TableId;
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
final class RecordSorter {

  private static final Logger LOG = LoggerFactory.getLogger(RecordSorter.class);

  /** How far back in a partition to look for a table's last record. */
  private static final int RECENT_RECORDS = 1000;

  private final SourceBuffer buffer;
  private final Feed feed;
  private final Shapes shapes;
  private final TableDatabases databases;
  private final Withholding withholding;
  private final Rereader rereader;
  private final Resends resends;
  private final SuspectedResends suspected;
  private final Tombstones tombstones = new Tombstones();
  private final Set<String> warnedOf = new HashSet<>();

  /** The batch's records that follow the one in hand. */
  private final Deque<DecodedRecord> unsorted = new ArrayDeque<>();

  RecordSorter(
      SourceBuffer buffer,
      Feed feed,
      Shapes shapes,
      Envelopes envelopes,
      TableDatabases databases,
      Withholding withholding,
      SuspectedResends suspected) {
    this.buffer = buffer;
    this.feed = feed;
    this.shapes = shapes;
    this.databases = databases;
    this.withholding = withholding;
    this.suspected = suspected;
    this.rereader = new Rereader(buffer.cluster(), envelopes);
    this.resends = new Resends(rereader);
  }

  void sort(List<DecodedRecord> batch) {
    unsorted.addAll(batch);
    while (!unsorted.isEmpty()) {
      accept(unsorted.removeFirst());
    }
  }

  private void accept(DecodedRecord entry) {
    ConsumerRecord<byte[], byte[]> record = entry.record();
    Bookmark bookmark = feed.offsets.get(record.topic());
    Event event = entry.event();
    if (event == null) {
      if (entry.fault() != null && !entry.wasReadBefore()) {
        setAside(record, bookmark.onlyTable(), entry.fault());
      }
    } else if (!tombstones.isRedundant(record, event, bookmark)) {
      if (event.table() == null) {
        acceptTombstone(entry, event, bookmark);
      } else {
        acceptChange(entry, event, bookmark);
      }
    }
  }

  private void acceptChange(DecodedRecord entry, Event event, Bookmark bookmark) {
    TableId table = requireNonNull(event.table());
    String database = event.source().database();
    if (database != null && databases.of(table) == null) {
      databases.bind(table, formerDatabase(table, entry.record().topic()).orElse(database));
    }
    bookmark.noteSender(table, database);
    if (!withholding.admits(entry, event, shapes.wasTold(table))) {
      return;
    }
    boolean keyless = shapes.isKeyless(event);
    Resends.Verdict verdict = resends.judge(entry.record(), event, keyless, bookmark);
    if (verdict == Resends.Verdict.SENT_AGAIN
        || (verdict == Resends.Verdict.SAME_AS_LAST && !keyless)) {
      return;
    }
    if (verdict == Resends.Verdict.SUSPECTED) {
      suspected.suspect(table, event);
    } else if (verdict != Resends.Verdict.NEW && keyless) {
      setAside(
          entry.record(),
          table,
          "it has no key, and equals an earlier change with the same position. Discard it if Debezium had restarted; replay it if one statement wrote equal rows");
      return;
    }
    if (keyless && KeylessSnapshots.beginsOne(entry, event, bookmark)) {
      replaceRows(entry, event, bookmark);
      return;
    }
    if (event.op() == Op.TRUNCATE && verdict == Resends.Verdict.NEW) {
      suspected.clear(table);
    }
    add(entry, event);
  }

  /** Without a key, a snapshot's rows would otherwise be added to those that the table has. */
  private void replaceRows(DecodedRecord entry, Event first, Bookmark bookmark) {
    shapes.add(first.asTruncation());
    suspected.clear(requireNonNull(first.table()));
    add(entry, first);
    Map<TopicPartition, Long> ends = new HashMap<>();
    for (int number : bookmark.offsets().keySet()) {
      TopicPartition partition = new TopicPartition(entry.record().topic(), number);
      if (number != entry.record().partition()) {
        ends.put(partition, feed.position(partition));
      }
    }
    for (DecodedRecord later : unsorted) {
      ConsumerRecord<byte[], byte[]> record = later.record();
      ends.computeIfPresent(
          new TopicPartition(record.topic(), record.partition()),
          (partition, end) -> Math.min(end, record.offset()));
    }
    for (Event overtaker : KeylessSnapshots.overtakers(first, ends, rereader)) {
      try {
        shapes.add(overtaker);
      } catch (UnreadableException alreadySetAside) {
        // It became a dead letter when it came.
      }
    }
  }

  private void acceptTombstone(DecodedRecord entry, Event tombstone, Bookmark bookmark) {
    try {
      Event event = Tombstones.withTable(tombstone, bookmark);
      if (event != null
          && withholding.admits(entry, event, shapes.wasTold(requireNonNull(event.table())))) {
        Tombstones.requireRow(event, shapes);
        add(entry, event);
      }
    } catch (UnreadableException e) {
      // Otherwise its delete was read, or went together with the row before Firn began.
      if (entry.followsHole() && !entry.wasReadBefore() && bookmark.behindSince() == null) {
        setAside(entry.record(), bookmark.onlyTable(), String.valueOf(e.getMessage()));
      }
    }
  }

  private void add(DecodedRecord entry, Event event) {
    try {
      shapes.add(event);
    } catch (UnreadableException e) {
      setAside(entry.record(), event.table(), String.valueOf(e.getMessage()));
    }
  }

  /** Release 0.1.0 stored no database with a table, so the records that it read must tell. */
  private Optional<String> formerDatabase(TableId table, String preferredTopic) {
    if (!shapes.wasTold(table)) {
      return Optional.empty();
    }
    return feed.topics().stream()
        .filter(topic -> feed.offsets.get(topic).tables().contains(table))
        .sorted(Comparator.comparing(topic -> !topic.equals(preferredTopic)))
        .flatMap(topic -> lastDatabase(table, topic).stream())
        .findFirst();
  }

  private Optional<String> lastDatabase(TableId table, String topic) {
    List<Event> named = new ArrayList<>();
    for (int number : feed.offsets.get(topic).offsets().keySet()) {
      TopicPartition partition = new TopicPartition(topic, number);
      long end = feed.startOffset(partition);
      rereader.events(partition, Math.max(0, end - RECENT_RECORDS), end, named::add);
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
    DeadLetter letter =
        new DeadLetter(
            record.topic(), record.partition(), record.offset(), table, 0, null, cause, at);
    buffer.deadLetters().add(letter, null, new RecordHeaders());
    if (warnedOf.add(record.topic())) {
      LOG.warn(
          "Set aside {}: {}. `firn dead-letters list` shows this and any later ones.",
          letter,
          cause);
    }
  }
}
