package dev.firn.rawtopic.table;

import dev.firn.config.TopicSettings;
import dev.firn.snowflake.SnowflakeAccount;
import dev.firn.snowflake.sql.DdlStatements;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.snowflake.sql.SnowflakeSession;
import dev.firn.snowflake.sql.Sql;
import dev.firn.warehouse.layout.MetadataColumn;
import dev.firn.warehouse.layout.TargetNames;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import org.apache.commons.lang3.function.FailableSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Makes a block's tables, and adds the columns that they lack. None of it wakes a warehouse. */
public final class RawTableManager implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(RawTableManager.class);

  private final TopicSettings block;
  private final SnowflakeAccount account;
  private final Map<QualifiedName, RawTableColumns> known = new HashMap<>();
  private final SnowflakeSession session;

  public RawTableManager(TopicSettings block, SnowflakeAccount account) {
    this.block = block;
    this.account = account;
    this.session = new SnowflakeSession(() -> account.connect(block.pipeline() + ":load"));
  }

  public QualifiedName tableOf(String topic) {
    return TargetNames.inDatabase(account.database(), ConnectorTableNames.of(block, topic));
  }

  /**
   * The columns of a table that exists and can take rows.
   *
   * @throws TopicHeldException if it cannot be made so
   */
  public synchronized RawTableColumns ready(QualifiedName table) {
    RawTableColumns columns = known.get(table);
    if (columns == null) {
      Map<String, String> own = RawTableColumns.own(block.typedColumns());
      if (!exists(table)) {
        create(table, own);
      }
      columns = add(table, own);
    }
    return columns;
  }

  /** Adds those columns, given with their types, that nobody else has added meanwhile. */
  public synchronized RawTableColumns add(QualifiedName table, Map<String, String> wanted) {
    known.remove(table);
    RawTableColumns columns = describe(table);
    if (columns.has(MetadataColumn.SEQ.sql()) && !columns.has(RawTableColumns.METADATA)) {
      throw new TopicHeldException(
          "%s is the copy of a source's table, and a table can have only one writer. Give the topic another table with %s."
              .formatted(table, block.settingName("table")));
    }
    Map<String, String> missing = new LinkedHashMap<>(wanted);
    missing.keySet().removeIf(columns::has);
    if (!missing.isEmpty()) {
      execute(DdlStatements.addColumns(table.sql(), missing));
      LOG.info("Added {} to {}", missing.keySet(), table);
      columns = describe(table);
    }
    columns.requireUsable(table, block.typedColumns());
    known.put(table, columns);
    return columns;
  }

  public synchronized boolean exists(QualifiedName table) {
    return known.containsKey(table) || !describe(table).isEmpty();
  }

  /** The offset tokens of the table's channels, by their names in upper case. */
  public synchronized Map<String, String> offsetTokens(QualifiedName table) {
    Map<String, String> tokens = new HashMap<>();
    show("CHANNELS IN TABLE " + table.sql(), RawTableManager::offsetToken)
        .forEach(channel -> tokens.put(channel.getKey(), channel.getValue()));
    return tokens;
  }

  private static Map.Entry<String, String> offsetToken(ResultSet channel) throws SQLException {
    String name = channel.getString("name").replace("\"", "").toUpperCase(Locale.ROOT);
    return Map.entry(name, Objects.toString(channel.getString("offset_token"), ""));
  }

  private void create(QualifiedName table, Map<String, String> columns) {
    // Snowflake asks for the right to make a schema even where it exists.
    String schemas = "SCHEMAS IN DATABASE " + Sql.name(table.database());
    if (!show(schemas, row -> row.getString("name")).contains(table.schema())) {
      execute(DdlStatements.createSchemaIfNotExists(table.schemaSql()));
    }
    execute(DdlStatements.createTableIfNotExists(table.sql(), columns));
    LOG.info("Made table {}", table);
  }

  private RawTableColumns describe(QualifiedName table) {
    return new RawTableColumns(run("DESCRIBE TABLE " + table.sql(), () -> table.describe(session)));
  }

  private <T> List<T> show(String what, SnowflakeSession.RowReader<T> reader) {
    return run("SHOW " + what, () -> session.queryUnlessAbsent("SHOW " + what, reader));
  }

  private <T> T run(String sql, FailableSupplier<T, SQLException> query) {
    try {
      return query.get();
    } catch (SQLException e) {
      if (!SnowflakeSession.isStatementError(e)) {
        session.disconnect();
        throw new SnowflakeOutageException(e);
      }
      String said = String.valueOf(e.getMessage()).replaceAll("\\s+", " ").strip();
      throw new TopicHeldException(
          "Snowflake refused %s (%s). Run it yourself, or check %s and the grants of snowflake.role."
              .formatted(sql, said, block.settingName("table")));
    }
  }

  private void execute(String sql) {
    run(sql, () -> session.execute(sql));
  }

  /** Assumes nothing from here on: a table may have been dropped or altered. */
  @Override
  public synchronized void close() {
    known.clear();
    session.disconnect();
  }
}
