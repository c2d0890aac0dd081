package dev.firn.kafka;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import org.apache.commons.lang3.concurrent.BasicThreadFactory;
import org.apache.kafka.clients.producer.ProducerRecord;

/**
 * Gives records to a producer in their order, from a thread of its own. A producer compresses on
 * the thread that calls it, which takes as long as making the records does. For one caller.
 */
public final class BackgroundSender implements AutoCloseable {
  /** Enough to be worth a thread's waking, and little enough to stay in the processor's cache. */
  private static final int SLICE_BYTES = 256 * 1024;

  private final Consumer<ProducerRecord<byte[], byte[]>> producer;
  private final ExecutorService thread;
  private List<ProducerRecord<byte[], byte[]>> slice = new ArrayList<>();
  private long bytes;
  private Future<?> sending = CompletableFuture.completedFuture(null);

  public BackgroundSender(String name, Consumer<ProducerRecord<byte[], byte[]>> producer) {
    this.producer = producer;
    this.thread =
        Executors.newSingleThreadExecutor(
            BasicThreadFactory.builder().namingPattern(name).daemon(true).build());
  }

  /** Throws what the producer threw for an earlier record; none is sent after that. */
  public void send(ProducerRecord<byte[], byte[]> record) {
    slice.add(record);
    bytes += record.value().length;
    if (bytes >= SLICE_BYTES) {
      List<ProducerRecord<byte[], byte[]>> full = nextSlice();
      sending = thread.submit(() -> full.forEach(producer));
    }
  }

  /** Returns once the producer has every record. */
  public void drain() {
    nextSlice().forEach(producer);
  }

  private List<ProducerRecord<byte[], byte[]>> nextSlice() {
    KafkaClients.await(sending);
    List<ProducerRecord<byte[], byte[]>> next = slice;
    slice = new ArrayList<>();
    bytes = 0;
    return next;
  }

  @Override
  public void close() {
    thread.shutdownNow();
  }
}
