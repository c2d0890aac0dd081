package dev.firn.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.broker.EmbeddedBroker;
import dev.firn.broker.SecuredListener;
import dev.firn.demo.database.LocalEngine;
import dev.firn.testing.Rig;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ScramCredentialInfo;
import org.apache.kafka.clients.admin.ScramMechanism;
import org.apache.kafka.clients.admin.UserScramCredentialUpsertion;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A real broker that takes only TLS on the ports that Firn is given, and limits new topics. */
class SecuredKafkaIT {
  private static final String SCRAM =
      "org.apache.kafka.common.security.scram.ScramLoginModule required username=\"ada\" password=\"%s\";";

  @TempDir static Path dir;

  private static SecuredListener door;
  private static EmbeddedBroker broker;
  private static String mutualTls;

  @BeforeAll
  static void startBroker() throws Exception {
    door = SecuredListener.in(dir.resolve("door"));
    mutualTls = SecuredListener.in(dir.resolve("stranger")).settings().get("kafka.brokers");
    Map<String, String> settings = new HashMap<>(door.brokerSettings());
    settings.merge("listeners", ",SSL://" + mutualTls, String::concat);
    settings.put("listener.name.ssl.ssl.client.auth", "required");
    settings.put("ssl.truststore.type", "PEM");
    settings.put("ssl.truststore.location", door.settings().get("kafka.ssl.truststore.location"));
    settings.put("sasl.enabled.mechanisms", "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512");
    settings.put("log.flush.interval.messages", "" + Long.MAX_VALUE);
    settings.put("create.topic.policy.class.name", HostedTopicPolicy.class.getName());
    for (String bits : List.of("256", "512")) {
      settings.put(
          "listener.name.sasl_ssl.scram-sha-" + bits + ".sasl.jaas.config", SCRAM.formatted(""));
    }
    broker = EmbeddedBroker.start(dir.resolve("kafka"), settings);
    try (Admin admin = Admin.create(Map.of("bootstrap.servers", broker.address()))) {
      for (ScramMechanism mechanism :
          List.of(ScramMechanism.SCRAM_SHA_256, ScramMechanism.SCRAM_SHA_512)) {
        admin
            .alterUserScramCredentials(
                List.of(
                    new UserScramCredentialUpsertion(
                        "ada", new ScramCredentialInfo(mechanism, 4096), "s3cret")))
            .all()
            .get();
      }
    }
  }

  @AfterAll
  static void stopBroker() {
    broker.close();
  }

  @Test
  void everyStageAndCommandLogsInEachWay() throws IOException {
    try (Rig rig = new Rig(LocalEngine.POSTGRES)) {
      rig.source.execute("CREATE TABLE t (id int PRIMARY KEY)", "INSERT INTO t VALUES (1)");
      door.settings().forEach(rig::set);
      rig.set("kafka.sasl.mechanism", "SCRAM-SHA-512")
          .set("kafka.sasl.jaas.config", SCRAM.formatted("s3cret"))
          .load();

      rig.set("kafka.sasl.mechanism", "SCRAM-SHA-256").source.execute("INSERT INTO t VALUES (2)");
      rig.assertExact();
      door.settings().forEach(rig::set);
      rig.source.execute("INSERT INTO t VALUES (3)");
      rig.assertExact();
      rig.set("kafka.brokers", mutualTls)
          .set("kafka.security.protocol", "SSL")
          .set("kafka.ssl.keystore.type", "PEM")
          .set("kafka.ssl.keystore.location", door.brokerSettings().get("ssl.keystore.location"))
          .source
          .execute("INSERT INTO t VALUES (4)");
      rig.assertExact();

      assertThat(rig.warehouse("SELECT SUM(ID) FROM T")).containsExactly("10");
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "kafka.sasl.jaas.config|org.apache.kafka.common.security.plain.PlainLoginModule required username=\"firn\" password=\"wr0ng\";|kafka.sasl.",
        "kafka.sasl.jaas.config|org.apache.kafka.common.security.plain.PlainLoginModule required username=\"firn\" password wr0ng|kafka.sasl.jaas.config",
        "kafka.sasl.jaas.config|org.apache.kafka.common.security.plain.PlainLoginModule required username=firn password=a wr0ng;|kafka.sasl.jaas.config",
        "kafka.ssl.truststore.location|DIR/stranger/certificate.pem|kafka.ssl.",
        "kafka.ssl.truststore.location|DIR/missing.pem|missing.pem",
        "kafka.max.request.size|50000000|kafka.max.request.size"
      })
  void aRefusedSettingEndsRunAndShowsNoPassword(String key, String value, String named)
      throws IOException {
    try (Rig rig = new Rig(LocalEngine.POSTGRES)) {
      door.settings().forEach(rig::set);
      rig.set(key, value.replace("DIR", dir.toString()));

      Rig.Ended run = Assertions.assertTimeoutPreemptively(Rig.PATIENCE, () -> rig.firn("run"));

      assertThat(run.code()).as(run.err()).isEqualTo(2);
      assertThat(run.err()).contains(named).doesNotContain("wr0ng");
      if (named.equals("kafka.sasl.")) {
        rig.set("topic.raw.match", "raw");
        Rig.Ended load =
            Assertions.assertTimeoutPreemptively(
                Rig.PATIENCE, () -> rig.firn("run", "--only", "load"));
        assertThat(load.err()).contains("Kafka refused the login");
      }
    }
  }
}
