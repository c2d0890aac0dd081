package dev.firn.buffer;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.firn.buffer.format.RecordFormat;
import dev.firn.buffer.state.CompactedTopic;
import dev.firn.kafka.KafkaClients;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;
import org.jspecify.annotations.Nullable;

/**
 * The topic of records that were set aside. Each keeps its value and headers whole, and one more
 * header has its {@link DeadLetter}. The topic is compacted: a dead letter stays until it is dealt
 * with.
 */
public final class DeadLetterTopic implements AutoCloseable {

  private static final String HEADER = "firn.dead-letter";

  private final KafkaClients cluster;
  private final String topic;
  private final Consumer<List<ProducerRecord<byte[], byte[]>>> sender;
  private final CompactedTopic followed;
  private final Map<String, DeadLetter> deadLetters = new LinkedHashMap<>();

  public DeadLetterTopic(
      KafkaClients cluster, String topic, Consumer<List<ProducerRecord<byte[], byte[]>>> sender) {
    this.cluster = cluster;
    this.topic = topic;
    this.sender = sender;
    this.followed = new CompactedTopic(cluster, topic);
  }

  /** Returns once Kafka has the dead letter. */
  public void add(DeadLetter deadLetter, byte @Nullable [] value, Headers original) {
    List<Header> headers = new ArrayList<>(List.of(original.toArray()));
    headers.add(RecordFormat.VERSION_STAMP);
    headers.add(RecordFormat.header(HEADER, RecordFormat.JSON.valueToTree(deadLetter)));
    // An absent value would be a tombstone.
    byte[] kept = value == null ? new byte[0] : value;
    sender.accept(
        List.of(new ProducerRecord<>(topic, 0, deadLetter.id().getBytes(UTF_8), kept, headers)));
  }

  /** Gives dead letters, which are by id, the causes that they have now. */
  public void updateCauses(Map<String, String> causes) {
    forEachRecord(
        (deadLetter, record) -> {
          String cause = causes.getOrDefault(deadLetter.id(), deadLetter.cause());
          if (!cause.equals(deadLetter.cause())) {
            add(deadLetter.withCause(cause), record.value(), record.headers().remove(HEADER));
          }
        });
  }

  /** Oldest first. It reads only what is new since the last call. */
  public synchronized List<DeadLetter> list() {
    followed.catchUp(
        deadLetters::clear, (id, record) -> deadLetters.compute(id, (same, old) -> parse(record)));
    return List.copyOf(deadLetters.values());
  }

  /** Hands over each with its stored record. It reads twice, so as not to hold the values. */
  public void forEachRecord(BiConsumer<DeadLetter, ConsumerRecord<byte[], byte[]>> sink) {
    Map<String, Long> latest = new HashMap<>();
    try (CompactedTopic all = new CompactedTopic(cluster, topic)) {
      all.catchUp(latest::clear, (id, record) -> latest.put(id, record.offset()));
    }
    try (CompactedTopic all = new CompactedTopic(cluster, topic)) {
      all.catchUp(
          () -> {},
          (id, record) -> {
            DeadLetter deadLetter = parse(record);
            if (deadLetter != null && latest.getOrDefault(id, -1L) == record.offset()) {
              sink.accept(deadLetter, record);
            }
          });
    }
  }

  public void remove(List<DeadLetter> done) {
    sender.accept(
        done.stream().map(deadLetter -> RecordFormat.entry(topic, deadLetter.id(), null)).toList());
  }

  private static @Nullable DeadLetter parse(ConsumerRecord<byte[], byte[]> record) {
    String json = RecordFormat.text(record.headers(), HEADER);
    return json == null ? null : RecordFormat.read(json, DeadLetter.class);
  }

  @Override
  public synchronized void close() {
    followed.close();
  }
}
