package dev.firn.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.buffer.PipelineCluster;
import dev.firn.config.Settings;
import dev.firn.kafka.KafkaCheckup.Problem;
import dev.firn.standin.SharedStandIn;
import dev.firn.testing.Rig;
import dev.firn.testing.Servers;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.kafka.clients.admin.NewTopic;
import org.junit.jupiter.api.Test;

class TopicDurabilityIT {
  @Test
  void theCheckupReadsTheSettingsOfFirnsTopics() throws Exception {
    String name = "x" + UUID.randomUUID().toString().substring(0, 8);
    String address = Servers.kafka().address();
    Map<String, String> given = new HashMap<>(SharedStandIn.get().settings());
    given.putAll(Map.of("name", name, "kafka.brokers", address, "topic.in.match", name + ".*"));
    Settings settings = Settings.of(given);
    try (PipelineCluster cluster = new PipelineCluster(settings, address)) {
      String state = cluster.source("in").topics().state();
      Map<String, String> config =
          Map.of("cleanup.policy", "compact", "unclean.leader.election.enable", "true");
      cluster
          .admin()
          .createTopics(List.of(new NewTopic(state, 1, (short) 1).configs(config)))
          .all()
          .get();

      Rig.eventually(
          () ->
              assertThat(KafkaCheckup.of(cluster, settings))
                  .flatMap(Problem::commands)
                  .singleElement()
                  .asString()
                  .endsWith(
                      "--topic " + state + " --add-config unclean.leader.election.enable=false"));
    }
  }
}
