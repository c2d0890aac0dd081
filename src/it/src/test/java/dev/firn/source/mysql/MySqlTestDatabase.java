package dev.firn.source.mysql;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.change.Column;
import dev.firn.change.ColumnErasure;
import dev.firn.change.TableSchema;
import dev.firn.config.Settings;
import dev.firn.config.SourceSettings;
import dev.firn.demo.database.LocalMySql;
import dev.firn.source.Source;
import dev.firn.source.SourceInspector;
import dev.firn.source.SourceTable;
import dev.firn.source.TableReader;
import dev.firn.source.mysql.connection.MySqlGrants;
import dev.firn.testing.Database;
import dev.firn.warehouse.chunk.Chunk;
import dev.firn.warehouse.chunk.ChunkWriter;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;

/** A database of a test's own, made outside the binlog, and a source for it with few grants. */
public final class MySqlTestDatabase implements AutoCloseable {

  private static final AtomicInteger COUNT = new AtomicInteger();

  public final LocalMySql server;
  public final String name;
  private final Connection admin;
  private final Map<String, String> settings = new HashMap<>();

  public MySqlTestDatabase(LocalMySql server) {
    this(server, "db" + COUNT.incrementAndGet());
  }

  public MySqlTestDatabase(LocalMySql server, String name) {
    this.server = server;
    this.name = name;
    try {
      this.admin = server.connect("");
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
    unlogged(
        """
        CREATE USER IF NOT EXISTS firn IDENTIFIED BY 'secret';
        GRANT SELECT, LOCK TABLES, REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO firn;
        CREATE DATABASE IF NOT EXISTS %s CHARSET utf8mb4; USE %1$s; SET time_zone = '+00:00'"""
            .formatted(name));
    set("url", server.url(name).replace("root@", "firn@"));
    set("password", "secret");
  }

  public MySqlTestDatabase set(String setting, String value) {
    settings.put("source.s." + setting, value);
    return this;
  }

  /** Logs in as a user with the database's name, whom the script of {@code setup} has made. */
  public MySqlTestDatabase asUserOfSetup() {
    set("url", server.url(name).replace("root@", name + "@"));
    unlogged(MySqlGrants.setupScript(settings(), "secret") + "DO 0");
    return this;
  }

  public SourceSettings settings() {
    return Settings.of(settings).source("s");
  }

  public Source source() {
    return new MySqlSource(settings());
  }

  public BinlogTail tail() {
    return new BinlogTail(source(), Map.of());
  }

  public void run(String sql) {
    run(admin, sql);
  }

  public static void run(Connection connection, String sql) {
    try {
      Database.send(connection, sql);
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }

  public void unlogged(String sql) {
    run("SET sql_log_bin = 0; " + sql + "; SET sql_log_bin = 1");
  }

  public String text(String sql) {
    try (Statement statement = admin.createStatement();
        ResultSet row = statement.executeQuery(sql)) {
      row.next();
      return row.getString(1);
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }

  /** A statement that inserts the numbers from 1 on, as {@code n}, through the expressions. */
  public static String fill(String table, int rows, String expressions) {
    return "SET /*!80000 cte_max_recursion_depth */ /*M! max_recursive_iterations */ = %d; INSERT INTO %s WITH RECURSIVE s (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < %1$d) SELECT %s FROM s"
        .formatted(rows, table, expressions);
  }

  public SourceTable table(String table) {
    try (SourceInspector inspector = source().inspector()) {
      return inspector.tables().stream()
          .filter(each -> each.id().table().equals(table))
          .findFirst()
          .orElseThrow();
    }
  }

  /** Every row, range by range. */
  public List<Map<String, Object>> read(SourceTable table, int maxBytes) {
    List<Map<String, Object>> rows = new ArrayList<>();
    try (TableReader reader = source().reader()) {
      String cursor = null;
      do {
        TableReader.RowRange range = reader.read(table, cursor, maxBytes);
        rows.addAll(range.rows());
        cursor = range.next();
        assertThat(rows).hasSizeLessThan(100_000);
      } while (cursor != null);
    }
    return rows;
  }

  /** A read straight into chunks must write the very bytes that these rows would. */
  public void assertChunksHold(SourceTable table, List<Map<String, Object>> rows) {
    List<Column> columns = new ArrayList<>();
    table
        .columns()
        .forEach(each -> columns.add(new Column(columns.size() + 1, each.name(), each.type(), "")));
    // Without a key, a row's key is a hash of all its values.
    TableSchema schema =
        new TableSchema(table.id(), 1, 1, columns, List.of(), List.of(), ColumnErasure.NONE);
    try (TableReader reader = source().reader();
        ChunkWriter expected = new ChunkWriter(schema, 1 << 24);
        ChunkWriter inRanges = new ChunkWriter(schema, 1 << 24);
        ChunkWriter atOnce = new ChunkWriter(schema, 1 << 24);
        TableReader.ConsistentRead consistent = reader.openConsistentRead(table)) {
      rows.forEach(row -> expected.row(schema.columnNames(), row));
      assertThat(reader.read(table, null, 1 << 24, inRanges).next()).isNull();
      assertThat(consistent.next(table, 1 << 24, atOnce).next()).isNull();
      byte[] file = expected.takeChunks().get(0).file();
      List<Map<String, Object>> apart = expected.takeRowsApart();
      for (ChunkWriter read : List.of(inRanges, atOnce)) {
        assertThat(read.takeChunks()).map(Chunk::file).containsExactly(file);
        assertThat(read.takeRowsApart()).isEqualTo(apart);
      }
    }
  }

  public List<Map<String, Object>> inspect(SourceTable table) {
    List<Map<String, Object>> rows = new ArrayList<>();
    try (SourceInspector inspector = source().inspector()) {
      inspector.scan(
          table,
          values -> {
            Map<String, Object> row = new HashMap<>();
            for (int i = 0; i < values.size(); i++) {
              row.put(table.columns().get(i).name(), values.get(i));
            }
            rows.add(row);
          });
    }
    return rows;
  }

  @Override
  public void close() throws SQLException {
    admin.close();
  }
}
