package dev.firn.debeziumtopic;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.buffer.SourceBuffer;
import dev.firn.config.Settings;
import dev.firn.demo.Sandbox;
import dev.firn.kafka.ClusterMetadata;
import dev.firn.standin.SharedStandIn;
import dev.firn.status.PipelineStage;
import dev.firn.testing.Database;
import dev.firn.testing.Rig;
import dev.firn.testing.Servers;
import dev.firn.wiring.Pipeline;
import dev.firn.wiring.PipelineRunner;
import dev.firn.wiring.userroutes.UserRoutes;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.Header;

/** Someone else's producer, and a pipeline that keeps its topics as tables under {@code feed}. */
final class ExternalDebezium implements AutoCloseable {
  final String name = "x" + UUID.randomUUID().toString().substring(0, 8);
  final Map<String, String> settings = new TreeMap<>(SharedStandIn.get().settings());
  UserRoutes routes = UserRoutes.NONE;
  private final Path dir;
  private final KafkaProducer<byte[], byte[]> producer;
  private final Admin admin = Admin.create(Map.of("bootstrap.servers", Servers.kafka().address()));
  private final Pipeline view;
  private final Connection warehouse;
  private final Set<String> topics = new HashSet<>();
  private Pipeline pipeline;
  private PipelineRunner runner;

  ExternalDebezium(Path dir) throws SQLException {
    this.dir = dir;
    settings.putAll(
        Map.of(
            "name",
            name,
            "kafka.brokers",
            Servers.kafka().address(),
            "apply.interval",
            "200ms",
            "http.port",
            "0",
            "topic.feed.match",
            topic("*"),
            "topic.feed.as",
            "debezium",
            "topic.feed.table",
            "W_" + name + ".{table}"));
    view = new Pipeline(Settings.of(settings));
    producer = view.cluster().producer(null);
    warehouse = view.snowflake().connect("test");
    try (Statement statement = warehouse.createStatement()) {
      statement.execute("CREATE SCHEMA W_" + name);
    }
  }

  String topic(String last) {
    return "in-" + name + ".shop." + last;
  }

  void rule(String table, String setting, String value) {
    settings.put("table." + table + ".match", "feed.*." + table);
    settings.put("table." + table + "." + setting, value);
  }

  void start() {
    pipeline = new Pipeline(Settings.of(settings), routes);
    runner = PipelineRunner.start(pipeline, EnumSet.allOf(PipelineStage.class));
  }

  void stop() {
    if (runner != null) {
      runner.close();
      pipeline.close();
      runner = null;
    }
  }

  void create(String topic, int partitions) {
    create(topic, partitions, Map.of());
  }

  void create(String topic, int partitions, Map<String, String> config) {
    Rig.eventually(
        () ->
            admin
                .createTopics(
                    List.of(new NewTopic(topic(topic), partitions, (short) 1).configs(config)))
                .all()
                .get());
    topics.add(topic);
  }

  /** Uses up offsets that no reader gets a record for. */
  void leaveHole(String topic) throws Exception {
    try (KafkaProducer<byte[], byte[]> aborting = view.cluster().producer(name)) {
      aborting.initTransactions();
      aborting.beginTransaction();
      aborting.send(new ProducerRecord<>(topic(topic), 0, new byte[1], new byte[1])).get();
      aborting.abortTransaction();
    }
  }

  /** The key, headers and value of each record in Firn's own topics. */
  List<String> ownRecords() {
    ClusterMetadata cluster = new ClusterMetadata(view.cluster());
    List<TopicPartition> partitions =
        cluster.partitions(cluster.topics(topic -> topic.startsWith(name + ".")).keySet());
    Map<TopicPartition, Long> ends = cluster.ends(partitions);
    List<String> records = new ArrayList<>();
    try (KafkaConsumer<byte[], byte[]> reader = view.cluster().reader()) {
      reader.assign(partitions);
      while (partitions.stream().anyMatch(each -> reader.position(each) < ends.get(each))) {
        for (ConsumerRecord<byte[], byte[]> record : reader.poll(Duration.ofMillis(50))) {
          records.add(
              Stream.concat(
                      Stream.of(record.key(), record.value()),
                      Stream.of(record.headers().toArray()).map(Header::value))
                  .filter(Objects::nonNull)
                  .map(part -> new String(part, UTF_8))
                  .collect(Collectors.joining(" ")));
        }
      }
    }
    return records;
  }

  void delete(String topic) throws Exception {
    admin.deleteTopics(List.of(topic(topic))).all().get();
    topics.remove(topic);
  }

  void expire(String topic, long before) throws Exception {
    admin
        .deleteRecords(
            Map.of(new TopicPartition(topic(topic), 0), RecordsToDelete.beforeOffset(before)))
        .all()
        .get();
  }

  /** JSON may be written with single quotes. */
  void send(String topic, String key, String value) {
    send(topic, 0, bytes(key), bytes(value));
  }

  @SuppressWarnings("FutureReturnValueIgnored")
  void send(String topic, int partition, byte[] key, byte[] value) {
    if (!topics.contains(topic)) {
      create(topic, 1);
    }
    producer.send(new ProducerRecord<>(topic(topic), partition, key, value));
    producer.flush();
  }

  static byte[] bytes(String json) {
    return json == null ? null : json.replace('\'', '"').getBytes(UTF_8);
  }

  Rig.Ended firn(String... arguments) throws IOException {
    Path file = Sandbox.writeSettings(dir.resolve("firn.properties"), settings);
    return Rig.command(
        Stream.concat(Stream.of(arguments), Stream.of("--config", file.toString()))
            .toArray(String[]::new));
  }

  /** Waits until all that was sent has been applied or set aside. */
  void settle() throws IOException {
    Rig.Ended verify = firn("verify", "--wait", Rig.PATIENCE.toSeconds() + "s");
    boolean onlyLetters =
        verify.code() == 3
            && verify
                .err()
                .lines()
                .filter(line -> line.startsWith("firn: "))
                .allMatch(line -> line.contains("went to the dead-letter queue"));
    if (verify.code() != 0 && !onlyLetters) {
      throw new AssertionError(verify + "\n" + firn("status").out());
    }
  }

  List<String> rows(String sql) throws SQLException {
    return Database.rows(warehouse, sql);
  }

  /**
   * A query's result, exactly as {@code firn sql} prints it. The query has {@code %s} for the
   * schema.
   */
  String json(String sql) throws IOException {
    Rig.Ended ended = firn("sql", "--format", "json", sql.formatted("W_" + name));
    assertThat(ended.code()).as(ended.err()).isZero();
    return ended.out().strip();
  }

  List<String> columns(String table) throws SQLException {
    return rows("DESCRIBE TABLE " + table).stream()
        .map(row -> row.split("\\|", -1))
        .filter(row -> !row[0].startsWith("_FIRN_") || row[0].startsWith("_FIRN_NEW"))
        .map(row -> row[0] + " " + row[1].replaceFirst("(VARCHAR|BINARY).*", "$1"))
        .toList();
  }

  SourceBuffer buffer() {
    return view.buffer("feed");
  }

  @Override
  public void close() throws SQLException {
    stop();
    try (view;
        admin;
        producer) {
      warehouse.close();
    }
  }
}
