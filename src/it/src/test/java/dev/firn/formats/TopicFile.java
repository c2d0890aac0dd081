package dev.firn.formats;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.firn.testing.Rig;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.jspecify.annotations.Nullable;

/**
 * A topic of one partition as lines of JSON: its description, then its committed records. It uses
 * none of Firn's code. Records have no time, so that no retention removes them.
 */
record TopicFile(Head head, List<Line> records) {

  private static final ObjectMapper JSON =
      new ObjectMapper().setDefaultPropertyInclusion(JsonInclude.Include.NON_NULL);

  /**
   * @param compacted if so, the file has only each key's last record
   */
  record Head(String topic, String id, boolean compacted) {}

  /**
   * @param headers each as {@code name=value}
   * @param value where that gives back the very bytes; otherwise there is {@code base64}
   */
  record Line(
      long offset,
      @Nullable String key,
      List<String> headers,
      @Nullable JsonNode value,
      @Nullable String base64) {

    Line {
      value = value == null || value.isNull() ? null : value;
    }

    static Line of(ConsumerRecord<byte[], byte[]> record) {
      JsonNode json = record.value() == null ? null : exactly(new String(record.value(), UTF_8));
      return new Line(
          record.offset(),
          record.key() == null ? null : new String(record.key(), UTF_8),
          Stream.of(record.headers().toArray())
              .map(header -> header.key() + "=" + new String(header.value(), UTF_8))
              .toList(),
          json,
          json != null || record.value() == null
              ? null
              : Base64.getEncoder().encodeToString(record.value()));
    }

    private static @Nullable JsonNode exactly(String text) {
      try {
        JsonNode json = JSON.readTree(text);
        return !text.isEmpty() && json.toString().equals(text) ? json : null;
      } catch (JsonProcessingException other) {
        return null;
      }
    }

    String text() {
      return value != null
          ? value.toString()
          : new String(Base64.getDecoder().decode(base64), UTF_8);
    }

    ProducerRecord<byte[], byte[]> toRecord(String topic, UnaryOperator<String> edit) {
      byte[] other = base64 == null ? null : Base64.getDecoder().decode(base64);
      ProducerRecord<byte[], byte[]> record =
          new ProducerRecord<>(
              topic,
              0,
              key == null ? null : edit.apply(key).getBytes(UTF_8),
              value == null ? other : edit.apply(value.toString()).getBytes(UTF_8));
      for (String header : headers) {
        String[] parts = header.split("=", 2);
        record.headers().add(parts[0], edit.apply(parts[1]).getBytes(UTF_8));
      }
      return record;
    }
  }

  static TopicFile read(Path file) {
    try {
      List<String> lines = Files.readAllLines(file);
      List<Line> records = new ArrayList<>();
      for (String line : lines.subList(1, lines.size())) {
        records.add(JSON.readValue(line, Line.class));
      }
      return new TopicFile(JSON.readValue(lines.get(0), Head.class), records);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  void write(Path folder) throws IOException {
    Files.write(
        Files.createDirectories(folder).resolve(head.topic + ".jsonl"),
        Stream.concat(Stream.of(head), records.stream())
            .map(line -> JSON.valueToTree(line).toString())
            .toList());
  }

  /** Every topic of a broker but Kafka's own, by name. */
  static List<TopicFile> fetchAll(String broker) throws ExecutionException, InterruptedException {
    return fetchAll(Map.of("bootstrap.servers", broker));
  }

  static List<TopicFile> fetchAll(Map<String, Object> client)
      throws ExecutionException, InterruptedException {
    Map<String, Object> config = new HashMap<>(client);
    config.putAll(Map.of("isolation.level", "read_committed", "fetch.max.wait.ms", 10));
    try (Admin admin = Admin.create(client);
        KafkaConsumer<byte[], byte[]> reader =
            new KafkaConsumer<>(config, new ByteArrayDeserializer(), new ByteArrayDeserializer())) {
      List<TopicFile> topics = new ArrayList<>();
      for (String topic : admin.listTopics().names().get().stream().sorted().toList()) {
        String id =
            admin.describeTopics(List.of(topic)).allTopicNames().get().get(topic).topicId() + "";
        ConfigResource resource = new ConfigResource(ConfigResource.Type.TOPIC, topic);
        String cleanup =
            admin
                .describeConfigs(List.of(resource))
                .all()
                .get()
                .get(resource)
                .get("cleanup.policy")
                .value();
        topics.add(fetch(new Head(topic, id, cleanup.equals("compact")), reader));
      }
      return topics;
    }
  }

  private static TopicFile fetch(Head head, KafkaConsumer<byte[], byte[]> reader) {
    List<TopicPartition> partition = List.of(new TopicPartition(head.topic, 0));
    reader.assign(partition);
    reader.seekToBeginning(partition);
    long end = reader.endOffsets(partition).get(partition.get(0));
    Map<Object, Line> kept = new LinkedHashMap<>();
    while (reader.position(partition.get(0)) < end) {
      for (ConsumerRecord<byte[], byte[]> record : reader.poll(Duration.ofMillis(10))) {
        Line line = Line.of(record);
        Object key = head.compacted ? line.key : (Object) line.offset;
        kept.remove(key);
        if (!head.compacted || record.value() != null) {
          kept.put(key, line);
        }
      }
    }
    return new TopicFile(head, List.copyOf(kept.values()));
  }

  /**
   * Other records name the offsets of a topic that is not compacted. Those that it skips are ends
   * of transactions, so the same ends put each record at its offset again.
   */
  void send(KafkaProducer<byte[], byte[]> transactional, UnaryOperator<String> edit) {
    long next = 0;
    transactional.beginTransaction();
    for (Line line : records) {
      if (!head.compacted && line.offset != next) {
        transactional.commitTransaction();
        transactional.beginTransaction();
      }
      var receipt = transactional.send(line.toRecord(head.topic, edit));
      if (!head.compacted) {
        assertThat(receipt)
            .succeedsWithin(Rig.PATIENCE)
            .satisfies(sent -> assertThat(sent.offset()).as(head.topic).isEqualTo(line.offset));
      }
      next = line.offset + 1;
    }
    transactional.commitTransaction();
  }

  static JsonNode parse(String json) {
    try {
      return JSON.readTree(json);
    } catch (JsonProcessingException e) {
      throw new UncheckedIOException(e);
    }
  }
}
