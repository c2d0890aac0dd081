package dev.firn.feed;

import static java.util.Objects.requireNonNull;

import dev.firn.buffer.Cluster;
import dev.firn.buffer.format.Format;
import dev.firn.transform.Rows;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import org.apache.camel.AsyncCallback;
import org.apache.camel.Endpoint;
import org.apache.camel.Exchange;
import org.apache.camel.Message;
import org.apache.camel.support.DefaultAsyncProducer;
import org.apache.camel.support.ExchangeHelper;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.jspecify.annotations.Nullable;

/** Writes messages to one topic. An exchange goes on once Kafka has its record. */
final class TopicProducer extends DefaultAsyncProducer {
  static final String HEADER_PREFIX = "Firn";

  private final Cluster cluster;
  private final String topic;
  private final ExecutorService routing = new InOrder();
  private @Nullable KafkaProducer<byte[], byte[]> kafka;

  TopicProducer(Endpoint endpoint, Cluster cluster, String topic) {
    super(endpoint);
    this.cluster = cluster;
    this.topic = topic;
  }

  @Override
  @SuppressWarnings("FutureReturnValueIgnored") // The outcome goes into the exchange.
  public boolean process(Exchange exchange, AsyncCallback callback) {
    try {
      requireNonNull(kafka)
          .send(
              record(exchange.getMessage()),
              (place, failure) -> {
                exchange.setException(failure);
                routing.execute(() -> callback.done(false));
              });
      return false;
    } catch (IOException | RuntimeException e) {
      exchange.setException(e);
      callback.done(true);
      return true;
    }
  }

  private ProducerRecord<byte[], byte[]> record(Message message) throws IOException {
    ProducerRecord<byte[], byte[]> record =
        new ProducerRecord<>(
            topic, bytes(message.getHeader(Rows.KEY), message), bytes(message.getBody(), message));
    for (Map.Entry<String, Object> header : message.getHeaders().entrySet()) {
      String name = header.getKey();
      if (name.startsWith(HEADER_PREFIX)
          && !name.equals(Rows.KEY)
          && header.getValue() instanceof String text) {
        record.headers().add(Format.header(name, text));
      }
    }
    return record;
  }

  private static byte @Nullable [] bytes(@Nullable Object value, Message message)
      throws IOException {
    if (value == null) {
      return null;
    }
    Exchange exchange = message.getExchange();
    byte[] converted =
        value instanceof Map<?, ?> || value instanceof Iterable<?>
            ? null
            : ExchangeHelper.convertToType(exchange, byte[].class, value);
    return converted == null ? Format.JSON.writeValueAsBytes(value) : converted;
  }

  @Override
  protected void doStart() {
    kafka = cluster.promptProducer();
  }

  @Override
  protected void doStop() {
    if (kafka != null) {
      kafka.close(Duration.ofSeconds(5));
    }
  }
}
