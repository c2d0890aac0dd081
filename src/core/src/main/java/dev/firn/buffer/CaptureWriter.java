package dev.firn.buffer;

import dev.firn.buffer.format.ChangeEncoder;
import dev.firn.buffer.format.SchemaRegistryClient;
import dev.firn.buffer.state.CaptureStateUpdate;
import dev.firn.change.Change;
import dev.firn.config.KafkaSettings;
import java.time.Duration;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;

/** Writes batches of changes, each in one Kafka transaction with the state that it leads to. */
public final class CaptureWriter implements AutoCloseable {

  private final String stateTopic;
  private final KafkaProducer<byte[], byte[]> producer;
  private final ChangeEncoder encoder;

  CaptureWriter(SourceBuffer buffer) {
    stateTopic = buffer.topics().state();
    KafkaSettings settings = buffer.cluster().settings();
    SchemaRegistryClient registry =
        settings.avro() ? SchemaRegistryClient.of(settings.registry()) : null;
    if (registry != null) {
      // So that a wrong password ends `run` at its start, and not at the first change.
      registry.check();
    }
    encoder = new ChangeEncoder(buffer.cluster().maxMessageBytes(), registry);
    producer = buffer.cluster().producer(buffer.topics().transactionalId());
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
  @SuppressWarnings("FutureReturnValueIgnored") // A failed send fails the commit.
  public int send(Change change, String topic, int partitions) {
    ProducerRecord<byte[], byte[]> record = encoder.encode(change, topic, partitions);
    producer.send(record);
    return record.partition();
  }

  @SuppressWarnings("FutureReturnValueIgnored") // A failed send fails the commit.
  public void commit(CaptureStateUpdate update) {
    update.records(stateTopic).forEach(producer::send);
    producer.commitTransaction();
  }

  /** Leaves an open transaction to be aborted by the next writer, or by its time-out. */
  @Override
  public void close() {
    producer.close(Duration.ZERO);
  }
}
