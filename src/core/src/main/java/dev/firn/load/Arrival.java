package dev.firn.load;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.firn.buffer.format.EnvelopeReader;
import dev.firn.buffer.format.Format;
import dev.firn.buffer.state.DeadLetter;
import dev.firn.change.Change;
import dev.firn.change.TableSchema;
import java.time.Instant;
import java.util.Map;
import org.apache.camel.Exchange;
import org.apache.camel.Message;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.Headers;
import org.jspecify.annotations.Nullable;

/**
 * One Kafka record on its way through the load route, and what the steps have made of it so far.
 */
final class Arrival {

  static final String HEADER = "FirnArrival";

  final TopicPartition partition;
  final long offset;
  final Headers headers;
  final byte @Nullable [] key;
  final byte @Nullable [] value;

  /** 0 in a record that Firn did not write. */
  long seq;

  @Nullable TableSchema schema;
  @Nullable EnvelopeReader reader;
  boolean keepsBefore;
  @Nullable Change change;

  /** Null while no step has made a row of it, so that one which is filtered out lands as a stub. */
  byte @Nullable [] row;

  @Nullable String setAsideFor;

  boolean hasNullOverflow;

  /** Rows for further tables, by their names. */
  Map<String, byte[]> copies = Map.of();

  Arrival(ConsumerRecord<byte[], byte[]> record) {
    partition = new TopicPartition(record.topic(), record.partition());
    offset = record.offset();
    headers = record.headers();
    key = record.key();
    value = record.value();
    seq = Format.number(headers, Format.SEQ_HEADER);
  }

  static Arrival of(Exchange exchange) {
    Message message = exchange.getMessage();
    // Until decodeChange has made the body a row, it is the body.
    return (Arrival) (message.getBody() instanceof Arrival body ? body : message.getHeader(HEADER));
  }

  Change change() {
    return requireNonNull(change, "the record has not been through decodeChange");
  }

  DeadLetter deadLetter(String cause) {
    return new DeadLetter(
        partition.topic(),
        partition.partition(),
        offset,
        schema == null ? null : schema.table(),
        seq,
        key == null ? null : new String(key, UTF_8),
        cause,
        Instant.now());
  }
}
