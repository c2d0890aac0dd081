package dev.firn.config;

import dev.firn.config.login.SourceLogin;
import dev.firn.config.syntax.NamePattern;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One {@code source.*} block.
 *
 * @param engine null for a block of Debezium's topics
 * @param host where connections go: the first of the hosts, unless {@link #at} chose another
 * @param hosts all that the URL names
 * @param database null for a source that takes every database of its server
 * @param urlParameters the URL's query, without user and password
 * @param debezium the {@code debezium.*} settings without that prefix
 * @param tableName the template for warehouse names, with {source}, {schema} and {table}
 * @param refreshInterval how often a table that the log cannot serve is read again
 * @param bareNumeric the type for a numeric without precision; null unless the user names one
 * @param replacesTextDecimals whether decimal columns that are text are to become numbers
 * @param acceptsBinlogFilters whether the server may filter its binlog by database
 * @param snapshotsOnGap whether a gap in the log starts a new snapshot without a person
 * @param verifyInterval null where verify runs only on request
 * @param replica the same source at the replica that snapshots and verify read, if there is one
 * @param isReplica whether these are such settings
 */
public record SourceSettings(
    String name,
    @Nullable EngineDescriptor engine,
    String host,
    int port,
    List<ServerAddress> hosts,
    @Nullable String database,
    String user,
    SourceLogin login,
    Map<String, String> urlParameters,
    List<NamePattern> tables,
    List<NamePattern> excludeTables,
    boolean snapshotsFirst,
    Map<String, String> debezium,
    String tableName,
    String publication,
    String slot,
    Duration refreshInterval,
    @Nullable DecimalType bareNumeric,
    boolean replacesTextDecimals,
    boolean acceptsBinlogFilters,
    SnapshotSettings snapshots,
    boolean snapshotsOnGap,
    @Nullable Duration verifyInterval,
    @Nullable SourceSettings replica,
    boolean isReplica,
    boolean streamsFromReplica) {

  /** A block of Debezium's topics as a source. It has no server, so those parts are empty. */
  static SourceSettings of(TopicSettings block) {
    return new SourceSettings(
        block.name(),
        null,
        "",
        0,
        List.of(),
        null,
        "",
        SourceLogin.NONE,
        Map.of(),
        List.of(NamePattern.of("*")),
        List.of(),
        false,
        Map.of(),
        block.table(),
        "",
        "",
        Duration.ofMinutes(1),
        null,
        false,
        false,
        SnapshotSettings.NONE,
        false,
        null,
        null,
        false,
        false);
  }

  /**
   * For one new connection to {@link #host} and {@link #port}: it is read or signed at each call.
   */
  public String password() {
    return login.password(host, port, user);
  }

  public ServerAddress address() {
    return new ServerAddress(host, port);
  }

  /** The URL's hosts but the one that connections go to. */
  public List<ServerAddress> otherHosts() {
    return hosts.stream().filter(other -> !other.equals(address())).toList();
  }

  /** The replica, if the stream is to come from there too. */
  public Optional<SourceSettings> streamedReplica() {
    return streamsFromReplica ? Optional.ofNullable(replica) : Optional.empty();
  }

  /** The same source, with its connections going to this server, which is then no replica. */
  public SourceSettings at(ServerAddress server) {
    return new SourceSettings(
        name,
        engine,
        server.host(),
        server.port(),
        hosts,
        database,
        user,
        login,
        urlParameters,
        tables,
        excludeTables,
        snapshotsFirst,
        debezium,
        tableName,
        publication,
        slot,
        refreshInterval,
        bareNumeric,
        replacesTextDecimals,
        acceptsBinlogFilters,
        snapshots,
        snapshotsOnGap,
        verifyInterval,
        replica != null && replica.address().equals(server) ? null : replica,
        isReplica,
        streamsFromReplica);
  }

  /** The full name of one of its settings. A replica has a URL and a password of its own. */
  public String key(String setting) {
    boolean isOwn = isReplica && setting.matches("url|password");
    return "source." + name + (isOwn ? ".replica-" : ".") + setting;
  }

  /** Whether this is a {@code topic.*} block with {@code as = debezium}, which has no database. */
  public boolean readsTopics() {
    return engine == null;
  }

  /** Whether the table is to be copied. Where there are no schemas, the database stands for one. */
  public boolean includes(String schema, String table) {
    String qualified = schema + "." + table;
    return tables.stream()
            .filter(pattern -> pattern.matches(qualified))
            .anyMatch(pattern -> engine == null || engine.maySelect(this, pattern, schema))
        && excludeTables.stream().noneMatch(pattern -> pattern.matches(qualified));
  }

  @Override
  public String toString() {
    return readsTopics()
        ? "topics " + name
        : (isReplica ? "the replica of source " : "source ")
            + name
            + " ("
            + host
            + ":"
            + port
            + ")";
  }
}
