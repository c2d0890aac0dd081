package dev.firn.config;

import dev.firn.config.properties.SecretStores;
import dev.firn.config.properties.SettingKey;
import dev.firn.config.properties.SettingValue;
import dev.firn.config.properties.SettingValues;
import dev.firn.config.properties.SettingsException;
import dev.firn.config.properties.SettingsFile;
import dev.firn.config.properties.SettingsLoader;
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

/**
 * Everything that the user has set. Loading it checks it, and throws {@link SettingsException}.
 *
 * @param name the prefix of topics, slots, groups and channels, and the name of Firn's own schema
 * @param destination names a further warehouse that the same capture feeds; empty for the first
 * @param sources the databases, and then the blocks of Debezium's topics. Blocks of one kind are in
 *     the order of their names
 */
public record Settings(
    String name,
    Optional<String> destination,
    Path dataDir,
    List<SourceSettings> sources,
    List<TopicSettings> topics,
    TableRules tables,
    KafkaSettings kafka,
    ApplySettings apply,
    LoaderSettings loader,
    HttpSettings http,
    List<IngestSettings> ingests,
    SettingValues values) {

  private static Settings read(SettingValues values) {
    String name = lowerCaseName(values.get(SettingKey.NAME));
    List<SourceSettings> sources = new ArrayList<>(new SourceSettingsReader(values, name).read());
    List<TopicSettings> topics = new TopicSettingsReader(values, name).read();
    topics.stream()
        .filter(block -> block.as() == TopicSettings.RecordKind.DEBEZIUM)
        .forEach(block -> sources.add(SourceSettings.of(block)));
    ApplySettings apply = ApplySettings.read(values);
    HttpSettings http = HttpSettings.read(values);
    values.get(SettingKey.SNOWFLAKE_SUSPEND).oneOf(SettingKey.SNOWFLAKE_SUSPEND.choices());
    return new Settings(
        name,
        values.find(SettingKey.DESTINATION).map(Settings::lowerCaseName),
        values.get(SettingKey.DATA_DIR).path("a directory's path"),
        List.copyOf(sources),
        topics,
        new TableRules(values, sources.stream().map(SourceSettings::name).sorted().toList()),
        KafkaSettings.read(values),
        apply,
        LoaderSettings.read(values, Collections.min(apply.intervals())),
        http,
        IngestSettings.readAll(values, http),
        values);
  }

  /** Later files win over earlier ones, and the environment over all files. */
  public static Settings load(List<Path> files, Map<String, String> environment) {
    return load(files, environment, Set.of());
  }

  /** Also allows the given keys, which the user's own routes refer to. */
  public static Settings load(
      List<Path> files, Map<String, String> environment, Set<String> extraKeys) {
    return of(SettingsFile.readAll(files), environment, extraKeys);
  }

  /** The same for files that have been read already. */
  public static Settings of(
      List<SettingValue> listed, Map<String, String> environment, Set<String> extraKeys) {
    return SettingsLoader.load(
        listed, environment, extraKeys, Settings::read, SnowflakeSettings::mistakesIn);
  }

  /** Settings from a map alone, with the same checks. */
  public static Settings of(Map<String, String> settings) {
    List<SettingValue> listed = new ArrayList<>();
    new TreeMap<>(settings).forEach((name, text) -> listed.add(new SettingValue(name, text, "")));
    return of(listed, Map.of(), Set.of());
  }

  private static String lowerCaseName(SettingValue value) {
    return value.matching(
        "[a-z][a-z0-9_-]{0,29}",
        "up to 30 lower-case letters, digits, _ and -, starting with a letter");
  }

  public SourceSettings source(String sourceName) {
    for (SourceSettings source : sources) {
      if (source.name().equals(sourceName)) {
        return source;
      }
    }
    throw new SettingsException(
        "There is no source named %s: %s is not set. The sources are %s."
            .formatted(
                sourceName, SettingKey.SOURCE_URL.in(sourceName), values.blockNames("source")));
  }

  public List<TopicSettings> topics(TopicSettings.RecordKind as) {
    return topics.stream().filter(block -> block.as() == as).toList();
  }

  public Optional<TopicSettings> topic(String blockName) {
    return topics.stream().filter(block -> block.name().equals(blockName)).findFirst();
  }

  /**
   * Missing settings are refused only here, so that a process that just captures needs no
   * credentials for the warehouse.
   */
  public SnowflakeSettings snowflake() {
    return SnowflakeSettings.read(values);
  }

  /** A setting's name with the place where it was given, for messages. */
  public String describe(String settingName) {
    return values.describe(settingName);
  }

  /** Every setting, resolved and with defaults, for Camel's placeholders. It holds the secrets. */
  public Map<String, String> properties() {
    Map<String, String> all = new TreeMap<>(values.under(""));
    addDefaults(SettingKey.outsideBlocks(), "", all);
    all.putIfAbsent(SecretStores.KUBERNETES_CLIENT, "false");
    all.put(SettingKey.KAFKA_BROKERS.pattern(), kafka.brokers());
    all.put(SettingKey.KAFKA_RETENTION.pattern(), toMillisText(kafka.retention()));
    loader.componentOptions().forEach(all::putIfAbsent);
    all.put(SettingKey.APPLY_INTERVAL.pattern(), toMillisText(apply.interval()));
    all.put(SettingKey.APPLY_LOG_RETENTION.pattern(), toMillisText(apply.logRetention()));
    for (SettingKey choice : List.of(SettingKey.SNOWFLAKE_LOADER, SettingKey.APPLY_WITH)) {
      all.put(choice.pattern(), values.get(choice).text().toLowerCase(Locale.ROOT));
    }
    values.blockNames("source").forEach(block -> addSource(source(block), all));
    return Collections.unmodifiableMap(all);
  }

  private void addDefaults(List<SettingKey> keys, String block, Map<String, String> all) {
    keys.stream()
        .filter(key -> key.defaultValue().isPresent())
        .forEach(key -> all.put(key.in(block), values.in(block).get(key).text()));
  }

  private void addSource(SourceSettings source, Map<String, String> all) {
    String block = source.name();
    addDefaults(SettingKey.ofBlock("source"), block, all);
    all.put(SettingKey.SOURCE_USER.in(block), source.user());
    all.put(SettingKey.SOURCE_PASSWORD.in(block), source.login().lastPassword());
    all.put(SettingKey.SOURCE_TABLE_NAME.in(block), source.tableName());
    all.put(SettingKey.SOURCE_PUBLICATION.in(block), source.publication());
    all.put(SettingKey.SOURCE_SLOT.in(block), source.slot());
    all.put(SettingKey.SOURCE_REFRESH_INTERVAL.in(block), toMillisText(source.refreshInterval()));
    if (source.verifyInterval() != null) {
      all.put(SettingKey.SOURCE_VERIFY_INTERVAL.in(block), toMillisText(source.verifyInterval()));
    }
  }

  /** Milliseconds, which Camel reads both as a number and as a duration. */
  private static String toMillisText(Duration duration) {
    return Long.toString(duration.toMillis());
  }

  @Override
  public String toString() {
    return "Settings of " + name + ": " + sources + ", " + kafka;
  }
}
