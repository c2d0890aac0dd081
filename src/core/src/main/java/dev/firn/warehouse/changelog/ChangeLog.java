package dev.firn.warehouse.changelog;

import dev.firn.change.NewerFormat;
import dev.firn.change.TableId;
import dev.firn.config.properties.SettingsException;
import dev.firn.snowflake.sql.DdlStatements;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.snowflake.sql.Sql;
import dev.firn.warehouse.SnowflakeTypes;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The append-only table in which one source table's changes land. Its columns never change, so no
 * schema change and no value can make landing fail.
 *
 * <p>{@code DATA} and {@code BEFORE} hold a row keyed by {@link #cellName}. A cell is a string that
 * is sure to cast to its column's type, null, an array for a value that overflowed (its exact text,
 * then any approximation), or absent for a value that an update left unchanged. The same {@code
 * SEQ} may land more than once.
 *
 * @param schema Firn's own schema
 */
public record ChangeLog(String schema, String name) {

  /** The {@code OP} of a record that was filtered out or set aside. It keeps the count whole. */
  public static final String STUB = "s";

  private static final int FORMAT = 1;
  private static final String MARK = "Firn change log, format ";
  private static final Pattern COMMENT = Pattern.compile(MARK + "(\\d{1,9})");
  private static final int MAX_STEM = 200;

  /** The streaming API is safest with plain names; the digest keeps simplified ones apart. */
  public static ChangeLog of(String pipelineName, TableId table) {
    String stem =
        (table.source() + "_" + table.schema() + "_" + table.table())
            .replaceAll("[^A-Za-z0-9_]", "_");
    String name =
        "LOG_" + stem.substring(0, Math.min(stem.length(), MAX_STEM)) + "_" + table.digest();
    return new ChangeLog(schemaOf(pipelineName), name.toUpperCase(Locale.ROOT));
  }

  public static String schemaOf(String pipelineName) {
    return pipelineName.toUpperCase(Locale.ROOT);
  }

  public static String cellName(int columnId) {
    return "c" + columnId;
  }

  /** Quoted, within the connection's database. */
  public String sqlName() {
    return Sql.name(schema) + "." + Sql.name(name);
  }

  /** What follows FROM to read the records in {@code after < SEQ <= through}. */
  public String between(long after, long through) {
    return between(sqlName(), after, through);
  }

  /** The same in a named query of a log. */
  public static String between(String log, long after, long through) {
    return "%s WHERE SEQ > %s AND SEQ <= %s".formatted(log, after, through);
  }

  public QualifiedName in(String database) {
    return new QualifiedName(database, schema, name);
  }

  /** Another of Firn's own objects for the same table, with this in place of {@code LOG_}. */
  public QualifiedName beside(String prefix, String database) {
    return new QualifiedName(database, schema, name.replaceFirst("^LOG_", prefix));
  }

  public String createSchema() {
    return DdlStatements.createSchemaIfNotExists(Sql.name(schema));
  }

  public String createTable() {
    return """
        CREATE TABLE IF NOT EXISTS %s (
          SEQ NUMBER(38,0) NOT NULL,
          OP VARCHAR NOT NULL,
          CHANGED_AT TIMESTAMP_TZ(6),
          TX VARCHAR,
          POSITION VARCHAR,
          SCHEMA_VERSION NUMBER(38,0),
          ROW_KEY VARCHAR,
          DATA VARIANT,
          BEFORE VARIANT,
          PARTIAL BOOLEAN,
          OVERFLOWS NUMBER(38,0)
        ) %s COMMENT = '%s%d'"""
        .formatted(sqlName(), SnowflakeTypes.UNCOLLATED, MARK, FORMAT);
  }

  /**
   * Refuses a log that a later release has made or migrated.
   *
   * @param comment the table's, or null if there is no such table
   */
  void requireKnownFormat(@Nullable String comment) {
    Matcher format = COMMENT.matcher(comment == null ? "" : comment);
    if (format.lookingAt() && Integer.parseInt(format.group(1)) > FORMAT) {
      throw new SettingsException(
          NewerFormat.refusal("The change log " + schema + "." + name, format.group(1), FORMAT));
    }
  }
}
