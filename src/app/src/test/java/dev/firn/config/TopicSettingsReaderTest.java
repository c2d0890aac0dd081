package dev.firn.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.firn.config.properties.SettingsException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TopicSettingsReaderTest {
  private static TopicSettings block(String match) {
    return Settings.of(Map.of("topic.t.match", match, "topic.t.exclude", "*.tmp")).topics().get(0);
  }

  @ParameterizedTest
  @CsvSource({
    "*, web.clicks, true",
    "*, web.tmp, false",
    "*, __consumer_offsets, false",
    "*, _schemas, false",
    "_s*, _schemas, true",
    "*, firn.shop.public.orders, false",
    "*.orders, firn.shop.public.orders, false",
    "firn.shop.*, firn.shop.public.orders, true",
    "firn.*, firn.shop-state, false",
    "firn.*, firn.t-dead-letters, false",
    "firn.t-dead-letters, firn.t-dead-letters, true"
  })
  void aWildcardReachesNoInternalTopicByAccident(String match, String topic, boolean taken) {
    assertThat(block(match).includes(topic)).isEqualTo(taken);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          match                    | orders\\..+             | * as the only wildcard
          as                       | flat                    | one of raw, debezium
          table                    | RAW.{table}             | RAW.{topic}
          table                    | A.B.C.D                 | RAW.{topic}
          value-format             | avro                    | needs topic.t.schema-registry
          key-format               | json-schema             | needs topic.t.schema-registry
          schema-registry          | localhost:8081          | must be one URL
          schema-registry          | http://me:hush@registry | topic.t.schema-registry-user
          schema-registry-password | hush                    | topic.t.schema-registry is missing
          tombstone                | drop                    | Did you mean topic.t.tombstones?
          """)
  void aWrongSettingIsNamedWithItsFix(String key, String value, String fix) {
    Map<String, String> given = new HashMap<>(Map.of("topic.t.match", "a"));
    given.put("topic.t." + key, value);
    assertThatThrownBy(() -> Settings.of(given))
        .isInstanceOf(SettingsException.class)
        .hasMessageContaining(fix)
        .hasMessageNotContaining("hush");
  }

  @Test
  void variablesAloneMakeABlockThatTableRulesCanMatch() {
    Settings settings =
        Settings.load(
            List.of(),
            Map.of(
                "FIRN_SOURCE_SHOP_URL", "postgresql://me@db/shop",
                "FIRN_TOPIC_FEED_MATCH", "a, b",
                "FIRN_TOPIC_FEED_AS", "Debezium",
                "FIRN_TABLE_FEED_MATCH", "feed.*.*"));
    assertThat(settings.topics(TopicSettings.RecordKind.DEBEZIUM))
        .extracting(TopicSettings::table)
        .containsExactly("{schema}.{table}");
  }
}
