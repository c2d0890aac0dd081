package dev.firn.config;

import dev.firn.config.TopicSettings.As;
import dev.firn.config.TopicSettings.Encoding;
import dev.firn.config.TopicSettings.Registry;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads and checks the {@code topic.*} blocks. */
record TopicBlocks(Values values, String pipeline) {
  private static final String RAW_TABLE = "PUBLIC.{topic}";
  private static final List<Key> RAW_ONLY =
      List.of(Key.TOPIC_TOMBSTONES, Key.TOPIC_COLUMNS, Key.TOPIC_WRAPPER, Key.TOPIC_TAKES_OVER);

  List<TopicSettings> read() {
    return values.blocks("topic").stream().map(this::block).toList();
  }

  private TopicSettings block(Values block) {
    String name = block.name();
    Value match = block.requireBlock(Key.TOPIC_MATCH, "block", "topics' names or patterns");
    if (values.blockNames("source").contains(name)) {
      throw match.error("has the name of source.%s. Rename one of the two.".formatted(name));
    }
    As as = block.get(Key.TOPIC_AS).oneOf(As.values());
    String other = as == As.RAW ? "debezium" : "raw";
    for (Key key : as == As.RAW ? List.of(Key.TOPIC_SAME_DATABASE) : RAW_ONLY) {
      if (block.find(key).isPresent()) {
        throw block.get(key).error("applies only to `as = " + other + "`. Remove it.");
      }
    }
    Registry own =
        registry(block, Key.TOPIC_REGISTRY, Key.TOPIC_REGISTRY_USER, Key.TOPIC_REGISTRY_PASSWORD);
    Registry registry = own == null ? clusterRegistry(values) : own;
    boolean typed = block.is(Key.TOPIC_COLUMNS, "typed");
    return new TopicSettings(
        name,
        pipeline,
        patterns(match),
        block.find(Key.TOPIC_EXCLUDE).map(TopicBlocks::patterns).orElse(List.of()),
        as,
        table(block, as),
        encoding(block, Key.TOPIC_KEY_FORMAT, registry),
        encoding(block, Key.TOPIC_VALUE_FORMAT, registry),
        registry,
        block.is(Key.TOPIC_TOMBSTONES, "keep"),
        typed,
        block.is(Key.TOPIC_WRAPPER, "remove") || typed,
        block.text(Key.TOPIC_TAKES_OVER),
        block.find(Key.TOPIC_SAME_DATABASE).map(TopicBlocks::databases).orElse(List.of()));
  }

  private static List<NamePattern> databases(Value value) {
    return value.patterns(
        item -> item.contains("/"),
        "names as SERVER/DATABASE, separated by commas, such as old/shop, new/shop");
  }

  private static List<NamePattern> patterns(Value value) {
    return value.patterns(
        item -> item.matches("[\\w.*-]{1,249}"),
        "topics' names, separated by commas, with * as the only wildcard, such as orders.*");
  }

  private static String table(Values block, As as) {
    Value given = block.find(Key.TOPIC_TABLE).orElse(null);
    if (given == null) {
      return as == As.RAW ? RAW_TABLE : block.get(Key.SNOWFLAKE_TABLE_NAME).text();
    }
    String template = given.text();
    String known = as == As.RAW ? "\\{topic}" : "\\{(source|schema|table)}";
    String part = "(\"([^\"]|\"\")+\"|[^.\"{}]+)";
    if (!template.replaceAll(known, "X").matches(part + "(\\." + part + "){0,2}")) {
      throw given.mustBe(
          as == As.RAW
              ? "a table's name such as RAW.CLICKS or RAW.{topic}"
              : "a table's name such as {schema}.{table}");
    }
    return template;
  }

  private static Encoding encoding(Values block, Key key, @Nullable Registry registry) {
    Value value = block.get(key);
    Encoding encoding = value.oneOf(Encoding.values());
    if (encoding == Encoding.AVRO && registry == null) {
      throw value.error("is avro, which needs %s.".formatted(Key.TOPIC_REGISTRY.in(block.name())));
    }
    return encoding;
  }

  /** Serves Firn's own topics, and each block that names no other. */
  static @Nullable Registry clusterRegistry(Values values) {
    return registry(
        values, Key.KAFKA_REGISTRY, Key.KAFKA_REGISTRY_USER, Key.KAFKA_REGISTRY_PASSWORD);
  }

  private static @Nullable Registry registry(
      Values block, Key urlKey, Key userKey, Key passwordKey) {
    String user = block.text(userKey);
    String password = block.text(passwordKey);
    if (block.find(urlKey).isEmpty() && user == null && password == null) {
      return null;
    }
    Value address = block.require(urlKey, "the registry's URL");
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
