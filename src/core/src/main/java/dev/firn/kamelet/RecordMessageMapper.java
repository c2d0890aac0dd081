package dev.firn.kamelet;

import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.camel.CamelContext;
import org.apache.camel.Message;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/** Some topics, and what their records are as messages. */
interface RecordMessageMapper {
  Pattern topics();

  /** Before the group's first record. */
  default void begin() {}

  /** None for a record that is not wanted, and many for a chunk. Each is made when it is taken. */
  Stream<Message> read(ConsumerRecord<byte[], byte[]> record, CamelContext camel);

  /** Once the route has taken a record's messages, and the group has committed it. */
  default void committed(ConsumerRecord<byte[], byte[]> record) {}

  default void close() {}
}
