package dev.firn.topic;

import dev.firn.buffer.format.Format;
import dev.firn.buffer.state.DeadLetter;
import dev.firn.buffer.state.DeadLetters;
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
record Letters(DeadLetters topic) {
  private static final String HEADER = "firn.record";

  /**
   * What a dead letter's own key and time take the place of. It is the last header before the dead
   * letter's.
   *
   * @param key in base64
   * @param replay whether a person has asked for it to be tried again
   */
  record Rest(
      @Nullable String key, long time, TimestampType timeType, boolean tombstone, boolean replay) {}

  /**
   * A dead letter with its record.
   *
   * @param place its offset among the dead letters
   */
  record Kept(
      DeadLetter letter, long place, ConsumerRecord<byte[], byte[]> record, boolean replay) {}

  void add(DeadLetter letter, ConsumerRecord<byte[], byte[]> record, boolean replay) {
    String key = record.key() == null ? null : Base64.getEncoder().encodeToString(record.key());
    Rest rest =
        new Rest(key, record.timestamp(), record.timestampType(), record.value() == null, replay);
    RecordHeaders headers = new RecordHeaders(record.headers().toArray());
    headers.add(Format.header(HEADER, Format.JSON.valueToTree(rest)));
    topic.add(letter, record.value(), headers);
  }

  /** Asks for these to be tried again, unless that was asked already. */
  void askFor(Set<String> ids) {
    topic.forEachRecord(
        (letter, stored) -> {
          Kept kept = kept(letter, stored);
          if (ids.contains(letter.id()) && !kept.replay()) {
            add(letter, kept.record(), true);
          }
        });
  }

  /** The first of those that were asked for, in their order. */
  List<Kept> askedFor(int most, long mostBytes) {
    List<Kept> asked = new ArrayList<>();
    AtomicLong bytes = new AtomicLong();
    topic.forEachRecord(
        (letter, stored) -> {
          Kept kept = kept(letter, stored);
          if (kept.replay()
              && asked.size() < most
              && bytes.getAndAdd(stored.serializedValueSize()) < mostBytes) {
            asked.add(kept);
          }
        });
    return asked;
  }

  private static Kept kept(DeadLetter letter, ConsumerRecord<byte[], byte[]> stored) {
    List<Header> headers = List.of(stored.headers().toArray());
    Header last = stored.headers().lastHeader(HEADER);
    Rest rest = Format.read(last.value(), Rest.class);
    ConsumerRecord<byte[], byte[]> record =
        new ConsumerRecord<>(
            letter.topic(),
            letter.partition(),
            letter.offset(),
            rest.time(),
            rest.timeType(),
            ConsumerRecord.NULL_SIZE,
            stored.serializedValueSize(),
            rest.key() == null ? null : Base64.getDecoder().decode(rest.key()),
            rest.tombstone() ? null : stored.value(),
            new RecordHeaders(headers.subList(0, headers.lastIndexOf(last))),
            Optional.empty());
    return new Kept(letter, stored.offset(), record, rest.replay());
  }
}
