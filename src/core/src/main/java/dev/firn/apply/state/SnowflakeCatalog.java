package dev.firn.apply.state;

import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.snowflake.sql.SnowflakeSession.RowReader;
import dev.firn.snowflake.sql.Sql;
import dev.firn.snowflake.sql.TableColumn;
import dev.firn.warehouse.changelog.ChangeLog;
import dev.firn.warehouse.layout.CommentDdl;
import dev.firn.warehouse.layout.MetadataColumn;
import dev.firn.warehouse.storage.ListedTable;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Timestamp;
import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * What Snowflake has. Only {@link #tags}, {@link #lastSeq}, {@link #lastSeqsByOrigin} and {@link
 * #rowsThrough} need a warehouse.
 */
public record SnowflakeCatalog(ApplySession session) {

  /** A tag that is set on a column itself. */
  public record ColumnTag(String column, QualifiedName tag, String value) {}

  /**
   * A dynamic table.
   *
   * @param refreshed the time as of which it has read its log
   */
  public record DynamicTableStatus(
      String comment, String refreshMode, boolean suspended, @Nullable Instant refreshed) {}

  /** The columns of many tables, asked side by side. One that cannot be described is left out. */
  public static Map<QualifiedName, List<TableColumn>> describe(
      ApplySessionPool sessions, List<QualifiedName> tables) throws SQLException {
    Map<QualifiedName, List<TableColumn>> described = new ConcurrentHashMap<>();
    sessions.spread(
        tables,
        table -> table,
        (session, table) -> {
          try {
            described.put(table, table.describe(session));
          } catch (SQLException e) {
            StatementFailures.rethrowUnlessOfStatement(e);
          }
        });
    return described;
  }

  /** The whole comment of the TABLE, VIEW or DYNAMIC TABLE of that name, if there is one. */
  public Optional<String> comment(String kind, QualifiedName name) throws SQLException {
    return show(kind + "S", name, SnowflakeCatalog::comment);
  }

  /** The comment of the view of that name, if there is one, without the source's. */
  public Optional<String> viewComment(QualifiedName view) throws SQLException {
    return comment("VIEW", view).map(CommentDdl::markIn);
  }

  public Optional<ListedTable> table(QualifiedName target) throws SQLException {
    return show("TABLES", target, ListedTable::of);
  }

  public Optional<DynamicTableStatus> dynamicTable(QualifiedName target) throws SQLException {
    return show(
        "DYNAMIC TABLES",
        target,
        row -> {
          Timestamp refreshed = row.getTimestamp("data_timestamp");
          return new DynamicTableStatus(
              CommentDdl.markIn(comment(row)),
              row.getString("refresh_mode"),
              "SUSPENDED".equals(row.getString("scheduling_state")),
              refreshed == null ? null : refreshed.toInstant());
        });
  }

  private <T> Optional<T> show(String kind, QualifiedName target, RowReader<T> reader)
      throws SQLException {
    String sql =
        "SHOW %s LIKE %s IN SCHEMA %s".formatted(kind, like(target.name()), target.schemaSql());
    return session
        .queryUnlessAbsent(sql, row -> Map.entry(row.getString("name"), reader.read(row)))
        .stream()
        .filter(found -> found.getKey().equals(target.name()))
        .map(Map.Entry::getValue)
        .findFirst();
  }

  private static String comment(ResultSet row) throws SQLException {
    return Objects.toString(row.getString("comment"), "");
  }

  /** By Snowflake's clock. */
  public Instant now() throws SQLException {
    return session.queryOne("SELECT CURRENT_TIMESTAMP()", row -> row.getTimestamp(1).toInstant());
  }

  /** The session's, as Snowflake spells it. */
  public String warehouse() throws SQLException {
    return session.queryOne(
        "SELECT CURRENT_WAREHOUSE()", row -> Objects.toString(row.getString(1), ""));
  }

  /**
   * Those of the targets that do not exist, with one statement for each schema.
   *
   * @param kind TABLES or VIEWS
   */
  public static Set<QualifiedName> absent(
      ApplySessionPool sessions, String kind, Collection<QualifiedName> targets)
      throws SQLException {
    Map<QualifiedName, List<TableColumn>> doubted =
        describe(sessions, List.copyOf(unlisted(sessions, kind, targets, true)));
    doubted.values().removeIf(columns -> !columns.isEmpty());
    return doubted.keySet();
  }

  /**
   * Those of the targets that their schema's listing lacks.
   *
   * @param inDoubt whether to count those of a schema that cannot be listed, as when it is too
   *     large
   */
  public static Set<QualifiedName> unlisted(
      ApplySessionPool sessions, String kind, Collection<QualifiedName> targets, boolean inDoubt)
      throws SQLException {
    Set<QualifiedName> unlisted = ConcurrentHashMap.newKeySet();
    sessions.spread(
        List.copyOf(
            targets.stream().collect(Collectors.groupingBy(QualifiedName::schemaSql)).entrySet()),
        Map.Entry::getKey,
        (session, schema) -> {
          String sql = "SHOW " + kind + " IN SCHEMA " + schema.getKey();
          try {
            Set<String> listed =
                Set.copyOf(session.queryUnlessAbsent(sql, row -> row.getString("name")));
            schema.getValue().stream()
                .filter(target -> !listed.contains(target.name()))
                .forEach(unlisted::add);
          } catch (SQLException e) {
            StatementFailures.rethrowUnlessOfStatement(e);
            if (inDoubt) {
              unlisted.addAll(schema.getValue());
            }
          }
        });
    return unlisted;
  }

  boolean hasSchemaOf(QualifiedName target) throws SQLException {
    String sql =
        "SHOW SCHEMAS LIKE %s IN DATABASE %s"
            .formatted(like(target.schema()), Sql.name(target.database()));
    return session.queryUnlessAbsent(sql, row -> row.getString("name")).contains(target.schema());
  }

  /** A pattern that matches the name, and perhaps others. */
  private static String like(String name) {
    return Sql.text(name.replace('\\', '_'));
  }

  public List<ColumnTag> tags(QualifiedName table) throws SQLException {
    return session.query(
        """
        SELECT COLUMN_NAME, TAG_DATABASE, TAG_SCHEMA, TAG_NAME, TAG_VALUE
        FROM TABLE(%s.INFORMATION_SCHEMA.TAG_REFERENCES_ALL_COLUMNS(%s, 'table')) WHERE LEVEL = 'COLUMN'"""
            .formatted(Sql.name(table.database()), Sql.text(table.sql())),
        row ->
            new ColumnTag(
                row.getString(1),
                new QualifiedName(row.getString(2), row.getString(3), row.getString(4)),
                row.getString(5)));
  }

  /** The last change that any row of a table has had, or 0. */
  public long lastSeq(QualifiedName table) throws SQLException {
    String sql = "SELECT MAX(%s) FROM %s".formatted(MetadataColumn.SEQ.sql(), table.sql());
    return session.queryOne(sql, row -> row.getLong(1));
  }

  /** The same for each shard that has rows. */
  public Map<String, Long> lastSeqsByOrigin(QualifiedName table) throws SQLException {
    String sql =
        "SELECT %s, MAX(%s) FROM %s GROUP BY 1"
            .formatted(MetadataColumn.ORIGIN.sql(), MetadataColumn.SEQ.sql(), table.sql());
    Map<String, Long> found = new HashMap<>();
    session.forEachRow(
        sql, row -> found.put(Objects.toString(row.getString(1), ""), row.getLong(2)));
    return found;
  }

  /** A log's rows, or 0 if there is none. Snowflake answers just this form from metadata. */
  public long size(ChangeLog log) throws SQLException {
    return session
        .queryUnlessAbsent("SELECT COUNT(*) FROM " + log.sqlName(), row -> row.getLong(1))
        .stream()
        .findFirst()
        .orElse(0L);
  }

  public long rowsThrough(ChangeLog log, long seq) throws SQLException {
    String sql = "SELECT COUNT(*) FROM %s WHERE SEQ <= %s".formatted(log.sqlName(), seq);
    return session.queryOne(sql, row -> row.getLong(1));
  }
}
