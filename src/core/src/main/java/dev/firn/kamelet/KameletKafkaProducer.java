package dev.firn.kamelet;

import static java.util.Objects.requireNonNull;

import dev.firn.buffer.PipelineCluster;
import dev.firn.buffer.format.RecordFormat;
import dev.firn.feed.InOrder;
import dev.firn.transform.action.RowMessages;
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
final class KameletKafkaProducer extends DefaultAsyncProducer {
  static final String HEADER_PREFIX = "Firn";

  private final PipelineCluster cluster;
  private final String topic;
  private final ExecutorService routing = new InOrder();
  private @Nullable KafkaProducer<byte[], byte[]> kafka;

  KameletKafkaProducer(Endpoint endpoint, PipelineCluster cluster, String topic) {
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
              (metadata, failure) -> {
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
            topic,
            bytes(message.getHeader(RowMessages.KEY), message),
            bytes(message.getBody(), message));
    for (Map.Entry<String, Object> header : message.getHeaders().entrySet()) {
      String name = header.getKey();
      if (name.startsWith(HEADER_PREFIX)
          && !name.equals(RowMessages.KEY)
          && header.getValue() instanceof String text) {
        record.headers().add(RecordFormat.header(name, text));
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
    return converted == null ? RecordFormat.JSON.writeValueAsBytes(value) : converted;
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
