package dev.firn.warehouse.changelog;

import dev.firn.snowflake.sql.SnowflakeSession;
import dev.firn.snowflake.sql.Sql;
import java.sql.SQLException;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Finds a pipeline's change logs, without a warehouse. */
public final class ChangeLogListing {
  /** The most that one SHOW gives. */
  private static final int PAGE = 10_000;

  /** A table of Firn's own schema. */
  public record ListedTable(String name, @Nullable String comment, long rows) {}

  private ChangeLogListing() {}

  /** Those of the logs that exist. Refuses one that a later release has made or migrated. */
  public static Set<ChangeLog> check(Collection<ChangeLog> logs, SnowflakeSession session)
      throws SQLException {
    if (logs.isEmpty()) {
      return Set.of();
    }
    Map<String, ListedTable> tables = tables(logs.iterator().next().schema(), session);
    Set<ChangeLog> existing = new HashSet<>();
    for (ChangeLog log : logs) {
      ListedTable table = tables.get(log.name());
      if (table != null) {
        log.requireKnownFormat(table.comment());
        existing.add(log);
      }
    }
    return existing;
  }

  /** By name; none if the schema is absent. */
  public static Map<String, ListedTable> tables(String schema, SnowflakeSession session)
      throws SQLException {
    Map<String, ListedTable> tables = new HashMap<>();
    String from = "";
    while (true) {
      List<ListedTable> page =
          session.queryUnlessAbsent(
              "SHOW TABLES IN SCHEMA %s LIMIT %s%s".formatted(Sql.name(schema), PAGE, from),
              row ->
                  new ListedTable(
                      row.getString("name"), row.getString("comment"), row.getLong("rows")));
      page.forEach(table -> tables.put(table.name(), table));
      if (page.size() < PAGE) {
        return tables;
      }
      from = " FROM " + Sql.text(page.get(PAGE - 1).name());
    }
  }
}
