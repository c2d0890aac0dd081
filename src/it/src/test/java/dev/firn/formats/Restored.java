package dev.firn.formats;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.buffer.DeadLetter;
import dev.firn.config.Settings;
import dev.firn.demo.Sandbox;
import dev.firn.standin.SharedStandIn;
import dev.firn.status.PipelineStage;
import dev.firn.status.SourceStatus;
import dev.firn.testing.Database;
import dev.firn.testing.RawRig;
import dev.firn.testing.Rig;
import dev.firn.testing.Servers;
import dev.firn.wiring.Pipeline;
import dev.firn.wiring.PipelineRunner;
import dev.firn.wiring.userroutes.UserRoutes;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.CreateTopicsResult;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.utils.Utils;

/**
 * A sample on the shared broker and stand-in. Its databases are gone: only their changes are left.
 */
final class Restored implements AutoCloseable {

  private final Sample sample;
  private final Path dir;
  private final ServerSocket noDatabase = socket();
  private final List<AutoCloseable> running = new ArrayList<>();
  private final Pipeline view;
  private final Connection warehouse;

  Restored(Sample sample, Path dir) throws Exception {
    this.sample = sample;
    this.dir = dir;
    UnaryOperator<String> newIds = restoreTopics();
    Map<String, String> account = SharedStandIn.get().settings();
    view = new Pipeline(Settings.of(settings("databases", account)));
    try (Pipeline plain = new Pipeline(Settings.of(account))) {
      warehouse = plain.snowflake().connect("test");
    }
    for (Path database : Sample.list(sample.warehouse())) {
      new DatabaseFiles(database).restore(warehouse, account, newIds, dir);
    }
  }

  static ServerSocket socket() throws IOException {
    return new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
  }

  /** Kafka chooses a topic's id, so the result puts the new ids in place of the stored ones. */
  private UnaryOperator<String> restoreTopics() throws Exception {
    List<TopicFile> topics = sample.topics();
    Map<String, String> ids = new HashMap<>();
    try (Admin admin = Admin.create(RawRig.clients())) {
      CreateTopicsResult made =
          admin.createTopics(topics.stream().map(Restored::newTopic).toList());
      for (TopicFile topic : topics) {
        ids.put(topic.head().id(), made.topicId(topic.head().topic()).get().toString());
      }
    }
    UnaryOperator<String> newIds =
        text -> ids.keySet().stream().reduce(text, (edited, id) -> edited.replace(id, ids.get(id)));
    try (KafkaProducer<byte[], byte[]> producer =
        RawRig.producer(Map.of("transactional.id", "restore-" + sample.name()))) {
      producer.initTransactions();
      topics.forEach(topic -> topic.send(producer, newIds));
    }
    return newIds;
  }

  static NewTopic newTopic(TopicFile topic) {
    return new NewTopic(topic.head().topic(), 1, (short) 1)
        .configs(Map.of("cleanup.policy", topic.head().compacted() ? "compact" : "delete"));
  }

  private Map<String, String> settings(String process, Map<String, String> account)
      throws IOException {
    Map<String, String> settings = new TreeMap<>(account);
    settings.putAll(sample.settings(process));
    settings.replaceAll(
        (key, value) -> value.replace("ADDRESS", "127.0.0.1:" + noDatabase.getLocalPort()));
    settings.put("kafka.brokers", Servers.kafka().address());
    settings.put("http.port", "0");
    return settings;
  }

  PipelineRunner start(String process, PipelineStage... stages) throws IOException {
    Pipeline pipeline =
        new Pipeline(
            Settings.of(settings(process, SharedStandIn.get().settings())),
            process.equals("topics")
                ? UserRoutes.read(List.of(sample.routes()), List.of())
                : UserRoutes.NONE);
    PipelineRunner runner = PipelineRunner.start(pipeline, Set.of(stages));
    running.add(
        () -> {
          try (pipeline) {
            runner.close();
          }
        });
    return runner;
  }

  void succeed(String process, String... arguments) throws IOException {
    Path file =
        Sandbox.writeSettings(
            dir.resolve("firn.properties"), settings(process, SharedStandIn.get().settings()));
    Rig.Ended ended =
        Rig.command(
            Stream.concat(Stream.of(arguments), Stream.of("--config", file.toString()))
                .toArray(String[]::new));
    assertThat(ended.code()).as(ended.toString()).isZero();
  }

  void send(ProducerRecord<byte[], byte[]> record) {
    try (KafkaProducer<byte[], byte[]> producer = RawRig.producer(Map.of())) {
      assertThat(producer.send(record)).succeedsWithin(Rig.PATIENCE);
    }
  }

  List<DeadLetter> letters(String source) {
    return view.buffer(source).deadLetters().list();
  }

  void awaitRefusalToLoad(String source, String culprit) {
    Rig.eventually(
        () ->
            assertThat(SourceStatus.read(view.buffer(source)).stage(PipelineStage.LOAD).problem())
                .contains(culprit, "format 99", "newer release"));
  }

  /** An object in Firn's own schema. */
  String own(String object) {
    return sample.name() + "." + sample.name() + "." + object;
  }

  /** The change log whose name starts so. */
  String log(String stem) throws SQLException {
    return own(show("LOG_" + stem + "%", "name"));
  }

  String comment(String log) throws SQLException {
    return show(log.substring(log.lastIndexOf('.') + 1), "comment");
  }

  private String show(String like, String column) throws SQLException {
    try (Statement statement = warehouse.createStatement();
        ResultSet table =
            statement.executeQuery(
                "SHOW TABLES LIKE '" + like + "' IN DATABASE " + sample.name())) {
      assertThat(table.next()).as(like).isTrue();
      return table.getString(column);
    }
  }

  List<String> sql(String sql) throws SQLException {
    if (sql.startsWith("SELECT")) {
      return Database.rows(warehouse, sql);
    }
    try (Statement statement = warehouse.createStatement()) {
      statement.execute(sql);
      return List.of();
    }
  }

  @Override
  public void close() throws IOException, SQLException {
    running.parallelStream().forEach(process -> Utils.closeQuietly(process, "the pipeline"));
    try (noDatabase;
        view) {
      warehouse.close();
    }
  }
}
