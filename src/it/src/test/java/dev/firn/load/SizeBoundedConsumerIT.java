package dev.firn.load;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.testing.Servers;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.junit.jupiter.api.Test;

class SizeBoundedConsumerIT {
  private static final String TOPIC = "size-bounded";
  private static final int ROW_BYTES = 900_000;
  private static final int ROWS = 40;

  @Test
  void largeRowsThatCompressWellComeInBoundedBatchesEachOnceAndInOrder() throws Exception {
    String brokers = Servers.kafka().address();
    try (Admin admin = Admin.create(Map.of("bootstrap.servers", brokers));
        KafkaProducer<byte[], byte[]> producer =
            new KafkaProducer<>(
                Map.of("bootstrap.servers", brokers, "compression.type", "lz4"),
                new ByteArraySerializer(),
                new ByteArraySerializer())) {
      admin.createTopics(List.of(new NewTopic(TOPIC, 2, (short) 1))).all().get();
      for (int i = 0; i < 2 * ROWS; i++) {
        byte[] value = i % 7 == 0 ? null : new byte[ROW_BYTES];
        producer.send(new ProducerRecord<>(TOPIC, i % 2, null, value)).get();
      }
    }

    List<List<Long>> offsets = List.of(new ArrayList<>(), new ArrayList<>());
    try (SizeBoundedConsumer<byte[]> consumer =
        new SizeBoundedConsumer<>(
            Map.of("bootstrap.servers", brokers, "auto.offset.reset", "earliest"), 2000, e -> {})) {
      consumer.assign(List.of(new TopicPartition(TOPIC, 0), new TopicPartition(TOPIC, 1)));
      while (offsets.stream().anyMatch(read -> !read.contains(ROWS - 1L))) {
        long bytes = 0;
        for (ConsumerRecord<byte[], byte[]> record : consumer.poll(Duration.ofSeconds(1))) {
          offsets.get(record.partition()).add(record.offset());
          bytes += record.value() == null ? 0 : record.value().length;
        }
        assertThat(bytes).isLessThan(22_000_000);
      }
    }
    assertThat(offsets).containsOnly(LongStream.range(0, ROWS).boxed().toList());
  }
}
