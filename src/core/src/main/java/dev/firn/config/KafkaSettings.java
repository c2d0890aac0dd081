package dev.firn.config;

import dev.firn.config.properties.KnownKeys;
import dev.firn.config.properties.Secret;
import dev.firn.config.properties.SettingKey;
import dev.firn.config.properties.SettingValue;
import dev.firn.config.properties.SettingValues;
import java.time.Duration;
import java.util.Collections;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The {@code kafka.*} settings.
 *
 * @param brokers {@code embedded}, or host:port pairs between commas
 * @param brokersGiven false where {@code embedded} is only the default
 * @param replication empty for the cluster's default
 * @param avro whether capture writes Avro, and not JSON
 * @param client settings for every Kafka client, without the {@code kafka.} prefix
 * @param jaas their {@code sasl.jaas.config}
 */
public record KafkaSettings(
    String brokers,
    boolean brokersGiven,
    int partitions,
    Optional<Short> replication,
    Duration retention,
    boolean avro,
    TopicSettings.@Nullable Registry registry,
    Map<String, String> client,
    @Nullable Secret jaas) {

  private static final String EMBEDDED = "embedded";

  public boolean embedded() {
    return brokers.equals(EMBEDDED);
  }

  static KafkaSettings read(SettingValues values) {
    Map<String, String> client = new TreeMap<>(values.under("kafka."));
    client.keySet().removeIf(name -> KnownKeys.isKnown("kafka." + name));
    boolean avro = values.is(SettingKey.KAFKA_FORMAT, "avro");
    if (avro) {
      values.require(
          SettingKey.KAFKA_REGISTRY, "the URL of the registry that kafka.format = avro needs");
    }
    SettingValue jaas = values.given().get("kafka.sasl.jaas.config");
    return new KafkaSettings(
        brokers(values.get(SettingKey.KAFKA_BROKERS)),
        values.find(SettingKey.KAFKA_BROKERS).isPresent(),
        values.get(SettingKey.KAFKA_PARTITIONS).integer(1, 10_000),
        values
            .find(SettingKey.KAFKA_REPLICATION)
            .map(value -> (short) value.integer(1, Short.MAX_VALUE)),
        values.get(SettingKey.KAFKA_RETENTION).positiveDuration(),
        avro,
        TopicSettingsReader.clusterRegistry(values),
        Collections.unmodifiableMap(client),
        jaas == null ? null : values.secret(jaas, SettingValue::text));
  }

  private static String brokers(SettingValue value) {
    if (value.text().equalsIgnoreCase(EMBEDDED)) {
      return EMBEDDED;
    }
    if (value.list().isEmpty() || !value.list().stream().allMatch(KafkaSettings::isAddress)) {
      throw value.mustBe("embedded, or host:port pairs separated by commas");
    }
    return String.join(",", value.list());
  }

  private static boolean isAddress(String text) {
    return text.matches("(\\w+://)?([\\w.-]+|\\[[\\p{XDigit}:.]+]):[0-9]{1,5}")
        && Integer.parseInt(text.substring(text.lastIndexOf(':') + 1)) <= 65535;
  }

  @Override
  public String toString() {
    return embedded() ? "Kafka (embedded)" : "Kafka at " + brokers;
  }

  static boolean isEmbedded(SettingValues values) {
    return values.get(SettingKey.KAFKA_BROKERS).text().equalsIgnoreCase(EMBEDDED);
  }
}
