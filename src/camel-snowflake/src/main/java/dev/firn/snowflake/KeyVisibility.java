package dev.firn.snowflake;

import static java.util.stream.Collectors.joining;

import dev.firn.snowflake.IngestException.Reason;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Checks that a table's policies let a session see each row by its key. Where they do not, a MERGE
 * doubles the row or misses its delete, and reports no error.
 */
final class KeyVisibility {
  private final SqlSessions session;
  private final TableName table;

  KeyVisibility(SqlSessions session, TableName table) {
    this.session = session;
    this.table = table;
  }

  boolean hasPolicies() {
    try {
      return holds(
          "(SELECT COUNT(*) FROM %s WHERE %s) > 0 OR %s"
              .formatted(
                  PolicySql.references(table.database(), table.schema(), table.table(), "TABLE"),
                  PolicySql.HIDES,
                  PolicySql.hasOwnPolicy(
                      table.database(), table.schema(), table.table(), "TABLE")));
    } catch (IngestException e) {
      if (e.reason() != Reason.PERMANENT) {
        throw e;
      }
      // That is the answer to a role that may not list them.
      return true;
    }
  }

  /** Tries a made-up row, since the role may be unable to read the policies. Changes nothing. */
  void requireExempt(List<TableColumn> columns, List<TableColumn> keys) {
    Map<TableColumn, String> row = new LinkedHashMap<>();
    for (TableColumn column : columns) {
      if (keys.contains(column) || (!column.nullable() && !column.hasDefault())) {
        row.put(column, PolicySql.sample(column.type(), "{\"a\":1}").orElse("NULL"));
      }
    }
    require(PolicySql.allRowsShow(table.database(), table.schema(), table.table()));
    session.run("BEGIN");
    session.run(
        "INSERT INTO %s (%s) SELECT %s"
            .formatted(
                table.sql(),
                row.keySet().stream()
                    .map(column -> Identifiers.quote(column.name()))
                    .collect(joining(", ")),
                String.join(", ", row.values())));
    require(
        "EXISTS (SELECT 1 FROM %s WHERE %s)"
            .formatted(
                table.sql(),
                keys.stream()
                    .map(key -> Identifiers.quote(key.name()) + " = " + row.get(key))
                    .collect(joining(" AND "))));
    session.run("ROLLBACK");
  }

  void require(String condition, String... binds) {
    if (!holds(condition, binds)) {
      throw new IngestException(
          Reason.PERMANENT,
          "A masking or row access policy on %s hides rows or their keys from this role, so a MERGE would double or miss them. Have the policy return the key, or TRUE for a row, where IS_ROLE_IN_SESSION names this role; or put it on a view."
              .formatted(table));
    }
  }

  private boolean holds(String condition, String... binds) {
    return !session.run("SELECT 1 WHERE " + condition, binds).isEmpty();
  }
}
