package dev.firn.topic;

import dev.firn.config.TopicSettings;
import dev.firn.snowflake.SnowflakeAccount;
import dev.firn.snowflake.SnowflakeFault;
import dev.firn.warehouse.LoadSession;
import dev.firn.warehouse.OwnColumn;
import dev.firn.warehouse.Sql;
import dev.firn.warehouse.Target;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Makes a block's tables, and adds the columns that they lack. None of it wakes a warehouse. */
final class Tables implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Tables.class);
  private static final Set<Integer> ABSENT = Set.of(2003, 2043);

  private interface RowReader<T> {
    T read(ResultSet row) throws SQLException;
  }

  private final TopicSettings block;
  private final SnowflakeAccount account;
  private final Map<Target, Columns> known = new HashMap<>();
  private final LoadSession session;

  Tables(TopicSettings block, SnowflakeAccount account) {
    this.block = block;
    this.account = account;
    this.session = new LoadSession(account, block.pipeline());
  }

  Target resolve(String name) {
    return TableNames.resolve(name, account.database());
  }

  /**
   * The columns of a table that exists and can take rows.
   *
   * @throws HeldException if it cannot be made so
   */
  synchronized Columns ready(Target table) {
    Columns columns = known.get(table);
    if (columns == null) {
      Map<String, String> own = Columns.own(block.typedColumns());
      if (!exists(table)) {
        create(table, own);
      }
      columns = add(table, own);
    }
    return columns;
  }

  /** Adds those columns, given with their types, that nobody else has added meanwhile. */
  synchronized Columns add(Target table, Map<String, String> wanted) {
    known.remove(table);
    Columns columns = describe(table);
    if (columns.has(OwnColumn.SEQ.sql()) && !columns.has(Columns.METADATA)) {
      throw new HeldException(
          "%s is the copy of a source's table, and a table can have only one writer. Give the topic another table with %s."
              .formatted(table, block.settingName("table")));
    }
    Map<String, String> missing = new LinkedHashMap<>(wanted);
    missing.keySet().removeIf(columns::has);
    if (!missing.isEmpty()) {
      execute("ALTER TABLE " + table.sql() + " ADD COLUMN " + definitions(missing));
      LOG.info("Added {} to {}", missing.keySet(), table);
      columns = describe(table);
    }
    columns.requireUsable(table, block.typedColumns());
    known.put(table, columns);
    return columns;
  }

  synchronized boolean exists(Target table) {
    return known.containsKey(table) || !describe(table).isEmpty();
  }

  /** The offset tokens of the table's channels, by their names in upper case. */
  synchronized Map<String, String> offsetTokens(Target table) {
    Map<String, String> tokens = new HashMap<>();
    query(
            "SHOW CHANNELS IN TABLE " + table.sql(),
            row ->
                Map.entry(
                    row.getString("name").replace("\"", "").toUpperCase(Locale.ROOT),
                    Objects.toString(row.getString("offset_token"), "")))
        .forEach(channel -> tokens.put(channel.getKey(), channel.getValue()));
    return tokens;
  }

  private void create(Target table, Map<String, String> columns) {
    // Snowflake asks for the right to make a schema even where it exists.
    String schemas = "SHOW SCHEMAS IN DATABASE " + Sql.name(table.database());
    if (!query(schemas, row -> row.getString("name")).contains(table.schema())) {
      execute("CREATE SCHEMA IF NOT EXISTS " + table.schemaSql());
    }
    execute("CREATE TABLE IF NOT EXISTS " + table.sql() + " (" + definitions(columns) + ")");
    LOG.info("Made table {}", table);
  }

  private static String definitions(Map<String, String> columns) {
    return Sql.list(
        columns.entrySet(), column -> Sql.name(column.getKey()) + " " + column.getValue());
  }

  private Columns describe(Target table) {
    return new Columns(
        query(
            "DESCRIBE TABLE " + table.sql(),
            row ->
                new Columns.Column(
                    row.getString("name"),
                    ColumnType.parse(row.getString("type")),
                    "Y".equals(row.getString("null?")),
                    row.getString("default") != null)));
  }

  /** No rows where the statement's object does not exist. */
  private <T> List<T> query(String sql, RowReader<T> reader) {
    try (Statement statement = session.createStatement();
        ResultSet result = statement.executeQuery(sql)) {
      List<T> rows = new ArrayList<>();
      while (result.next()) {
        rows.add(reader.read(result));
      }
      return rows;
    } catch (SQLException e) {
      if (ABSENT.contains(e.getErrorCode())) {
        return List.of();
      }
      throw explain(sql, e);
    }
  }

  private void execute(String sql) {
    try (Statement statement = session.createStatement()) {
      statement.execute(sql);
    } catch (SQLException e) {
      throw explain(sql, e);
    }
  }

  private RuntimeException explain(String sql, SQLException failure) {
    if (SnowflakeFault.classify(failure) != SnowflakeFault.Kind.OTHER) {
      session.disconnect();
      return new OutageException(failure);
    }
    return new HeldException(
        "Snowflake refused %s (%s). Run it yourself, or check %s and the grants of snowflake.role."
            .formatted(
                sql,
                String.valueOf(failure.getMessage()).replaceAll("\\s+", " ").strip(),
                block.settingName("table")));
  }

  /** Assumes nothing from here on: a table may have been dropped or altered. */
  @Override
  public synchronized void close() {
    known.clear();
    session.disconnect();
  }
}
