package dev.firn.buffer;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.firn.buffer.format.ChangeEncoder;
import dev.firn.buffer.format.ChunkMarker;
import dev.firn.buffer.format.RecordFormat;
import dev.firn.buffer.format.SchemaRegistryClient;
import dev.firn.buffer.state.CaptureStateUpdate;
import dev.firn.change.Change;
import dev.firn.change.ChunkTally;
import dev.firn.config.KafkaSettings;
import dev.firn.kafka.BackgroundSender;
import dev.firn.kafka.KafkaClients;
import dev.firn.warehouse.chunk.Chunk;
import dev.firn.warehouse.chunk.NumberedChunk;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Future;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.header.Header;

/** Writes batches of changes, each in one Kafka transaction with the state that it leads to. */
public final class CaptureWriter implements AutoCloseable {

  private final String stateTopic;
  private final String chunkTopic;
  private final KafkaProducer<byte[], byte[]> producer;
  private final BackgroundSender changes;
  private final ChangeEncoder encoder;

  @SuppressWarnings("FutureReturnValueIgnored") // A failed send fails the commit.
  CaptureWriter(SourceBuffer buffer) {
    stateTopic = buffer.topics().state();
    chunkTopic = buffer.topics().chunks();
    KafkaSettings settings = buffer.cluster().settings();
    SchemaRegistryClient registry =
        settings.avro() ? SchemaRegistryClient.of(settings.registry()) : null;
    if (registry != null) {
      // So that a wrong password ends `run` at its start, and not at the first change.
      registry.check();
    }
    encoder = new ChangeEncoder(buffer.cluster().maxMessageBytes(), registry);
    producer = buffer.cluster().producer(buffer.topics().transactionalId());
    changes = new BackgroundSender("sender of " + buffer.topics().source(), producer::send);
    try {
      producer.initTransactions();
    } catch (RuntimeException e) {
      close();
      throw e;
    }
  }

  public void begin() {
    producer.beginTransaction();
  }

  /** Sends a change to its key's partition, as Kafka's own partitioner would, and returns that. */
  public int send(Change change, String topic, int partitions) {
    ProducerRecord<byte[], byte[]> record = encoder.encode(change, topic, partitions);
    changes.send(record);
    return record.partition();
  }

  /**
   * Sends a chunk, and its marker to each partition of its table's topic.
   *
   * @param before the table's chunks so far
   * @return the same with this one
   */
  @SuppressWarnings("FutureReturnValueIgnored") // A failed send fails the commit.
  public ChunkTally send(NumberedChunk numbered, ChunkTally before, String topic, int partitions) {
    changes.drain();
    Chunk chunk = numbered.chunk();
    List<Header> headers =
        List.of(
            RecordFormat.VERSION_STAMP,
            RecordFormat.header(RecordFormat.SEQ_HEADER, numbered.lastSeq()));
    Future<RecordMetadata> sent =
        producer.send(
            new ProducerRecord<>(chunkTopic, 0, topic.getBytes(UTF_8), chunk.file(), headers));
    producer.flush();
    ChunkTally tally =
        before.plus(
            numbered.lastSeq(),
            chunk.rows(),
            chunk.file().length,
            KafkaClients.await(sent).offset());
    ChunkMarker marker =
        new ChunkMarker(
            tally,
            chunk.rows(),
            numbered.time(),
            numbered.schema().version(),
            chunk.hasNullOverflow(),
            partitions);
    for (int partition = 0; partition < partitions; partition++) {
      producer.send(marker.record(topic, partition));
    }
    return tally;
  }

  @SuppressWarnings("FutureReturnValueIgnored") // A failed send fails the commit.
  public void commit(CaptureStateUpdate update) {
    changes.drain();
    update.records(stateTopic).forEach(producer::send);
    producer.commitTransaction();
  }

  /** Leaves an open transaction to be aborted by the next writer, or by its time-out. */
  @Override
  public void close() {
    changes.close();
    producer.close(Duration.ZERO);
  }
}
