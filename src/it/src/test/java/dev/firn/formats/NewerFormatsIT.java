package dev.firn.formats;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.firn.demo.Sandbox;
import dev.firn.testing.RawRig;
import dev.firn.testing.Rig;
import dev.firn.testing.Servers;
import dev.firn.testing.TestRegistry;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** {@link StoredFormatsIT} has the refusals that need a running pipeline. */
class NewerFormatsIT {

  private static final String FIX = "Run the newer release";

  @TempDir Path dir;

  @ParameterizedTest
  @CsvSource({
    "erp-state, status",
    "erp-board, status",
    "journal, status",
    "erp-dead-letters, dead-letters list",
    "clicks-board, status"
  })
  void aCommandRefusesANewerRecord(String suffix, String command) throws Exception {
    String name = "n" + UUID.randomUUID().toString().substring(0, 8);
    String topic = name + "." + suffix;
    ProducerRecord<byte[], byte[]> record =
        new ProducerRecord<>(topic, "position".getBytes(UTF_8), "unheard of".getBytes(UTF_8));
    record.headers().add("firn.format", "99".getBytes(UTF_8));
    try (Admin admin = Admin.create(RawRig.clients());
        KafkaProducer<byte[], byte[]> producer = RawRig.producer(Map.of())) {
      admin.createTopics(List.of(new NewTopic(topic, 1, (short) 1))).all().get();
      producer.send(record).get();
    }

    Rig.Ended ended =
        firn(command, Map.of("name", name, "kafka.brokers", Servers.kafka().address()));

    assertThat(ended.code()).as(ended.toString()).isNotZero();
    assertThat(ended.err()).contains(topic, "format 99", FIX);
  }

  @Test
  void aNewerDataDirectoryIsLeftAsItIs() throws Exception {
    Path kafka = Files.createDirectories(dir.resolve("data/kafka"));
    Path file = Files.writeString(kafka.resolve("broker.properties"), "format=99\n");

    Rig.Ended ended = firn("status", Map.of("data.dir", dir.resolve("data").toString()));

    assertThat(ended.code()).isNotZero();
    assertThat(ended.err()).contains("broker.properties", "format 99", FIX);
    assertThat(file).hasContent("format=99");
    assertThat(kafka.resolve("log")).doesNotExist();
  }

  @Test
  void aNewerSandboxIsLeftAsItIs() throws Exception {
    Path home = Files.createDirectories(dir.resolve("snowflake"));
    Path file = Files.writeString(home.resolve("account.properties"), "version=99\n");

    assertThatThrownBy(() -> Sandbox.start(dir)).hasMessageContainingAll("format 99", FIX);
    assertThat(Sample.list(home)).containsExactly(file);
  }

  @Test
  void aNewerRegistryIsRefused() throws Exception {
    Files.writeString(dir.resolve("schemas.json"), "{\"format\":99,\"versions\":\"unheard of\"}");

    assertThatThrownBy(() -> new TestRegistry(dir, null)).hasMessageContainingAll("format 99", FIX);
  }

  private Rig.Ended firn(String command, Map<String, String> more) throws Exception {
    Map<String, String> settings = new TreeMap<>(more);
    settings.putAll(
        Map.of(
            "topic.erp.match",
            "absent.*",
            "topic.erp.as",
            "debezium",
            "topic.clicks.match",
            "absent"));
    List<String> line = new ArrayList<>(List.of(command.split(" ")));
    line.addAll(
        List.of(
            "--config",
            Sandbox.writeSettings(dir.resolve("firn.properties"), settings).toString()));
    return Rig.command(line.toArray(String[]::new));
  }
}
