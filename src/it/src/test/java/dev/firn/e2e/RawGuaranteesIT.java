package dev.firn.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.standin.ConnectorChannel;
import dev.firn.testing.RawRig;
import dev.firn.testing.Rig;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Random;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What raw topics promise across crashes, stops and a change of settings. */
class RawGuaranteesIT {
  @TempDir Path dir;
  private RawRig rig;

  @BeforeEach
  void open() throws Exception {
    rig = new RawRig(dir);
  }

  @AfterEach
  void close() throws Exception {
    rig.close();
  }

  @Test
  void eachRecordLandsOnceWhenOneOfTwoLoadersIsKilled() throws Exception {
    rig.block("t", "match", "@.t", "table", "@.T").set("kafka.session.timeout.ms", "6000");
    rig.create("t", 4);
    AtomicInteger sent = new AtomicInteger();
    try (var producer = RawRig.producer(Map.of());
        FirnProcess firn =
            new FirnProcess(dir.resolve("log"), "run", "--config", rig.settingsFile().toString())) {
      Runnable some =
          () -> {
            for (int i = 0; i < 200; i++) {
              int number = sent.incrementAndGet();
              var unused =
                  producer.send(
                      new ProducerRecord<>(
                          rig.topic("t"), number % 4, null, ("" + number).getBytes(UTF_8)));
            }
            producer.flush();
          };
      rig.start();
      String group = "f" + rig.name + ".t-load";
      Rig.eventually(
          () -> {
            some.run();
            assertThat(
                    rig.admin
                        .describeConsumerGroups(List.of(group))
                        .all()
                        .get()
                        .get(group)
                        .members())
                .hasSize(2)
                .allMatch(member -> member.assignment().topicPartitions().size() == 2);
          });
      int before = sent.get();
      Rig.eventually(
          () -> {
            some.run();
            assertThat(
                    rig.sql(
                        "SELECT DISTINCT RECORD_METADATA:partition::INT FROM T WHERE RECORD_CONTENT::INT > "
                            + before))
                .hasSize(4);
          });
      some.run();
      assertThat(firn.isAlive()).isTrue();
    }
    rig.send("t", "" + sent.incrementAndGet());
    rig.awaitState("t", "current");
    assertThat(rig.sql("SELECT COUNT(*), COUNT(DISTINCT RECORD_CONTENT::INT) FROM T"))
        .containsExactly(sent + "|" + sent);
  }

  @Test
  void whatRetentionTookIsAGapAndDeadLettersLandWholeOnceTheyCanBeRead() throws Exception {
    String rows =
        "SELECT RECORD_METADATA:offset::INT, RECORD_CONTENT::VARCHAR, RECORD_METADATA:key::VARCHAR, RECORD_METADATA:headers:h::VARCHAR FROM T ORDER BY 1";
    byte[] noise = new byte[4_200_000];
    new Random(1).nextBytes(noise);
    rig.block("t", "match", "@.t", "table", "@.T").create("t", 1);
    rig.send("t", "0");
    rig.send(
        new ProducerRecord<>(
            rig.topic("t"),
            0,
            "k".getBytes(UTF_8),
            "{secret".getBytes(UTF_8),
            List.of(new RecordHeader("h", "v".getBytes(UTF_8)))));
    rig.send("t", '"' + Base64.getEncoder().encodeToString(noise) + '"', "3");
    rig.start();
    rig.awaitState("t", "current");
    rig.stop();
    assertThat(rig.firn("dead-letters", "list").out())
        .containsPattern("t/0/1 .* not JSON")
        .containsPattern("t/0/2 .* too large")
        .doesNotContain("secret");

    rig.send("t", "4", "5", "6");
    TopicPartition partition = new TopicPartition(rig.topic("t"), 0);
    rig.admin.deleteRecords(Map.of(partition, RecordsToDelete.beforeOffset(6))).all().get();
    assertThat(rig.status("t").get("lag").asInt()).isOne();
    assertThat(rig.firn("dead-letters", "replay").code()).isZero();
    rig.block("t", "value-format", "text").start();
    rig.await(rows, "0|0|null|null", "1|{secret|k|v", "3|3|null|null", "6|6|null|null");
    Rig.eventually(
        () ->
            assertThat(rig.firn("dead-letters", "list").out())
                .contains("too large", "Gap: Kafka deleted offsets 4 to 5")
                .doesNotContain("t/0/1 "));

    assertThat(rig.firn("dead-letters", "discard", rig.topic("t") + "/0/2").out()).contains(": 1");
    assertThat(rig.status("t").get("state").asText()).isEqualTo("gap");
    rig.firn("dead-letters", "discard", "t.*");
    assertThat(rig.firn("status").code()).isZero();
  }

  @Test
  void importedSettingsCarryOnWhereTheConnectorStopped() throws Exception {
    String connector = "sink_" + rig.name;
    Map<TopicPartition, OffsetAndMetadata> offsets = new HashMap<>();
    for (String topic : List.of("v4", "v3", "files")) {
      rig.create(topic, 1);
      rig.send(topic, "0", "1", "2", "3");
      rig.sql("CREATE TABLE " + topic + " (RECORD_METADATA VARIANT, RECORD_CONTENT VARIANT)");
      offsets.put(new TopicPartition(rig.topic(topic), 0), new OffsetAndMetadata(1));
    }
    Rig.eventually(
        () -> rig.admin.alterConsumerGroupOffsets("connect-" + connector, offsets).all().get());
    connectorCommits("V4", connector + "_" + rig.topic("v4") + "_0", 2);
    connectorCommits("V3", rig.topic("v3") + "_0", 1);
    Path file =
        Files.writeString(
            dir.resolve("sink.json"),
            """
            {"name": "sink_@", "connector.class": "com.snowflake.kafka.connector.SnowflakeSinkConnector",
             "topics": "@.v4,@.v3,@.files", "snowflake.topic2table.map": "@.v4:v4,@.v3:v3,@.files:files",
             "snowflake.ingestion.method": "SNOWPIPE_STREAMING", "snowflake.schema.name": "@",
             "buffer.flush.time": "1", "buffer.size.bytes": "5000000", "buffer.count.records": "10000"}"""
                .replace("@", rig.name));
    Properties imported = new Properties();
    imported.load(new StringReader(Rig.command("import", file.toString()).out()));
    imported.stringPropertyNames().stream()
        .filter(key -> !imported.getProperty(key).contains("{{env:"))
        .forEach(key -> rig.set(key, imported.getProperty(key)));

    Map<String, Object> member = new HashMap<>(RawRig.clients());
    member.putAll(Map.of("group.id", "connect-" + connector, "enable.auto.commit", false));
    var bytes = new org.apache.kafka.common.serialization.ByteArrayDeserializer();
    try (var running = new KafkaConsumer<>(member, bytes, bytes)) {
      running.subscribe(List.of(rig.topic("v4")));
      Rig.eventually(() -> assertThat(running.poll(Duration.ofMillis(100))).isNotEmpty());
      rig.start();
      rig.awaitState("v4", "held");
    }
    String rows = "SELECT RECORD_CONTENT::INT FROM %s WHERE RECORD_METADATA IS NOT NULL ORDER BY 1";
    rig.await(rows.formatted("V4"), "3");
    rig.await(rows.formatted("V3"), "2", "3");
    rig.await(rows.formatted("FILES"), "1", "2", "3");
  }

  @ParameterizedTest
  @ValueSource(strings = {"copy", "snowpipe"})
  void aFileLoaderFillsATableThatWasThere(String loader) throws Exception {
    rig.set("snowflake.loader", loader).set("snowflake.file-interval", "200ms");
    rig.block("t", "match", "@.t", "table", "@.T").create("t", 1);
    rig.sql("CREATE TABLE T (ORIGIN VARCHAR DEFAULT 'kafka')");
    rig.send("t", "{\"n\":0.1234567890123456789012}", null);
    rig.start();
    rig.awaitState("t", "current");
    assertThat(
            rig.sql(
                "SELECT ORIGIN, TO_JSON(RECORD_CONTENT) FROM T ORDER BY RECORD_METADATA:offset::INT"))
        .containsExactly("kafka|{\"n\":0.1234567890123456789012}", "kafka|{}");
  }

  private void connectorCommits(String table, String channel, int offset) throws Exception {
    ConnectorChannel.commit(rig.name, table, channel, offset);
    rig.await("SELECT COUNT(*) FROM " + table, "1");
  }
}
