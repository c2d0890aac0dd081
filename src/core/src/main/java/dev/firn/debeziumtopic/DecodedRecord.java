package dev.firn.debeziumtopic;

import dev.firn.buffer.format.UnreadableException;
import dev.firn.debeziumtopic.event.DebeziumEvent;
import dev.firn.debeziumtopic.event.DebeziumEventReader;
import java.time.Instant;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;

/**
 * A record, with what it says or why it cannot be read; with neither if it changes no table.
 *
 * @param wasReadBefore whether it is read again for the sake of a table that was withheld
 * @param followsHole whether the offset before it has no record
 */
record DecodedRecord(
    ConsumerRecord<byte[], byte[]> record,
    @Nullable DebeziumEvent event,
    @Nullable String fault,
    boolean wasReadBefore,
    boolean followsHole) {

  static DecodedRecord of(
      ConsumerRecord<byte[], byte[]> record,
      DebeziumEventReader eventReader,
      boolean wasReadBefore,
      boolean followsHole) {
    try {
      return new DecodedRecord(record, eventReader.read(record), null, wasReadBefore, followsHole);
    } catch (UnreadableException e) {
      return new DecodedRecord(record, null, e.getMessage(), wasReadBefore, followsHole);
    }
  }

  Instant sentAt() {
    return event == null ? Instant.MIN : event.sentAt();
  }
}
