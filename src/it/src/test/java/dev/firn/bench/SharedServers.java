package dev.firn.bench;

import dev.firn.broker.EmbeddedBroker;
import dev.firn.demo.database.LocalDatabase;
import dev.firn.demo.database.LocalEngine;
import dev.firn.demo.database.LocalMySql;
import dev.firn.demo.database.LocalPostgres;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.jspecify.annotations.Nullable;

/** What all contenders share: the broker, which runs in this process, and the database servers. */
final class SharedServers implements AutoCloseable {
  private static final String[] POSTGRES = {
    "fsync=off",
    "full_page_writes=off",
    "synchronous_commit=on",
    "autovacuum=off",
    "shared_buffers=512MB",
    "max_wal_size=8GB",
    "checkpoint_timeout=1d"
  };
  private static final String[] MYSQL = {
    "sync-binlog=0",
    "innodb-flush-log-at-trx-commit=2",
    "innodb-flush-method=nosync",
    "innodb-doublewrite=OFF",
    "innodb-buffer-pool-size=1G",
    "innodb-redo-log-capacity=1G",
    "default-time-zone=+00:00"
  };

  private final BenchOptions options;
  private final ContenderBuilds builds;
  private final TargetTable targets = new TargetTable();
  private final Path dir = Files.createTempDirectory("firn-bench");
  private final Map<LocalEngine, LocalDatabase> servers = new ConcurrentHashMap<>();
  private final AtomicInteger names = new AtomicInteger();
  private final AtomicBoolean closed = new AtomicBoolean();
  private @Nullable EmbeddedBroker broker;
  private @Nullable Admin admin;
  private @Nullable KafkaProducer<byte[], byte[]> producer;

  SharedServers(BenchOptions options, ContenderBuilds builds) throws IOException {
    this.builds = builds;
    this.options = options;
    Files.createDirectories(options.logs);
  }

  BenchOptions options() {
    return options;
  }

  ContenderBuilds builds() {
    return builds;
  }

  TargetTable targets() {
    return targets;
  }

  /** Like a cluster's broker, it leaves flushing to the system. */
  String brokers() throws IOException {
    if (broker == null) {
      broker =
          EmbeddedBroker.start(
              dir.resolve("kafka"),
              Map.of(
                  "log.flush.interval.messages",
                  "" + Long.MAX_VALUE,
                  "auto.create.topics.enable",
                  "false",
                  "log.segment.delete.delay.ms",
                  "1000"));
    }
    return broker.address();
  }

  Admin admin() throws IOException {
    if (admin == null) {
      admin =
          Admin.create(
              Map.of(
                  "bootstrap.servers",
                  brokers(),
                  "default.api.timeout.ms",
                  600_000,
                  "request.timeout.ms",
                  600_000));
    }
    return admin;
  }

  KafkaProducer<byte[], byte[]> producer() throws IOException {
    if (producer == null) {
      producer =
          new KafkaProducer<>(
              Map.of("bootstrap.servers", brokers(), "linger.ms", 0, "enable.idempotence", false),
              new ByteArraySerializer(),
              new ByteArraySerializer());
    }
    return producer;
  }

  void createTopic(String name) throws Exception {
    admin().createTopics(List.of(new NewTopic(name, 1, (short) 1))).all().get();
  }

  LocalDatabase server(LocalEngine engine) throws IOException {
    if (!servers.containsKey(engine)) {
      servers.put(
          engine,
          engine == LocalEngine.POSTGRES
              ? LocalPostgres.start(dir.resolve("postgres"), POSTGRES)
              : LocalMySql.start(dir.resolve("mysql"), MYSQL));
    }
    return servers.get(engine);
  }

  Dataset dataset(LocalEngine engine, TableProfile shape, int rows)
      throws IOException, SQLException {
    return new Dataset(server(engine), List.of(new BenchTable("orders", shape, rows)));
  }

  /** A new folder, whose name also suits a pipeline, a slot and the start of a topic's name. */
  Path folder(String kind) throws IOException {
    return Files.createDirectory(dir.resolve(kind + names.incrementAndGet()));
  }

  Path log(String name) {
    return options.logs.resolve(name + ".log").toAbsolutePath();
  }

  /** Removes a contender's folder and topics. */
  void clear(Path folder) throws IOException {
    try {
      List<String> topics =
          admin().listTopics().names().get().stream()
              .filter(topic -> topic.startsWith(folder.getFileName() + "."))
              .toList();
      admin().deleteTopics(topics).all().get();
    } catch (ExecutionException | InterruptedException e) {
      throw new IOException("The topics of " + folder.getFileName() + " could not be deleted", e);
    }
    delete(folder);
  }

  /** Also runs when the benchmark is interrupted. */
  @Override
  public synchronized void close() {
    if (closed.getAndSet(true)) {
      return;
    }
    servers.values().forEach(LocalDatabase::close);
    ProcessHandle.current().descendants().forEach(ProcessHandle::destroyForcibly);
    if (admin != null) {
      admin.close(Duration.ZERO);
    }
    if (producer != null) {
      producer.close(Duration.ZERO);
    }
    if (broker != null) {
      broker.close();
    }
    delete(dir);
  }

  private static void delete(Path folder) {
    try (Stream<Path> files = Files.walk(folder)) {
      files.sorted(Comparator.reverseOrder()).map(Path::toFile).forEach(File::delete);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
