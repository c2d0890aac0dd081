package dev.firn.config;

import dev.firn.config.TopicSettings.Encoding;
import dev.firn.config.TopicSettings.RecordKind;
import dev.firn.config.TopicSettings.Registry;
import dev.firn.config.properties.Secret;
import dev.firn.config.properties.SettingKey;
import dev.firn.config.properties.SettingValue;
import dev.firn.config.properties.SettingValues;
import dev.firn.config.syntax.NamePattern;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads and checks the {@code topic.*} blocks. */
record TopicSettingsReader(SettingValues values, String pipeline) {
  private static final String RAW_TABLE = "PUBLIC.{topic}";
  private static final List<SettingKey> RAW_ONLY =
      List.of(
          SettingKey.TOPIC_TOMBSTONES,
          SettingKey.TOPIC_COLUMNS,
          SettingKey.TOPIC_WRAPPER,
          SettingKey.TOPIC_TAKES_OVER);

  List<TopicSettings> read() {
    return values.blocks("topic").stream().map(this::block).toList();
  }

  private TopicSettings block(SettingValues block) {
    String name = block.name();
    SettingValue match =
        block.requireBlock(SettingKey.TOPIC_MATCH, "block", "topics' names or patterns");
    if (values.blockNames("source").contains(name)) {
      throw match.error("has the name of source.%s. Rename one of the two.".formatted(name));
    }
    RecordKind as = block.get(SettingKey.TOPIC_AS).oneOf(RecordKind.values());
    String other = as == RecordKind.RAW ? "debezium" : "raw";
    for (SettingKey key :
        as == RecordKind.RAW ? List.of(SettingKey.TOPIC_SAME_DATABASE) : RAW_ONLY) {
      if (block.find(key).isPresent()) {
        throw block.get(key).error("applies only to `as = " + other + "`. Remove it.");
      }
    }
    Registry own =
        registry(
            block,
            SettingKey.TOPIC_REGISTRY,
            SettingKey.TOPIC_REGISTRY_USER,
            SettingKey.TOPIC_REGISTRY_PASSWORD);
    Registry registry = own == null ? clusterRegistry(values) : own;
    boolean typed = block.is(SettingKey.TOPIC_COLUMNS, "typed");
    return new TopicSettings(
        name,
        pipeline,
        patterns(match),
        block.parse(SettingKey.TOPIC_EXCLUDE, this::patterns, List.of()),
        as,
        table(block, as),
        encoding(block, SettingKey.TOPIC_KEY_FORMAT, registry),
        encoding(block, SettingKey.TOPIC_VALUE_FORMAT, registry),
        registry,
        block.get(SettingKey.TOPIC_MAP_ENTRIES).oneOf(TopicSettings.MapEntries.values()),
        block.is(SettingKey.TOPIC_TOMBSTONES, "keep"),
        typed,
        block.is(SettingKey.TOPIC_WRAPPER, "remove") || typed,
        block.text(SettingKey.TOPIC_TAKES_OVER),
        block.parse(SettingKey.TOPIC_SAME_DATABASE, this::databases, List.of()));
  }

  private List<NamePattern> databases(SettingValue value) {
    return value.patterns(
        item -> item.contains("/"),
        "names as SERVER/DATABASE, separated by commas, such as old/shop, new/shop");
  }

  private List<NamePattern> patterns(SettingValue value) {
    return value.patterns(
        item -> item.matches("[\\w.*-]{1,249}"),
        "topics' names, separated by commas, with * as the only wildcard, such as orders.*");
  }

  private static String table(SettingValues block, RecordKind as) {
    SettingValue given = block.find(SettingKey.TOPIC_TABLE).orElse(null);
    if (given == null) {
      return as == RecordKind.RAW ? RAW_TABLE : block.get(SettingKey.SNOWFLAKE_TABLE_NAME).text();
    }
    String template = given.text();
    String known = as == RecordKind.RAW ? "\\{topic}" : "\\{(source|schema|table)}";
    String part = "(\"([^\"]|\"\")+\"|[^.\"{}]+)";
    if (!template.replaceAll(known, "X").matches(part + "(\\." + part + "){0,2}")) {
      throw given.mustBe(
          as == RecordKind.RAW
              ? "a table's name such as RAW.CLICKS or RAW.{topic}"
              : "a table's name such as {schema}.{table}");
    }
    return template;
  }

  private static Encoding encoding(
      SettingValues block, SettingKey key, @Nullable Registry registry) {
    SettingValue value = block.get(key);
    Encoding encoding = value.oneOf(Encoding.values());
    if (encoding.needsRegistry() && registry == null) {
      throw value.error(
          "is %s, which needs %s."
              .formatted(value.text(), SettingKey.TOPIC_REGISTRY.in(block.name())));
    }
    return encoding;
  }

  /** Serves Firn's own topics, and each block that names no other. */
  static @Nullable Registry clusterRegistry(SettingValues values) {
    return registry(
        values,
        SettingKey.KAFKA_REGISTRY,
        SettingKey.KAFKA_REGISTRY_USER,
        SettingKey.KAFKA_REGISTRY_PASSWORD);
  }

  private static @Nullable Registry registry(
      SettingValues block, SettingKey urlKey, SettingKey userKey, SettingKey passwordKey) {
    String user = block.text(userKey);
    Secret password = block.secret(passwordKey);
    if (block.find(urlKey).isEmpty() && user == null && password == null) {
      return null;
    }
    SettingValue address = block.require(urlKey, "the registry's URL");
    if (password != null) {
      block.require(userKey, "the user or API key of that password");
    }
    // Not quoted in errors, since it may hold a password.
    if (address.text().contains("@")) {
      throw address.error(
          "holds credentials. Move them to %s and %s."
              .formatted(userKey.in(block.name()), passwordKey.in(block.name())));
    }
    if (!isWebAddress(address.text())) {
      throw address.error("must be one URL, such as https://registry.example.com:8081.");
    }
    return new Registry(address.text().replaceFirst("/+$", ""), user, password);
  }

  private static boolean isWebAddress(String text) {
    try {
      return text.matches("(?i)https?://[^,]+") && new URI(text).getHost() != null;
    } catch (URISyntaxException e) {
      return false;
    }
  }
}
