package dev.firn.buffer;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.type.TypeReference;
import dev.firn.buffer.format.RecordFormat;
import dev.firn.change.TableId;
import java.time.Instant;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;

/**
 * A record that was set aside, without its value.
 *
 * @param table null where the record does not say which
 * @param seq 0 where the record has none
 * @param key the record's key: its row's key columns, as JSON
 * @param topicId tells a raw topic from a later one of the same name; null for other dead letters
 */
public record DeadLetter(
    String topic,
    int partition,
    long offset,
    @Nullable TableId table,
    long seq,
    @Nullable String key,
    String cause,
    Instant at,
    @Nullable String topicId) {

  public DeadLetter(
      String topic,
      int partition,
      long offset,
      @Nullable TableId table,
      long seq,
      @Nullable String key,
      String cause,
      Instant at) {
    this(topic, partition, offset, table, seq, key, cause, at, null);
  }

  /** Of a change that was set aside before Kafka. Its offset is then its {@code seq}. */
  public static final int NO_PARTITION = -1;

  /** Its place in Kafka, so that a record which is set aside twice is one dead letter. */
  public String id() {
    return topicId == null ? place() : place() + "/" + topicId;
  }

  /** Empty where there is none. */
  public Map<String, @Nullable Object> keyValues() {
    try {
      Map<String, @Nullable Object> values =
          RecordFormat.JSON.readValue(requireNonNullElse(key, "{}"), new TypeReference<>() {});
      return requireNonNullElse(values, Map.of());
    } catch (JsonProcessingException e) {
      return Map.of();
    }
  }

  DeadLetter withCause(String newCause) {
    return new DeadLetter(topic, partition, offset, table, seq, key, newCause, at, topicId);
  }

  public String place() {
    return topic + "/" + partition + "/" + offset;
  }

  public static String place(ConsumerRecord<?, ?> record) {
    return record.topic() + "/" + record.partition() + "/" + record.offset();
  }

  @Override
  public String toString() {
    return id();
  }
}
