package dev.firn.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.firn.config.Settings;
import dev.firn.demo.Sandbox;
import dev.firn.standin.SharedStandIn;
import dev.firn.status.PipelineStage;
import dev.firn.testing.Rig.Ended;
import dev.firn.wiring.Pipeline;
import dev.firn.wiring.PipelineRunner;
import dev.firn.wiring.userroutes.UserRoutes;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.utils.Utils;

/**
 * Raw topics on the shared broker and stand-in, with no database. Its name begins each topic's, and
 * is the schema of the tables; in settings and statements, {@code @} stands for it.
 */
public final class RawRig implements AutoCloseable {
  public final String name = "r" + UUID.randomUUID().toString().substring(0, 8);
  public final Admin admin = Admin.create(clients());

  private final Map<String, String> settings = new TreeMap<>(SharedStandIn.get().settings());
  private final KafkaProducer<byte[], byte[]> producer = producer(Map.of());
  private final Deque<AutoCloseable> running = new ArrayDeque<>();
  private final Path dir;
  private final Connection warehouse;

  public RawRig(Path dir) throws SQLException {
    this.dir = dir;
    settings.put("name", "f" + name);
    settings.put("kafka.brokers", Servers.kafka().address());
    settings.put("http.port", "0");
    warehouse = new Pipeline(Settings.of(settings)).snowflake().connect("test");
    sql("CREATE SCHEMA @");
    sql("USE SCHEMA @");
  }

  /** Keys and values in turn. */
  public RawRig block(String block, String... keysAndValues) {
    for (int i = 0; i < keysAndValues.length; i += 2) {
      set("topic." + block + "." + keysAndValues[i], keysAndValues[i + 1]);
    }
    return this;
  }

  public RawRig set(String key, String value) {
    settings.put(key, value.replace("@", name));
    return this;
  }

  public Path settingsFile() throws IOException {
    return Sandbox.writeSettings(dir.resolve("firn.properties"), settings);
  }

  /** Starts a loader beside any that are running. */
  public void start(Path... routes) {
    Pipeline pipeline =
        new Pipeline(Settings.of(settings), UserRoutes.read(List.of(routes), List.of()));
    running.push(pipeline);
    running.push(PipelineRunner.start(pipeline, EnumSet.allOf(PipelineStage.class)));
  }

  public void stop() {
    while (!running.isEmpty()) {
      Utils.closeQuietly(running.pop(), "the loader");
    }
  }

  public String topic(String suffix) {
    return name + "." + suffix;
  }

  public void create(String suffix, int partitions) {
    NewTopic topic = new NewTopic(topic(suffix), partitions, (short) 1);
    Rig.eventually(
        () ->
            admin
                .createTopics(List.of(topic.configs(Map.of("max.message.bytes", "20000000"))))
                .all()
                .get());
  }

  /** To the first partition, without keys. */
  public void send(String suffix, String... values) {
    for (String value : values) {
      send(
          new ProducerRecord<>(
              topic(suffix), 0, null, value == null ? null : value.getBytes(UTF_8)));
    }
  }

  public void send(ProducerRecord<byte[], byte[]> record) {
    assertThat(producer.send(record)).succeedsWithin(Rig.PATIENCE);
  }

  public static KafkaProducer<byte[], byte[]> producer(Map<String, Object> more) {
    Map<String, Object> config = new HashMap<>(clients());
    config.putAll(Map.of("linger.ms", 0, "max.request.size", 20_000_000));
    config.putAll(more);
    return new KafkaProducer<>(config, new ByteArraySerializer(), new ByteArraySerializer());
  }

  public static Map<String, Object> clients() {
    return Map.of("bootstrap.servers", Servers.kafka().address(), "retry.backoff.ms", 20);
  }

  /** Rows come with bars between their values. */
  public List<String> sql(String text) throws SQLException {
    String sql = text.replace("@", name);
    if (sql.matches("(?s)(SELECT|SHOW|DESC).*")) {
      return Database.rows(warehouse, sql);
    }
    try (Statement statement = warehouse.createStatement()) {
      statement.execute(sql);
      return List.of();
    }
  }

  public void await(String sql, String... rows) {
    Rig.eventually(() -> assertThat(sql(sql)).containsExactly(rows));
  }

  public Ended firn(String command, String... arguments) throws IOException {
    List<String> line = new ArrayList<>(List.of(command, "--config", settingsFile().toString()));
    line.addAll(List.of(arguments));
    return Rig.command(line.toArray(String[]::new));
  }

  /** The topic's entry in {@code status --json}. */
  public JsonNode status(String suffix) throws IOException {
    return firn("status", "--json").json().findParents("topic").stream()
        .filter(each -> each.get("topic").asText().equals(topic(suffix)))
        .findFirst()
        .orElseThrow();
  }

  public void awaitState(String suffix, String state) {
    Rig.eventually(() -> assertThat(status(suffix).get("state").asText()).isEqualTo(state));
  }

  @Override
  public void close() throws SQLException {
    SharedStandIn.get().faults().reset();
    stop();
    producer.close();
    admin.close();
    warehouse.close();
  }
}
