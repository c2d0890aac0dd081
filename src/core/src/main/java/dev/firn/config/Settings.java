package dev.firn.config;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Everything that the user has set. Making one checks it, and throws {@link SettingsException}. */
public final class Settings {
  private final Values values;
  private final String name;
  private final @Nullable String destination;
  private final Path dataDir;
  private final HttpSettings http;
  private final List<IngestSettings> ingests;
  private final List<SourceSettings> sources;
  private final List<TopicSettings> topics;
  private final KafkaSettings kafka;
  private final ApplySettings apply;
  private final LoaderSettings loader;
  private final TableRules tables;

  private Settings(Values values) {
    this.values = values;
    name = plainName(values.get(Key.NAME));
    destination = values.find(Key.DESTINATION).map(Settings::plainName).orElse(null);
    dataDir = values.get(Key.DATA_DIR).path("a directory's path");
    List<SourceSettings> databases = new SourceBlocks(values, name).read();
    kafka = KafkaSettings.read(values);
    apply = ApplySettings.read(values);
    topics = new TopicBlocks(values, name).read();
    Stream<SourceSettings> ofTopics =
        topics(TopicSettings.As.DEBEZIUM).stream().map(SourceSettings::of);
    sources = Stream.concat(databases.stream(), ofTopics).toList();
    tables = new TableRules(values, sources.stream().map(SourceSettings::name).sorted().toList());
    http = HttpSettings.read(values);
    ingests = IngestSettings.readAll(values, http);
    loader = LoaderSettings.read(values, Collections.min(apply.intervals()));
  }

  /** Later files win over earlier ones, and the environment over all files. */
  public static Settings load(List<Path> files, Map<String, String> environment) {
    return load(files, environment, Set.of());
  }

  /** Also allows the given keys, which the user's own routes refer to. */
  public static Settings load(
      List<Path> files, Map<String, String> environment, Set<String> extraKeys) {
    List<Value> listed =
        files.stream().flatMap(file -> PropertiesFile.read(file).stream()).toList();
    return SettingsLoader.load(listed, environment, extraKeys, Settings::new);
  }

  /** Settings from a map alone, with the same checks. */
  public static Settings of(Map<String, String> settings) {
    List<Value> listed = new ArrayList<>();
    new TreeMap<>(settings).forEach((name, text) -> listed.add(new Value(name, text, "")));
    return SettingsLoader.load(listed, Map.of(), Set.of(), Settings::new);
  }

  private static String plainName(Value value) {
    return value.matching(
        "[a-z][a-z0-9_-]{0,29}",
        "up to 30 lower-case letters, digits, _ and -, starting with a letter");
  }

  /** The prefix of topics, slots, groups and channels, and the name of Firn's own schema. */
  public String name() {
    return name;
  }

  /** Names a further warehouse that the same capture feeds; empty for the first. */
  public Optional<String> destination() {
    return Optional.ofNullable(destination);
  }

  public Path dataDir() {
    return dataDir;
  }

  /** The databases in the order of their names, and then the blocks of Debezium's topics. */
  public List<SourceSettings> sources() {
    return sources;
  }

  public SourceSettings source(String sourceName) {
    for (SourceSettings source : sources) {
      if (source.name().equals(sourceName)) {
        return source;
      }
    }
    throw new SettingsException(
        "There is no source named %s: %s is not set. The sources are %s."
            .formatted(sourceName, Key.SOURCE_URL.in(sourceName), values.blocks("source")));
  }

  /** The {@code topic.*} blocks, in the order of their names. */
  public List<TopicSettings> topics() {
    return topics;
  }

  public List<TopicSettings> topics(TopicSettings.As as) {
    return topics.stream().filter(block -> block.as() == as).toList();
  }

  public Optional<TopicSettings> topic(String blockName) {
    return topics.stream().filter(block -> block.name().equals(blockName)).findFirst();
  }

  public HttpSettings http() {
    return http;
  }

  /** The {@code ingest.*} blocks, in the order of their names. */
  public List<IngestSettings> ingests() {
    return ingests;
  }

  public KafkaSettings kafka() {
    return kafka;
  }

  /**
   * Missing settings are refused only here, so that a process that just captures needs no
   * credentials for the warehouse.
   */
  public SnowflakeSettings snowflake() {
    return SnowflakeSettings.read(values);
  }

  public LoaderSettings loader() {
    return loader;
  }

  public ApplySettings apply() {
    return apply;
  }

  public TableRules tables() {
    return tables;
  }

  /** A setting's name with the place where it was given, for messages. */
  public String describe(String settingName) {
    return values.describe(settingName);
  }

  /** Every setting, resolved and with defaults, for Camel's placeholders. It holds the secrets. */
  public Map<String, String> properties() {
    Map<String, String> all = new TreeMap<>(values.under(""));
    addDefaults(Key.outsideBlocks(), "", all);
    all.putIfAbsent(SecretStores.KUBERNETES_CLIENT, "false");
    all.put(Key.KAFKA_BROKERS.pattern(), kafka.brokers());
    all.put(Key.KAFKA_RETENTION.pattern(), forCamel(kafka.retention()));
    loader.forCamel().forEach(all::putIfAbsent);
    all.put(Key.APPLY_INTERVAL.pattern(), forCamel(apply.interval()));
    all.put(Key.APPLY_LOG_RETENTION.pattern(), forCamel(apply.logRetention()));
    for (Key choice : List.of(Key.SNOWFLAKE_LOADER, Key.APPLY_WITH)) {
      all.put(choice.pattern(), values.get(choice).text().toLowerCase(Locale.ROOT));
    }
    values.blocks("source").forEach(block -> addSource(source(block), all));
    return Collections.unmodifiableMap(all);
  }

  private void addDefaults(List<Key> keys, String block, Map<String, String> all) {
    keys.stream()
        .filter(key -> key.defaultValue().isPresent())
        .forEach(key -> all.put(key.in(block), values.get(key, block).text()));
  }

  private void addSource(SourceSettings source, Map<String, String> all) {
    String block = source.name();
    addDefaults(Key.ofBlock("source"), block, all);
    all.put(Key.SOURCE_USER.in(block), source.user());
    all.put(Key.SOURCE_PASSWORD.in(block), source.password());
    all.put(Key.SOURCE_TABLE_NAME.in(block), source.tableName());
    all.put(Key.SOURCE_PUBLICATION.in(block), source.publication());
    all.put(Key.SOURCE_SLOT.in(block), source.slot());
    all.put(Key.SOURCE_REFRESH_INTERVAL.in(block), forCamel(source.refreshInterval()));
    if (source.verifyInterval() != null) {
      all.put(Key.SOURCE_VERIFY_INTERVAL.in(block), forCamel(source.verifyInterval()));
    }
  }

  /** Milliseconds, which Camel reads both as a number and as a duration. */
  private static String forCamel(Duration duration) {
    return Long.toString(duration.toMillis());
  }

  @Override
  public String toString() {
    return "Settings of " + name + ": " + sources + ", " + kafka;
  }
}
