package dev.firn.snowflake.rows;

import dev.firn.snowflake.IngestException;
import dev.firn.snowflake.IngestException.Reason;
import dev.firn.snowflake.sql.PolicySql;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.snowflake.sql.SnowflakeSessionPool;
import dev.firn.snowflake.sql.Sql;
import dev.firn.snowflake.sql.TableColumn;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Checks that a table's policies let a session see each row by its key. Where they do not, a MERGE
 * doubles the row or misses its delete, and reports no error.
 */
record KeyVisibilityCheck(SnowflakeSessionPool session, QualifiedName table) {

  boolean hasPolicies() {
    try {
      return holds(
          "(SELECT COUNT(*) FROM %s WHERE %s) > 0 OR %s"
              .formatted(
                  PolicySql.references(table, "TABLE"),
                  PolicySql.IS_MASKING_OR_ROW_ACCESS,
                  PolicySql.hasOwnPolicy(table, "TABLE")));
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
    Map<String, String> row = new LinkedHashMap<>();
    for (TableColumn column : columns) {
      if (keys.contains(column) || (!column.nullable() && !column.hasDefault())) {
        row.put(
            Sql.name(column.name()),
            PolicySql.sampleValue(column.type(), "{\"a\":1}").orElse("NULL"));
      }
    }
    require(PolicySql.allRowsAreVisible(table));
    session.run("BEGIN");
    session.run(PolicySql.insert(table.shortSql(), row));
    String sameKey =
        PolicySql.hasValues(row, keys.stream().map(key -> Sql.name(key.name())).toList());
    require("EXISTS (SELECT 1 FROM %s WHERE %s)".formatted(table.shortSql(), sameKey));
    session.run("ROLLBACK");
  }

  void require(String condition, String... binds) {
    if (!holds(condition, binds)) {
      throw IngestException.permanent(
          "A masking or row access policy on %s hides rows or their keys from this role, so a MERGE would double or miss them. Have the policy return the key, or TRUE for a row, where IS_ROLE_IN_SESSION names this role; or put it on a view.",
          table);
    }
  }

  private boolean holds(String condition, String... binds) {
    return !session.run("SELECT 1 WHERE " + condition, binds).isEmpty();
  }
}
