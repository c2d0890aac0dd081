package dev.firn.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.kafka.KafkaCheckup.Problem;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TopicDurabilityTest {

  @ParameterizedTest
  @CsvSource({
    "3, 3, min.insync.replicas, 2,",
    "3, 3, min.insync.replicas, 1, --entity-default --add-config min.insync.replicas=2",
    "2, 2, min.insync.replicas, 1,",
    "5, 2, min.insync.replicas, 1, kafka.topic.replication = 3",
    "2, 1, min.insync.replicas, 1, kafka.topic.replication = 2",
    "3, 3, unclean.leader.election.enable, true, unclean.leader.election.enable=false",
    "1, 1, min.insync.replicas, 1,"
  })
  void warnsWhereAnAcknowledgedChangeCanBeLost(
      int brokers, int replicas, String setting, String value, String advice) {
    Config config = new Config(List.of(new ConfigEntry(setting, value)));
    List<Problem> problems =
        TopicDurability.problems(
            "b:9092", brokers, List.of(new TopicDurability.Topic("t", replicas, config)));
    if (advice == null) {
      assertThat(problems).isEmpty();
    } else {
      assertThat(problems).singleElement().asString().contains(advice);
    }
  }

  @ParameterizedTest
  @CsvSource({
    "3, min.insync.replicas, 1, min.insync.replicas=2",
    "5, min.insync.replicas, 3,",
    "2, min.insync.replicas, 1,",
    "1, min.insync.replicas, 1, flush.messages=1",
    "1, flush.messages, 1000,"
  })
  void aNewTopicIsAsSafeAsItsReplicasAllow(
      int replicas, String chosen, String value, String added) {
    Config inherited = new Config(List.of(new ConfigEntry(chosen, value)));

    Map<String, String> safe = TopicCreator.safeSettings(replicas, inherited);

    assertThat(safe.remove("unclean.leader.election.enable")).isEqualTo("false");
    assertThat(safe.entrySet().stream().map(Object::toString).collect(Collectors.joining(",")))
        .isEqualTo(added == null ? "" : added);
  }
}
