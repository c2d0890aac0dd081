package dev.firn.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.change.TableId;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

class SourceTopicsTest {

  private final SourceTopics topics = new SourceTopics("firn", "shop");

  @Test
  void aPlainTableHasAPlainTopic() {
    assertThat(topics.forTable(new TableId("shop", "public", "order_lines"), name -> false))
        .isEqualTo("firn.shop.public.order_lines");
  }

  @Test
  void anyTablesGetTopicsThatKafkaTakesAndTellsApart() {
    Random random = new Random(5);
    Set<TableId> tables = new HashSet<>();
    while (tables.size() < 2000) {
      tables.add(new TableId("shop", name(random), name(random)));
    }
    Set<String> inUse = new HashSet<>();
    for (TableId table : tables) {
      String topic = topics.forTable(table, inUse::contains);

      assertThat(topic).matches("[A-Za-z0-9._-]{1,249}").matches(topics.tablePattern());
      assertThat(inUse.add(SourceTopics.asKafkaCompares(topic))).as(topic).isTrue();
    }
  }

  @Test
  void thePatternLeavesOutFirnsOwnTopicsAndOtherSources() {
    assertThat(
            List.of(
                topics.state(),
                topics.control(),
                topics.deadLetters(),
                "firn.shop2.public.t",
                "firnxshop.public.t"))
        .noneMatch(topic -> topic.matches(topics.tablePattern()));
  }

  private static String name(Random random) {
    String[] parts = {"a", "A", ".", "_", " ", "ö", "x".repeat(130)};
    return random
        .ints(1 + random.nextInt(3), 0, parts.length)
        .mapToObj(i -> parts[i])
        .collect(Collectors.joining());
  }
}
