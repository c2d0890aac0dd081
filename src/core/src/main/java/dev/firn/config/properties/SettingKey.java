package dev.firn.config.properties;

import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/** Firn's own settings. A {@code *} stands for the user's name of a block. */
@SuppressWarnings("ImmutableEnumChecker") // List.of is immutable.
public enum SettingKey {
  NAME("name", "firn"),
  DATA_DIR("data.dir", "data"),
  ROUTES_DIR("routes.dir"),
  KAMELETS_DIR("kamelets.dir"),
  DESTINATION("destination"),

  SOURCE_URL("source.*.url"),
  SOURCE_USER("source.*.user"),
  SOURCE_PASSWORD("source.*.password"),
  SOURCE_LOGIN("source.*.login", "password", "rds-iam"),
  SOURCE_AWS_REGION("source.*.aws-region"),
  SOURCE_REPLICA_URL("source.*.replica-url"),
  SOURCE_REPLICA_PASSWORD("source.*.replica-password"),
  SOURCE_STREAM_FROM("source.*.stream-from", "primary", "replica"),
  SOURCE_TABLES("source.*.tables", "*"),
  SOURCE_EXCLUDE_TABLES("source.*.exclude-tables"),
  SOURCE_SNAPSHOT("source.*.snapshot", "initial", "never"),
  SOURCE_SNAPSHOT_RATE("source.*.snapshot-rows-per-second", "0"),
  SOURCE_SNAPSHOT_RECORDS("source.*.snapshot-records"),
  SOURCE_SNAPSHOT_CHUNKS_FROM("source.*.snapshot-chunks-from", "10000"),
  SOURCE_SNAPSHOT_READERS("source.*.snapshot-readers", "4"),
  SOURCE_SNAPSHOT_BUFFER_BYTES("source.*.snapshot-buffer-bytes", "512000000"),
  SOURCE_TABLE_NAME("source.*.table-name"),
  SOURCE_PUBLICATION("source.*.publication"),
  SOURCE_SLOT("source.*.slot"),
  SOURCE_REFRESH_INTERVAL("source.*.refresh-interval", "1m"),
  SOURCE_BARE_NUMERIC("source.*.bare-numeric"),
  SOURCE_TEXT_DECIMALS("source.*.text-decimals", "keep", "replace"),
  SOURCE_BINLOG_FILTERS("source.*.binlog-filters", "refuse", "accept"),
  SOURCE_ON_GAP("source.*.on-gap", "stop", "snapshot"),
  SOURCE_APPLY_INTERVAL("source.*.apply-interval"),
  SOURCE_VERIFY_INTERVAL("source.*.verify-interval"),

  KAFKA_BROKERS("kafka.brokers", "embedded"),
  KAFKA_BULK_RECORDS("kafka.bulk-records", "false", "true"),
  KAFKA_FORMAT("kafka.format", "json", "avro"),
  KAFKA_REGISTRY("kafka.schema-registry"),
  KAFKA_REGISTRY_USER("kafka.schema-registry-user"),
  KAFKA_REGISTRY_PASSWORD("kafka.schema-registry-password"),
  KAFKA_PARTITIONS("kafka.topic.partitions", "1"),
  KAFKA_REPLICATION("kafka.topic.replication"),
  KAFKA_RETENTION("kafka.topic.retention", "7d"),

  SNOWFLAKE_URL("snowflake.url"),
  SNOWFLAKE_USER("snowflake.user"),
  SNOWFLAKE_PRIVATE_KEY("snowflake.private-key"),
  SNOWFLAKE_PASSPHRASE("snowflake.private-key-passphrase"),
  SNOWFLAKE_TOKEN("snowflake.token"),
  SNOWFLAKE_OAUTH_TOKEN_URL("snowflake.oauth-token-url"),
  SNOWFLAKE_OAUTH_CLIENT_ID("snowflake.oauth-client-id"),
  SNOWFLAKE_OAUTH_CLIENT_SECRET("snowflake.oauth-client-secret"),
  SNOWFLAKE_OAUTH_SCOPE("snowflake.oauth-scope"),
  SNOWFLAKE_ROLE("snowflake.role"),
  SNOWFLAKE_WAREHOUSE("snowflake.warehouse"),
  SNOWFLAKE_SUSPEND("snowflake.suspend", "false", "true"),
  SNOWFLAKE_DATABASE("snowflake.database"),
  SNOWFLAKE_TABLE_NAME("snowflake.table-name", "{schema}.{table}"),
  SNOWFLAKE_PROXY("snowflake.proxy"),
  SNOWFLAKE_LOADER("snowflake.loader", "streaming", "copy", "snowpipe"),
  SNOWFLAKE_STAGE("snowflake.stage"),
  SNOWFLAKE_FILE_INTERVAL("snowflake.file-interval"),
  SNOWFLAKE_FILE_BYTES("snowflake.file-bytes", "16000000"),

  APPLY_INTERVAL("apply.interval", "5m"),
  APPLY_ASYNC("apply.async", "true", "false"),
  APPLY_LOG_RETENTION("apply.log-retention", "1d"),
  APPLY_LIVE("apply.live", "false", "true"),
  APPLY_LIVE_NAME("apply.live-name", "{schema}_LIVE.{table}"),
  APPLY_WITH("apply.with", "merge"),

  TABLE_MATCH("table.*.match"),
  TABLE_OPTIONAL("table.*.optional", "false", "true"),
  TABLE_MODE("table.*.mode", "replica"),
  TABLE_NAME("table.*.name"),
  TABLE_SHARED("table.*.shared", "false", "true"),
  TABLE_KEY("table.*.key"),
  TABLE_EXCLUDE_COLUMNS("table.*.exclude-columns"),
  TABLE_INCLUDE_COLUMNS("table.*.include-columns"),
  TABLE_BOOLEAN_COLUMNS("table.*.boolean-columns"),
  TABLE_GEOGRAPHY_COLUMNS("table.*.geography-columns"),
  TABLE_GEOMETRY_COLUMNS("table.*.geometry-columns"),
  TABLE_VECTOR_COLUMNS("table.*.vector-columns"),
  TABLE_LETTER_CASE("table.*.letter-case", "upper", "source", "snake"),
  TABLE_COMMENTS("table.*.comments", "copy", "ignore"),
  TABLE_ON_SCHEMA_CHANGE("table.*.on-schema-change", "follow", "hold"),
  TABLE_DROPPED_COLUMNS("table.*.dropped-columns", "keep", "drop"),
  TABLE_OVERFLOW("table.*.overflow", "alert", "accept"),
  TABLE_FORMER_FILTER("table.*.former-filter", "hold", "ignore"),
  TABLE_SNAPSHOT_RECORDS("table.*.snapshot-records"),
  TABLE_LIVE("table.*.live"),
  TABLE_APPLY_INTERVAL("table.*.apply-interval"),
  TABLE_APPLY_GROUP("table.*.apply-group"),
  TABLE_TRANSIENT("table.*.transient", "false", "true"),
  TABLE_RETENTION_DAYS("table.*.retention-days"),
  TABLE_CLUSTER_BY("table.*.cluster-by"),
  TABLE_PRUNE_BY("table.*.prune-by"),

  TOPIC_MATCH("topic.*.match"),
  TOPIC_EXCLUDE("topic.*.exclude"),
  TOPIC_AS("topic.*.as", "raw"),
  TOPIC_TABLE("topic.*.table"),
  TOPIC_KEY_FORMAT("topic.*.key-format", "auto"),
  TOPIC_VALUE_FORMAT("topic.*.value-format", "auto"),
  TOPIC_REGISTRY("topic.*.schema-registry"),
  TOPIC_REGISTRY_USER("topic.*.schema-registry-user"),
  TOPIC_REGISTRY_PASSWORD("topic.*.schema-registry-password"),
  TOPIC_MAP_ENTRIES("topic.*.map-entries", "auto"),
  TOPIC_TOMBSTONES("topic.*.tombstones", "keep", "drop"),
  TOPIC_COLUMNS("topic.*.columns", "variant", "typed"),
  TOPIC_WRAPPER("topic.*.wrapper", "keep", "remove"),
  TOPIC_TAKES_OVER("topic.*.takes-over"),
  TOPIC_SAME_DATABASE("topic.*.same-database"),

  HTTP_HOST("http.host", "127.0.0.1"),
  HTTP_PORT("http.port", "8080"),
  HTTP_TOKEN("http.token"),

  INGEST_TOPIC("ingest.*.topic"),
  INGEST_PATH("ingest.*.path"),
  INGEST_SCHEMA("ingest.*.schema"),
  INGEST_KEY("ingest.*.key"),
  INGEST_MAX_BYTES("ingest.*.max-bytes", "1048576"),
  INGEST_CORS_ORIGINS("ingest.*.cors-origins"),
  INGEST_TOKEN("ingest.*.token");

  private final String pattern;
  private final List<String> choices;

  /**
   * @param choices the default, if there is one, and then any other words that the setting may be
   */
  SettingKey(String pattern, String... choices) {
    this.pattern = pattern;
    this.choices = List.of(choices);
  }

  public List<String> choices() {
    return choices;
  }

  public String pattern() {
    return pattern;
  }

  public Optional<String> defaultValue() {
    return choices.stream().findFirst();
  }

  public static List<SettingKey> outsideBlocks() {
    return Stream.of(values()).filter(key -> !key.pattern.contains("*")).toList();
  }

  /** Those of one kind of block, such as {@code source}. */
  public static List<SettingKey> ofBlock(String kind) {
    return Stream.of(values()).filter(key -> key.pattern.startsWith(kind + ".*.")).toList();
  }

  /** The setting's name in the given block. */
  public String in(String block) {
    return pattern.replace("*", block);
  }

  /** The second part of a name: {@code shop} in {@code source.shop.url}. */
  public static String blockOf(String name) {
    String[] parts = name.split("\\.", 3);
    return parts.length > 1 ? parts[1] : "";
  }

  /** The environment variable that sets the named setting. */
  static String variableFor(String name) {
    return "FIRN_" + name.toUpperCase(Locale.ROOT).replaceAll("[^A-Z0-9]", "_");
  }
}
