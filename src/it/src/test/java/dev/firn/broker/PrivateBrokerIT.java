package dev.firn.broker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.firn.config.Settings;
import dev.firn.wiring.Pipeline;
import java.io.IOException;
import java.io.Reader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.SaslAuthenticationException;
import org.apache.kafka.common.errors.TimeoutException;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The broker of {@code kafka.brokers = embedded}, in a folder that holds other things too. */
class PrivateBrokerIT {

  @TempDir static Path shared;
  private static Settings settings;
  private static Pipeline pipeline;

  @BeforeAll
  static void start() throws IOException {
    Files.setPosixFilePermissions(shared, PosixFilePermissions.fromString("rwxr-xr-x"));
    Files.writeString(shared.resolve("notes.txt"), "for everyone");
    settings = Settings.of(Map.of("data.dir", shared.toString()));
    pipeline = new Pipeline(settings);
    pipeline.buffer("shop").createTableTopics(Map.of("rows", 1));
  }

  @AfterAll
  static void stop() {
    pipeline.close();
  }

  @Test
  void itsFilesAreTheOwnersAndTheSharedFolderStaysAsItWas() throws IOException {
    assertThat(mode("")).isEqualTo("rwxr-xr-x");
    assertThat(mode("kafka")).isEqualTo("rwx------");
    for (String secret : List.of("password", "client.properties", "kcat.conf")) {
      assertThat(mode("kafka/" + secret)).isEqualTo("rw-------");
    }
  }

  @Test
  void neitherListenerAnswersWithoutALogin() throws IOException {
    BrokerPorts ports = BrokerPorts.read(shared.resolve("kafka")).orElseThrow();
    Map.of(
            "bootstrap.servers",
            ports.address(),
            "bootstrap.controllers",
            BrokerPorts.HOST + ":" + ports.controller())
        .forEach(
            (listener, address) -> {
              try (Admin stranger =
                  Admin.create(
                      Map.of(
                          listener,
                          address,
                          "request.timeout.ms",
                          1000,
                          "default.api.timeout.ms",
                          1000))) {
                assertThatThrownBy(() -> stranger.describeCluster().clusterId().get())
                    .hasCauseInstanceOf(TimeoutException.class);
              }
            });
  }

  @Test
  void anOutsideReaderLogsInWithTheClientFileAndNoOtherPassword() throws Exception {
    Properties client = new Properties();
    try (Reader file = Files.newBufferedReader(shared.resolve("kafka/client.properties"))) {
      client.load(file);
    }
    try (Admin reader = Admin.create(client)) {
      assertThat(reader.describeCluster().nodes().get()).hasSize(1);
    }

    String password = Files.readString(shared.resolve("kafka/password"));
    client.compute("sasl.jaas.config", (key, jaas) -> jaas.toString().replace(password, "old"));
    try (Admin reader = Admin.create(client)) {
      assertThatThrownBy(() -> reader.listTopics().names().get())
          .hasCauseInstanceOf(SaslAuthenticationException.class);
    }
  }

  @Test
  void aCommandUsesTheBrokerThatRunsAlready() throws Exception {
    try (Pipeline command = new Pipeline(settings)) {
      Config config =
          command
              .cluster()
              .admin()
              .describeConfigs(List.of(new ConfigResource(ConfigResource.Type.TOPIC, "rows")))
              .all()
              .get()
              .get(new ConfigResource(ConfigResource.Type.TOPIC, "rows"));

      assertThat(config.get("flush.messages").value()).isEqualTo("1");
    }
  }

  private static String mode(String name) throws IOException {
    return PosixFilePermissions.toString(Files.getPosixFilePermissions(shared.resolve(name)));
  }
}
