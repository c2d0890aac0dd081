package dev.firn.config;

import dev.firn.config.properties.SettingKey;
import dev.firn.config.properties.SettingValue;
import dev.firn.config.properties.SettingValues;
import dev.firn.config.properties.SettingsException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One {@code ingest.*} block: a path that takes JSON for a topic.
 *
 * @param key the field whose value is a record's Kafka key, with dots between nested names
 * @param token the block's own, or else {@code http.token}
 */
public record IngestSettings(
    String name,
    String path,
    String topic,
    @Nullable Path schema,
    @Nullable String key,
    int maxBytes,
    List<String> corsOrigins,
    @Nullable String token) {

  static List<IngestSettings> readAll(SettingValues values, HttpSettings http) {
    Map<String, IngestSettings> byPath = new LinkedHashMap<>();
    for (SettingValues given : values.blocks("ingest")) {
      IngestSettings block = read(given, http);
      IngestSettings other = byPath.put(block.path(), block);
      if (other != null) {
        throw new SettingsException(
            "ingest.%s and ingest.%s both have the path %s. Change one."
                .formatted(other.name(), block.name(), block.path()));
      }
    }
    return List.copyOf(byPath.values());
  }

  private static IngestSettings read(SettingValues block, HttpSettings http) {
    String name = block.name();
    SettingValue topic = block.require(SettingKey.INGEST_TOPIC, "the Kafka topic for its records");
    if (!name.matches("[a-z][a-z0-9_-]{0,29}")) {
      throw topic.error(
          "must be in a block whose name is up to 30 lower-case letters, digits, _ and -, starting with a letter.");
    }
    return new IngestSettings(
        name,
        block.parse(SettingKey.INGEST_PATH, IngestSettings::path, "/ingest/" + name),
        topic.matching(
            "(?!\\.\\.?$)[\\w.-]{1,249}", "one topic's name: letters, digits, ., _ and -"),
        block.parse(SettingKey.INGEST_SCHEMA, file -> file.path("a file's path")),
        block.text(SettingKey.INGEST_KEY),
        block.get(SettingKey.INGEST_MAX_BYTES).integer(1, 16 * 1024 * 1024),
        block.parse(SettingKey.INGEST_CORS_ORIGINS, IngestSettings::origins, List.of()),
        block.find(SettingKey.INGEST_TOKEN).map(HttpSettings::token).orElse(http.token()));
  }

  private static String path(SettingValue value) {
    String path = value.matching("(/[\\w-][\\w.-]*)+/?", "a path such as /orders or /v1/orders");
    if (path.matches("/(health|metrics|status)([/.].*)?")) {
      throw value.mustBe("outside Firn's own /health, /metrics and /status");
    }
    return path.replaceFirst("/$", "");
  }

  private static List<String> origins(SettingValue value) {
    List<String> origins =
        value.list().stream()
            .map(origin -> origin.toLowerCase(Locale.ROOT).replaceFirst("/$", ""))
            .toList();
    if (!origins.stream().allMatch(each -> each.matches("\\*|https?://[\\w.-]+(:[0-9]{1,5})?"))) {
      throw value.mustBe("*, or origins such as https://shop.example.com separated by commas");
    }
    return origins;
  }

  @Override
  public String toString() {
    return "ingest." + name;
  }
}
