package dev.firn.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.firn.broker.EmbeddedBroker;
import dev.firn.broker.SecuredListener;
import dev.firn.buffer.PipelineCluster;
import dev.firn.buffer.format.SchemaRegistryClient;
import dev.firn.config.Settings;
import dev.firn.demo.database.LocalEngine;
import dev.firn.status.PipelineStage;
import dev.firn.testing.Database;
import dev.firn.testing.Rig;
import dev.firn.testing.TestRegistry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Secrets that change under a running pipeline. */
class RotationIT {
  @TempDir Path dir;

  private String inFile(String name, String secret) throws IOException {
    return "{{file:" + Files.writeString(dir.resolve(name), secret + "\n") + "}}";
  }

  @ParameterizedTest
  @EnumSource(names = {"POSTGRES", "MYSQL"})
  void aPipelineOutlivesItsSecrets(LocalEngine engine) throws Exception {
    try (Rig rig = new Rig(engine)) {
      Database source = rig.source;
      String user = "rotor_" + source.name();
      source.execute(
          "CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)",
          (source.isPostgres()
                  ? "CREATE ROLE %s LOGIN SUPERUSER PASSWORD 'hunter1'"
                  : "CREATE USER %s IDENTIFIED BY 'hunter1'; GRANT ALL ON *.* TO %<s")
              .formatted(user));
      rig.set("source.src.user", user)
          .set("source.src.password", inFile("password", "hunter1"))
          .load();

      inFile("password", "hunt");
      source.execute(
          (source.isPostgres()
                  ? "ALTER ROLE %s PASSWORD 'hunter2'"
                  : "ALTER USER %s IDENTIFIED BY 'hunter2'")
              .formatted(user),
          "INSERT INTO t VALUES (2)");
      disconnect(source, user);
      Rig.eventually(
          () ->
              assertThat(rig.problem(PipelineStage.CAPTURE))
                  .contains("source.src.password")
                  .doesNotContain("hunt"));
      inFile("password", "hunter2");
      source.execute("INSERT INTO t VALUES (3)");

      rig.assertExact();
    }
  }

  private static void disconnect(Database source, String user) {
    if (source.isPostgres()) {
      source.execute(
          "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = '" + user + "'");
    } else {
      String sessions = "SELECT id FROM information_schema.processlist WHERE user = '" + user + "'";
      Rig.eventually(() -> source.query(sessions).forEach(id -> source.execute("KILL " + id)));
    }
  }

  @Test
  void oneClientOfKafkaOrARegistryTakesUpANewPassword() throws Exception {
    SecuredListener door = SecuredListener.in(dir.resolve("tls"));
    Map<String, String> given = new HashMap<>(door.settings());
    String jaas = given.get("kafka.sasl.jaas.config");
    given.put(
        "kafka.sasl.jaas.config", inFile("jaas", jaas.replace("password=\"", "password=\"old")));
    try (EmbeddedBroker unused = EmbeddedBroker.start(dir.resolve("kafka"), door.brokerSettings());
        TestRegistry server = new TestRegistry(dir.resolve("registry"), "ada:new")) {
      given.put("kafka.schema-registry", server.url());
      given.put("kafka.schema-registry-user", "ada");
      given.put("kafka.schema-registry-password", inFile("password", "old"));
      Settings settings = Settings.of(given);
      SchemaRegistryClient registry = SchemaRegistryClient.of(settings.kafka().registry());
      try (PipelineCluster cluster = new PipelineCluster(settings, settings.kafka().brokers())) {
        assertThatThrownBy(() -> cluster.admin().listTopics().names().get())
            .hasMessageContaining("Authentication failed");
        assertThatThrownBy(registry::check).hasMessageContaining("refused the login");

        inFile("jaas", jaas);
        inFile("password", "new");

        Rig.eventually(() -> assertThat(cluster.admin().listTopics().names().get()).isEmpty());
        registry.check();
      }
    }
  }
}
