package dev.firn.source.postgres.connection;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.firn.config.SourceSettings;
import io.debezium.config.Configuration;
import io.debezium.connector.postgresql.PostgresConnectorConfig;
import io.debezium.connector.postgresql.connection.PostgresConnection;
import io.debezium.connector.postgresql.connection.ReplicationConnection;
import io.debezium.jdbc.JdbcConnection;
import java.net.URLEncoder;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Has Debezium read its options, connect, and make the slot. Firn streams through the driver, so
 * that nothing but a commit in Kafka moves the slot, whatever Debezium's options say.
 */
public final class DebeziumConnections {
  /** A connection in replication mode, which opens at its first use. */
  public record Replication(ReplicationConnection debezium) {
    public Connection connect() throws SQLException {
      return ((JdbcConnection) debezium).connection(false);
    }

    public Object createSlot() throws SQLException {
      return debezium.createReplicationSlot();
    }
  }

  /** How much goes into one batch and may wait for one, and how long a batch may take to fill. */
  public record QueueLimits(
      int batchEvents, int queueEvents, long queueBytes, Duration pollInterval) {}

  private static final String NAME_PREFIX = "Firn ";
  private static final long DEFAULT_QUEUE_BYTES = 32 * 1024 * 1024;

  private final SourceSettings settings;
  private final Configuration options;
  private final PostgresConnectorConfig config;
  private final @Nullable String applicationName;

  /**
   * @param endpoint the options of the route's Debezium endpoint
   */
  DebeziumConnections(SourceSettings settings, Map<String, String> endpoint) {
    Map<String, String> options = new HashMap<>(endpoint);
    options.put("topic.prefix", settings.name());
    options.put("database.hostname", settings.host());
    options.put("database.port", Integer.toString(settings.port()));
    options.put("database.dbname", URLEncoder.encode(requireNonNull(settings.database()), UTF_8));
    options.put("database.user", settings.user());
    options.put("slot.max.retries", "0");
    options.putAll(settings.debezium());
    options.keySet().removeIf(PostgresDriverOptions::covers);
    Map<String, String> driver =
        PostgresDriverOptions.of(
            settings, requireNonNull(options.get("database.hostname")), endpoint);
    driver.forEach((name, value) -> options.put("driver." + name, value));
    this.applicationName = driver.get("ApplicationName");
    options.put("plugin.name", "pgoutput");
    options.put("slot.name", settings.slot());
    options.put("publication.name", settings.publication());
    options.put("publication.autocreate.mode", "disabled");
    options.put("skipped.operations", "none");
    this.settings = settings;
    this.options = Configuration.from(options);
    this.config = new PostgresConnectorConfig(this.options);
  }

  PostgresConnectorConfig config() {
    return config;
  }

  /** The URL's. Debezium connects under a name of its own, whatever the options say. */
  Optional<String> applicationName() {
    return Optional.ofNullable(applicationName);
  }

  /** Whether some connection opens under this application name. */
  boolean connectsAs(String name) {
    return name.startsWith(NAME_PREFIX)
        || name.equals(PostgresConnection.CONNECTION_STREAMING)
        || name.equals(applicationName);
  }

  /** What the server calls the replication connection. */
  public String standbyName() {
    return applicationName().orElse(PostgresConnection.CONNECTION_STREAMING);
  }

  /** By the settings alone: Camel's endpoint says false whether or not the route does. */
  public boolean wantsFailoverSlot() {
    return !settings.isReplica()
        && settings.streamedReplica().isEmpty()
        && Boolean.parseBoolean(settings.debezium().getOrDefault("slot.failover", "true"));
  }

  public QueueLimits queueLimits() {
    long bytes = config.getMaxQueueSizeInBytes();
    return new QueueLimits(
        config.getMaxBatchSize(),
        config.getMaxQueueSize(),
        bytes > 0 ? bytes : DEFAULT_QUEUE_BYTES,
        config.getPollInterval());
  }

  /** For one new connection, since passwords rotate and tokens expire. */
  private PostgresConnectorConfig withPassword() {
    String password = settings.password();
    return new PostgresConnectorConfig(options.edit().with("database.password", password).build());
  }

  PostgresConnection connection(String purpose) {
    return new PostgresConnection(withPassword().getJdbcConfig(), NAME_PREFIX + purpose);
  }

  public Replication replication() {
    return new Replication(
        ReplicationConnection.builder(withPassword())
            .withSlot(options.getString("slot.name"))
            .withPublication(options.getString("publication.name"))
            .withPublicationAutocreateMode(PostgresConnectorConfig.AutoCreateMode.DISABLED)
            .withPlugin(config.plugin())
            .dropSlotOnClose(false)
            .build());
  }
}
