package dev.firn.bench;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.firn.demo.Sandbox;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;

/** One run of a {@link Peer}. */
final class PeerWorker implements AutoCloseable {
  private static final String JSON = "org.apache.kafka.connect.json.JsonConverter";

  private final SharedServers lab;
  private final Debezium debezium;
  private final Path dir;
  private final String name;
  private final TopicPartition partition;
  private final ContenderProcess child;
  private long logBytes;

  PeerWorker(SharedServers lab, Peer peer, Debezium debezium) throws Exception {
    this.lab = lab;
    this.debezium = debezium;
    dir = lab.folder("peer");
    name = dir.getFileName().toString();
    Map<String, String> connector = debezium.options(dir, peer == Peer.TUNED);
    partition = new TopicPartition(name + "." + connector.get("table.include.list"), 0);
    lab.admin().createTopics(List.of(new NewTopic(partition.topic(), 1, (short) 1))).all().get();
    Map<String, String> worker = new TreeMap<>(peer.workerOptions());
    worker.putAll(
        Map.of(
            "bootstrap.servers",
            lab.brokers(),
            "listeners",
            "http://127.0.0.1:0",
            "plugin.discovery",
            "service_load",
            "key.converter",
            JSON,
            "value.converter",
            JSON,
            "offset.storage.file.filename",
            Debezium.offsets(dir).toString()));
    child =
        ContenderProcess.java(
            lab.log(name),
            "org.apache.kafka.connect.cli.ConnectStandalone",
            Sandbox.writeSettings(dir.resolve("worker.properties"), worker),
            Sandbox.writeSettings(dir.resolve("connector.properties"), connector));
  }

  ContenderProcess child() {
    return child;
  }

  boolean readsBacklog() {
    return debezium.readsBacklog();
  }

  /** The peer writes no transaction markers, so its end offset is a count. */
  long inKafka() throws Exception {
    requireTask();
    try {
      return lab.admin()
          .listOffsets(
              Map.of(partition, OffsetSpec.latest()),
              new ListOffsetsOptions(IsolationLevel.READ_COMMITTED))
          .partitionResult(partition)
          .get()
          .offset();
    } catch (ExecutionException e) {
      // The broker learns of a new topic a moment after the controller has made it.
      if (e.getCause() instanceof UnknownTopicOrPartitionException) {
        return 0;
      }
      throw e;
    }
  }

  /** A worker outlives its task. */
  private void requireTask() throws IOException {
    long bytes = Files.size(child.log());
    if (bytes != logBytes
        && Files.readString(child.log(), ISO_8859_1).contains("Task is being killed")) {
      throw child.failure("has lost its task");
    }
    logBytes = bytes;
  }

  /** Ends the worker, and checks that it has written no more than it should. */
  void requireExactly(long records) throws Exception {
    Thread.sleep(500);
    child.close();
    if (inKafka() != records) {
      throw child.failure("wrote " + inKafka() + " records for " + records);
    }
  }

  long storedBytes() throws Exception {
    return lab.storedBytes(name);
  }

  @Override
  public void close() throws IOException {
    child.close();
    debezium.data().dropSlot(name);
    lab.clear(dir);
  }
}
