package dev.firn.rawtopic;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.firn.buffer.DeadLetter;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import org.apache.camel.Exchange;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.record.TimestampType;
import org.jspecify.annotations.Nullable;

/** One record on its way through the route, and what the steps have made of it so far. */
final class RawRecord {
  static final String HEADER = "FirnIncoming";

  /** What a VARIANT holds unless its table was made for more. */
  static final int MOST_BYTES = 16 * 1024 * 1024;

  final ConsumerRecord<byte[], byte[]> record;
  final OpenPartition openPartition;

  /** Its offset in its channel's stream: its own, or its dead letter's. */
  final long streamOffset;

  /** The dead letter that it is replayed from. */
  final @Nullable DeadLetter replayedFrom;

  @Nullable ObjectNode metadata;

  /** The Connect schemas of its top-level fields, if it has any. */
  Map<String, JsonNode> declared = Map.of();

  /** Null unless the record is to land; a missing node for a tombstone. */
  @Nullable JsonNode content;

  byte @Nullable [] row;
  @Nullable String setAsideFor;

  /** A column in which its row has NULL for a value that overflowed. */
  @Nullable String nullOverflow;

  RawRecord(
      ConsumerRecord<byte[], byte[]> record,
      OpenPartition openPartition,
      long streamOffset,
      @Nullable DeadLetter replayedFrom) {
    this.record = record;
    this.openPartition = openPartition;
    this.streamOffset = streamOffset;
    this.replayedFrom = replayedFrom;
  }

  static RawRecord of(Exchange exchange) {
    return (RawRecord) exchange.getMessage().getHeader(HEADER);
  }

  DeadLetter deadLetter(String cause) {
    String topicId =
        replayedFrom != null ? replayedFrom.topicId() : openPartition.stream.split("\\.", 2)[0];
    Instant now = Instant.now();
    return new DeadLetter(
        record.topic(), record.partition(), record.offset(), null, 0, null, cause, now, topicId);
  }

  @Override
  public String toString() {
    return DeadLetter.place(record);
  }

  /** As the consumer hands it to Camel, which then has no headers of the record's to interpret. */
  ConsumerRecord<byte[], Object> wrapped() {
    // Its sizes bound the batch.
    return new ConsumerRecord<>(
        record.topic(),
        record.partition(),
        record.offset(),
        ConsumerRecord.NO_TIMESTAMP,
        TimestampType.NO_TIMESTAMP_TYPE,
        record.serializedKeySize(),
        record.serializedValueSize(),
        null,
        this,
        new RecordHeaders(),
        Optional.empty());
  }
}
