package dev.firn.kamelet;

import java.util.Optional;
import java.util.regex.Pattern;
import org.apache.camel.CamelContext;
import org.apache.camel.Message;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/** Some topics, and what their records are as messages. */
interface RecordMessageMapper {
  Pattern topics();

  /** Empty for a record that is not wanted. */
  Optional<Message> read(ConsumerRecord<byte[], byte[]> record, CamelContext camel);
}
