package dev.firn.kamelet;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import dev.firn.buffer.format.LosslessJson;
import dev.firn.buffer.format.StrictUtf8;
import dev.firn.transform.action.RowMessages;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.camel.CamelContext;
import org.apache.camel.Message;
import org.apache.camel.component.kafka.KafkaConstants;
import org.apache.camel.support.DefaultMessage;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.header.Header;

/** The records of one topic that anything may have written. */
record TopicRecordMapper(String topic) implements RecordMessageMapper {
  TopicRecordMapper {
    if (!topic.matches("[\\w.-]{1,249}")) {
      throw new IllegalArgumentException(
          "topic is \"%s\", but must be the name of one topic: letters, digits, ., _ and -"
              .formatted(topic));
    }
  }

  @Override
  public Pattern topics() {
    return Pattern.compile(Pattern.quote(topic));
  }

  @Override
  public Stream<Message> read(ConsumerRecord<byte[], byte[]> record, CamelContext camel) {
    Message message = new DefaultMessage(camel);
    message.setHeader(KafkaConstants.PARTITION, record.partition());
    message.setHeader(KafkaConstants.OFFSET, record.offset());
    message.setHeader(KafkaConstants.TIMESTAMP, record.timestamp());
    for (Header header : record.headers()) {
      if (header.key().startsWith(KameletKafkaProducer.HEADER_PREFIX) && header.value() != null) {
        message.setHeader(header.key(), new String(header.value(), UTF_8));
      }
    }
    if (record.key() != null) {
      message.setHeader(RowMessages.KEY, textOrBytes(record.key()));
    }
    message.setBody(record.value() == null ? null : value(record.value()));
    return Stream.of(message);
  }

  private static Object value(byte[] bytes) {
    Object plain = textOrBytes(bytes);
    try {
      Object json =
          plain instanceof String text ? LosslessJson.JSON.readValue(text, Object.class) : null;
      return json instanceof Map<?, ?> || json instanceof List<?> ? json : plain;
    } catch (JsonProcessingException notJson) {
      return plain;
    }
  }

  private static Object textOrBytes(byte[] bytes) {
    return Objects.<Object>requireNonNullElse(StrictUtf8.decode(bytes), bytes);
  }
}
