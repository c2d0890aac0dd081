package dev.firn.rawtopic;

import dev.firn.buffer.DeadLetter;
import dev.firn.buffer.DeadLetterTopic;
import dev.firn.buffer.format.RecordFormat;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.record.TimestampType;
import org.jspecify.annotations.Nullable;

/** Keeps records whole among the dead letters, so that they can land after Kafka has lost them. */
record DeadLetterRecords(DeadLetterTopic topic) {
  private static final String HEADER = "firn.record";

  /**
   * What a dead letter's own key and time take the place of. It is the last header before the dead
   * letter's.
   *
   * @param key in base64
   * @param replay whether a person has asked for it to be tried again
   */
  record RecordAttributes(
      @Nullable String key, long time, TimestampType timeType, boolean tombstone, boolean replay) {}

  /**
   * A dead letter with its record.
   *
   * @param offset its offset among the dead letters
   */
  record StoredRecord(
      DeadLetter deadLetter, long offset, ConsumerRecord<byte[], byte[]> record, boolean replay) {}

  void add(DeadLetter deadLetter, ConsumerRecord<byte[], byte[]> record, boolean replay) {
    String key = record.key() == null ? null : Base64.getEncoder().encodeToString(record.key());
    RecordAttributes attributes =
        new RecordAttributes(
            key, record.timestamp(), record.timestampType(), record.value() == null, replay);
    RecordHeaders headers = new RecordHeaders(record.headers().toArray());
    headers.add(RecordFormat.header(HEADER, RecordFormat.JSON.valueToTree(attributes)));
    topic.add(deadLetter, record.value(), headers);
  }

  /** Asks for these to be tried again, unless that was asked already. */
  void requestReplay(Set<String> ids) {
    topic.forEachRecord(
        (deadLetter, stored) -> {
          StoredRecord restored = restore(deadLetter, stored);
          if (ids.contains(deadLetter.id()) && !restored.replay()) {
            add(deadLetter, restored.record(), true);
          }
        });
  }

  /** The first of those that were asked for, in their order. */
  List<StoredRecord> requestedForReplay(int most, long mostBytes) {
    List<StoredRecord> asked = new ArrayList<>();
    AtomicLong bytes = new AtomicLong();
    topic.forEachRecord(
        (deadLetter, stored) -> {
          StoredRecord restored = restore(deadLetter, stored);
          if (restored.replay()
              && asked.size() < most
              && bytes.getAndAdd(stored.serializedValueSize()) < mostBytes) {
            asked.add(restored);
          }
        });
    return asked;
  }

  private static StoredRecord restore(
      DeadLetter deadLetter, ConsumerRecord<byte[], byte[]> stored) {
    List<Header> headers = List.of(stored.headers().toArray());
    Header last = stored.headers().lastHeader(HEADER);
    RecordAttributes attributes = RecordFormat.read(last.value(), RecordAttributes.class);
    ConsumerRecord<byte[], byte[]> record =
        new ConsumerRecord<>(
            deadLetter.topic(),
            deadLetter.partition(),
            deadLetter.offset(),
            attributes.time(),
            attributes.timeType(),
            ConsumerRecord.NULL_SIZE,
            stored.serializedValueSize(),
            attributes.key() == null ? null : Base64.getDecoder().decode(attributes.key()),
            attributes.tombstone() ? null : stored.value(),
            new RecordHeaders(headers.subList(0, headers.lastIndexOf(last))),
            Optional.empty());
    return new StoredRecord(deadLetter, stored.offset(), record, attributes.replay());
  }
}
