package dev.firn.config;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One {@code source.*} block.
 *
 * @param host a name or address; an IPv6 address keeps its brackets
 * @param database null only for a MySQL source that takes every database
 * @param password empty where none was given
 * @param urlParameters the URL's query, without user and password
 * @param debezium the {@code debezium.*} settings without that prefix
 * @param tableName the template for warehouse names, with {source}, {schema} and {table}
 * @param refreshInterval how often a table that the log cannot serve is read again
 * @param bareNumeric the type for a numeric without precision; null unless the user names one
 * @param replacesTextDecimals whether decimal columns that are text are to become numbers
 * @param acceptsBinlogFilters whether a MySQL server may filter its binlog by database
 * @param snapshotRowsPerSecond 0 for no cap
 * @param recoversItself whether a gap in the log starts a new snapshot without a person
 * @param verifyInterval null where verify runs only on request
 */
public record SourceSettings(
    String name,
    Engine engine,
    String host,
    int port,
    @Nullable String database,
    String user,
    String password,
    Map<String, String> urlParameters,
    List<NamePattern> tables,
    List<NamePattern> excludeTables,
    boolean snapshotsFirst,
    Map<String, String> debezium,
    String tableName,
    String publication,
    String slot,
    Duration refreshInterval,
    @Nullable Numeric bareNumeric,
    boolean replacesTextDecimals,
    boolean acceptsBinlogFilters,
    int snapshotRowsPerSecond,
    boolean recoversItself,
    @Nullable Duration verifyInterval) {

  private static final String TIMESCALE = "_timescaledb_";
  private static final Set<String> MYSQL_SYSTEM_DATABASES =
      Set.of("mysql", "sys", "information_schema", "performance_schema");

  /** A block of Debezium's topics as a source. It has no server, so those parts are empty. */
  static SourceSettings of(TopicSettings block) {
    return new SourceSettings(
        block.name(),
        Engine.KAFKA,
        "",
        0,
        null,
        "",
        "",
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
        0,
        false,
        null);
  }

  /** Whether this is a {@code topic.*} block with {@code as = debezium}, which has no database. */
  public boolean readsTopics() {
    return engine == Engine.KAFKA;
  }

  /** Whether the table is to be copied. For MySQL, the schema is the database. */
  public boolean includes(String schema, String table) {
    String qualified = schema + "." + table;
    return takes(schema)
        && tables.stream()
            .anyMatch(pattern -> pattern.matches(qualified) && reaches(pattern, schema))
        && excludeTables.stream().noneMatch(pattern -> pattern.matches(qualified));
  }

  /** TimescaleDB's chunks belong to their hypertables, unless a pattern asks for them by name. */
  private static boolean reaches(NamePattern pattern, String schema) {
    return !schema.startsWith(TIMESCALE) || pattern.toString().startsWith(TIMESCALE);
  }

  private boolean takes(String schema) {
    return switch (engine) {
      case POSTGRES -> !schema.startsWith("pg_") && !schema.equals("information_schema");
      case KAFKA -> true;
      case MYSQL ->
          database == null
              ? !MYSQL_SYSTEM_DATABASES.contains(schema)
              : database.equalsIgnoreCase(schema);
    };
  }

  @Override
  public String toString() {
    return engine == Engine.KAFKA
        ? "topics " + name
        : "source " + name + " (" + host + ":" + port + ")";
  }
}
