package dev.firn.topic;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.firn.buffer.state.DeadLetter;
import java.time.Instant;
import java.util.Map;
import org.apache.camel.Exchange;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;

/** One record on its way through the route, and what the steps have made of it so far. */
final class Incoming {
  static final String HEADER = "FirnIncoming";

  /** What a VARIANT holds unless its table was made for more. */
  static final int MOST_BYTES = 16 * 1024 * 1024;

  final ConsumerRecord<byte[], byte[]> record;
  final Lane lane;

  /** Its offset in its channel's stream: its own, or its dead letter's. */
  final long place;

  /** The dead letter that it is replayed from. */
  final @Nullable DeadLetter letter;

  @Nullable ObjectNode metadata;

  /** The Connect schemas of its top-level fields, if it has any. */
  Map<String, JsonNode> declared = Map.of();

  /** Null unless the record is to land; a missing node for a tombstone. */
  @Nullable JsonNode content;

  byte @Nullable [] row;
  @Nullable String setAsideFor;

  /** A column in which its row has NULL for a value that overflowed. */
  @Nullable String nullOverflow;

  Incoming(
      ConsumerRecord<byte[], byte[]> record, Lane lane, long place, @Nullable DeadLetter letter) {
    this.record = record;
    this.lane = lane;
    this.place = place;
    this.letter = letter;
  }

  static Incoming of(Exchange exchange) {
    return (Incoming) exchange.getMessage().getHeader(HEADER);
  }

  DeadLetter deadLetter(String cause) {
    String topicId = letter != null ? letter.topicId() : lane.stream.split("\\.", 2)[0];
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
    return new ConsumerRecord<>(record.topic(), record.partition(), record.offset(), null, this);
  }
}
