package dev.firn.ops.ingest;

import dev.firn.buffer.PipelineCluster;
import dev.firn.buffer.SourceBuffer;
import dev.firn.config.properties.SettingsException;
import dev.firn.kafka.KafkaFaults;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.ReentrantLock;
import org.apache.camel.util.ObjectHelper;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Writes a request's records to Kafka: one alone, and several in a transaction. */
final class IngestProducer implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(IngestProducer.class);
  private static final int TIMEOUT_MILLIS = 10_000;

  private final PipelineCluster cluster;
  private final String topic;
  private final String transactionalId;
  private final ReentrantLock transaction = new ReentrantLock(true);
  private final Semaphore probePermit = new Semaphore(1);
  private @Nullable Future<?> creation;
  private @Nullable KafkaProducer<byte[], byte[]> plain;
  private @Nullable KafkaProducer<byte[], byte[]> transactional;
  private volatile boolean failing;

  IngestProducer(PipelineCluster cluster, String topic, String transactionalId) {
    this.cluster = cluster;
    this.topic = topic;
    this.transactionalId = transactionalId;
  }

  /** Begins to make the topic, where it is missing. */
  synchronized Future<?> createTopic() {
    if (creation == null) {
      SourceBuffer buffer = cluster.source("ingest");
      FutureTask<?> task =
          new FutureTask<>(
              () -> buffer.createTableTopics(Map.of(topic, buffer.partitions())), null);
      Thread thread = new Thread(task, "create " + topic);
      thread.setDaemon(true);
      thread.start();
      creation = task;
    }
    return creation;
  }

  /** Returns once Kafka has all of them. */
  void write(List<ProducerRecord<byte[], byte[]>> records) {
    // While Kafka is away, one request at a time waits for it, and the rest hear at once.
    boolean isProbe = failing;
    if (isProbe && !probePermit.tryAcquire()) {
      throw unavailable();
    }
    try {
      createTopic().get(TIMEOUT_MILLIS, TimeUnit.MILLISECONDS);
      if (records.size() == 1) {
        plain().send(records.get(0)).get(TIMEOUT_MILLIS, TimeUnit.MILLISECONDS);
      } else {
        writeInTransaction(records);
      }
      if (isProbe) {
        LOG.info("Ingest into {} works again", topic);
        failing = false;
      }
    } catch (ExecutionException
        | TimeoutException
        | KafkaException
        | IllegalStateException
        | SettingsException e) {
      throw explain(e);
    } catch (InterruptedException stopping) {
      Thread.currentThread().interrupt();
      throw unavailable();
    } finally {
      if (isProbe) {
        probePermit.release();
      }
    }
  }

  private void writeInTransaction(List<ProducerRecord<byte[], byte[]>> records)
      throws InterruptedException, ExecutionException, TimeoutException {
    if (!transaction.tryLock(TIMEOUT_MILLIS, TimeUnit.MILLISECONDS)) {
      throw unavailable();
    }
    KafkaProducer<byte[], byte[]> producer = transactional;
    transactional = null;
    try {
      if (producer == null) {
        producer = cluster.impatientProducer(transactionalId);
        producer.initTransactions();
      }
      producer.beginTransaction();
      for (ProducerRecord<byte[], byte[]> record : records) {
        Future<RecordMetadata> receipt = producer.send(record);
        if (receipt.isDone()) {
          receipt.get(0, TimeUnit.SECONDS);
        }
      }
      producer.commitTransaction();
      transactional = producer;
    } finally {
      if (transactional == null && producer != null) {
        producer.close(Duration.ofSeconds(1));
      }
      transaction.unlock();
    }
  }

  private synchronized KafkaProducer<byte[], byte[]> plain() {
    if (plain == null) {
      plain = cluster.impatientProducer(null);
    }
    return plain;
  }

  private Rejection explain(Exception failure) {
    if (ObjectHelper.getException(RecordTooLargeException.class, failure) != null) {
      return new Rejection(
          413, "Nothing was stored. A record is larger than the topic's max.message.bytes.");
    }
    if (!failing) {
      String cause =
          failure instanceof TimeoutException
              ? "Kafka does not answer. Check kafka.brokers, and that it is up."
              : KafkaFaults.explain(new KafkaException(failure), cluster.brokers()).getMessage();
      LOG.warn("Ingest into {} answers 503: {}", topic, cause);
    }
    failing = true;
    // What was refused must not arrive minutes later.
    reset();
    return unavailable();
  }

  private static Rejection unavailable() {
    return new Rejection(503, "Kafka has not confirmed the records. Send them again later.");
  }

  private synchronized void reset() {
    if (creation != null && creation.isDone()) {
      creation = null;
    }
    if (plain != null) {
      plain.close(Duration.ZERO);
      plain = null;
    }
  }

  @Override
  public void close() {
    reset();
    transaction.lock();
    try {
      if (transactional != null) {
        transactional.close(Duration.ZERO);
      }
    } finally {
      transaction.unlock();
    }
  }
}
