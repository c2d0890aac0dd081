package dev.firn.bench;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.firn.demo.Sandbox;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;

/** One run of tuned Kafka Connect standalone, on a class path that has nothing of Firn's. */
final class PeerWorker implements AutoCloseable {
  private static final String JSON = "org.apache.kafka.connect.json.JsonConverter";
  private static final String LOGGER = "-Dorg.slf4j.simpleLogger.";

  private final SharedServers lab;
  private final Debezium debezium;
  private final Path dir;
  private final String name;
  private final TopicPartition partition;
  private final ContenderProcess child;
  private String log = "";

  PeerWorker(SharedServers lab, Contender peer, Debezium debezium) throws Exception {
    this.lab = lab;
    this.debezium = debezium;
    dir = lab.folder(peer == Contender.PEER ? "peer" : "newest");
    name = dir.getFileName().toString();
    Map<String, String> connector = debezium.options(dir, peer);
    partition = new TopicPartition(name + "." + connector.get("table.include.list"), 0);
    lab.createTopic(partition.topic());

    Map<String, String> worker = new TreeMap<>();
    worker.put("bootstrap.servers", lab.brokers());
    worker.put("listeners", "http://127.0.0.1:0");
    worker.put("plugin.discovery", "service_load");
    worker.put("offset.storage.file.filename", Debezium.offsets(dir).toString());
    worker.put("key.converter", JSON);
    worker.put("key.converter.schemas.enable", "false");
    worker.put("value.converter", JSON);
    worker.put("value.converter.schemas.enable", "false");
    worker.put("producer.batch.size", "262144");
    worker.put("producer.linger.ms", "20");
    worker.put("producer.compression.type", "lz4");
    child =
        new ContenderProcess(
            new ProcessBuilder(
                ContenderProcess.tool("java"),
                ContenderProcess.HEAP,
                "-XX:+ExitOnOutOfMemoryError",
                LOGGER + "defaultLogLevel=warn",
                LOGGER + "log.io.debezium.relational.RelationalSnapshotChangeEventSource=info",
                "-cp",
                lab.builds().of(peer),
                "org.apache.kafka.connect.cli.ConnectStandalone",
                Sandbox.writeSettings(dir.resolve("worker.properties"), worker).toString(),
                Sandbox.writeSettings(dir.resolve("connector.properties"), connector).toString()),
            lab.log(name));
  }

  ContenderProcess child() {
    return child;
  }

  /** It has connected, and read the table's structure. */
  boolean hasBegunSnapshot() throws IOException {
    return log().contains("Snapshotting data");
  }

  /** The peer writes no transaction markers, so its end offset is a count. */
  long inKafka() throws Exception {
    requireTask();
    try {
      return lab.admin()
          .listOffsets(Map.of(partition, OffsetSpec.latest()))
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
  void requireTask() throws IOException {
    if (log().contains("Task is being killed")) {
      throw child.failure("has lost its task");
    }
  }

  private String log() throws IOException {
    if (Files.size(child.log()) != log.length()) {
      log = Files.readString(child.log(), ISO_8859_1);
    }
    return log;
  }

  /** Ends the worker, and checks that it has written no more than it should. */
  void requireExactly(long records) throws Exception {
    child.close();
    if (inKafka() != records) {
      throw child.failure("wrote " + inKafka() + " records for " + records);
    }
  }

  @Override
  public void close() throws IOException {
    child.close();
    debezium.data().dropSlot(name);
    lab.clear(dir);
  }
}
