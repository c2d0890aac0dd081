package dev.firn.kamelet;

import dev.firn.buffer.PipelineCluster;
import dev.firn.buffer.format.ChunkMarker;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.apache.camel.Endpoint;
import org.apache.camel.Exchange;
import org.apache.camel.Message;
import org.apache.camel.Processor;
import org.apache.camel.support.ScheduledPollConsumer;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.NoOffsetForPartitionException;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Hands a route one batch of messages at a time, and commits only what it has taken. camel-kafka's
 * batching consumer cannot serve: it commits a batch that has failed.
 */
final class KameletKafkaConsumer extends ScheduledPollConsumer {
  private static final Logger LOG = LoggerFactory.getLogger(KameletKafkaConsumer.class);
  private static final Duration POLL = Duration.ofMillis(200);
  private static final int BATCH_RECORDS = 2000;

  /** How long a route may take over the rows of one chunk. */
  private static final Duration LONGEST_CHUNK = Duration.ofHours(2);

  private final PipelineCluster cluster;
  private final RecordMessageMapper mapper;
  private final String group;
  private final GroupOffsetBackup offsetBackup;
  private @Nullable KafkaConsumer<byte[], byte[]> kafka;

  KameletKafkaConsumer(
      Endpoint endpoint,
      Processor route,
      PipelineCluster cluster,
      RecordMessageMapper mapper,
      String group) {
    super(endpoint, route);
    this.cluster = cluster;
    this.mapper = mapper;
    this.group = group;
    this.offsetBackup = new GroupOffsetBackup(cluster, group, mapper.topics());
    setInitialDelay(0);
    setDelay(1);
    // A backoff of some seconds after a failure.
    setBackoffErrorThreshold(1);
    setBackoffMultiplier(2000);
  }

  @Override
  protected synchronized int poll() throws Exception {
    if (kafka == null) {
      offsetBackup.begin();
      mapper.begin();
      kafka = join();
    }
    ConsumerRecords<byte[], byte[]> records = fetch(kafka);

    // Also past transactions' markers, which retention would otherwise turn into a gap.
    Map<TopicPartition, OffsetAndMetadata> next = new HashMap<>(records.nextOffsets());
    List<ConsumerRecord<byte[], byte[]>> taken = throughFirstChunk(records, next, kafka);
    try {
      deliver(taken);
    } catch (Exception e) {
      for (TopicPartition partition : records.partitions()) {
        kafka.seek(partition, records.records(partition).get(0).offset());
      }
      throw e;
    }
    if (!next.isEmpty()) {
      kafka.commitSync(next);
    }
    offsetBackup.advance(next);
    taken.forEach(mapper::committed);
    return taken.size();
  }

  /** A chunk has so many rows that what follows it is left for the next poll. */
  private static List<ConsumerRecord<byte[], byte[]>> throughFirstChunk(
      ConsumerRecords<byte[], byte[]> records,
      Map<TopicPartition, OffsetAndMetadata> next,
      KafkaConsumer<byte[], byte[]> consumer) {
    List<ConsumerRecord<byte[], byte[]>> taken = new ArrayList<>();
    boolean hasChunk = false;
    for (TopicPartition partition : records.partitions()) {
      for (ConsumerRecord<byte[], byte[]> record : records.records(partition)) {
        if (hasChunk) {
          consumer.seek(partition, record.offset());
          next.put(partition, new OffsetAndMetadata(record.offset()));
          break;
        }
        taken.add(record);
        hasChunk = ChunkMarker.of(record) != null;
      }
    }
    return taken;
  }

  private ConsumerRecords<byte[], byte[]> fetch(KafkaConsumer<byte[], byte[]> consumer) {
    try {
      return consumer.poll(POLL);
    } catch (NoOffsetForPartitionException unknown) {
      offsetBackup.resume(unknown.partitions()).forEach(consumer::seek);
      return ConsumerRecords.empty();
    } catch (OffsetOutOfRangeException gap) {
      throw offsetBackup.gap("Kafka no longer has the next records of " + gap.partitions());
    }
  }

  private void deliver(List<ConsumerRecord<byte[], byte[]>> records) throws Exception {
    List<Message> messages = new ArrayList<>();
    for (ConsumerRecord<byte[], byte[]> record : records) {
      for (Iterator<Message> more = mapper.read(record, getEndpoint().getCamelContext()).iterator();
          more.hasNext(); ) {
        if (messages.size() == BATCH_RECORDS) {
          process(messages);
          messages = new ArrayList<>();
        }
        messages.add(more.next());
      }
    }
    if (!records.isEmpty()) {
      process(messages);
    }
  }

  private void process(List<Message> messages) throws Exception {
    Exchange batch = createExchange(true);
    batch.getMessage().setBody(messages);
    getProcessor().process(batch);
    if (batch.getException() != null) {
      throw batch.getException();
    }
  }

  private KafkaConsumer<byte[], byte[]> join() {
    Map<String, Object> config =
        cluster.strictConsumerConfig(
            group,
            Map.of(
                ConsumerConfig.MAX_POLL_RECORDS_CONFIG,
                BATCH_RECORDS,
                ConsumerConfig.MAX_POLL_INTERVAL_MS_CONFIG,
                (int) LONGEST_CHUNK.toMillis(),
                ConsumerConfig.FETCH_MAX_BYTES_CONFIG,
                4 * 1024 * 1024,
                ConsumerConfig.METADATA_MAX_AGE_CONFIG,
                1_000,
                ConsumerConfig.SESSION_TIMEOUT_MS_CONFIG,
                10_000));

    KafkaConsumer<byte[], byte[]> consumer = new KafkaConsumer<>(config);
    consumer.subscribe(mapper.topics());
    return consumer;
  }

  @Override
  protected void doStop() throws Exception {
    super.doStop();
    synchronized (this) {
      if (kafka != null) {
        kafka.close(CloseOptions.timeout(Duration.ofSeconds(2)));
        kafka = null;
      }
      mapper.close();
      try (offsetBackup) {
        offsetBackup.save();
      } catch (KafkaException e) {
        // The group's own offsets are committed. Should they expire, a few records come twice.
        LOG.debug("The offsets of {} were not copied to the journal", group, e);
      }
    }
  }
}
