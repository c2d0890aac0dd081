package dev.firn.warehouse.policy;

import dev.firn.snowflake.SnowflakeFault;
import dev.firn.snowflake.sql.PolicySql;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.snowflake.sql.SnowflakeSession;
import dev.firn.snowflake.sql.Sql;
import dev.firn.snowflake.sql.TableColumn;
import dev.firn.warehouse.TransactionStep;
import dev.firn.warehouse.changelog.ChangeLog;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Finds out whether a table's policies hide anything from the session. It goes by what they do,
 * since a role may be unable to read their bodies, or even to list them all.
 */
public final class PolicyProbe {
  private PolicyProbe() {}

  /**
   * Says which policy hides what from the session, if any does. It leaves the table as it was.
   *
   * @param cells for a change log, the highest id of its source's columns; otherwise 0
   */
  public static Optional<String> obstacle(QualifiedName table, int cells, SnowflakeSession session)
      throws SQLException {
    TablePolicies policies = TablePolicies.onTable(table, session);
    if (!policies.exist()) {
      return Optional.empty();
    }
    List<TransactionStep> checks = new ArrayList<>(List.of(allRowsAreVisible(table)));
    checks.addAll(valuesAreVisible(table, table.describe(session), cells));
    try {
      return pass(checks, session) ? Optional.empty() : Optional.of(policies.refusal(session));
    } catch (SQLException e) {
      if (!SnowflakeSession.isStatementError(e)) {
        throw e;
      }
      return Optional.of(
          "%s has %s, and Firn cannot try whether its role is exempt (%s). Put the policy on a view of your own."
              .formatted(table, policies.describe(session), SnowflakeFault.quote(e)));
    }
  }

  private static boolean pass(List<TransactionStep> checks, SnowflakeSession session)
      throws SQLException {
    session.execute("BEGIN");
    try {
      for (TransactionStep check : checks) {
        if (!check.passes(session)) {
          return false;
        }
      }
      return true;
    } finally {
      session.execute("ROLLBACK");
    }
  }

  /** For a transaction that is yet to change the table. No policy filters the catalog's count. */
  public static TransactionStep allRowsAreVisible(QualifiedName table) {
    return TransactionStep.requiring(PolicySql.allRowsAreVisible(table));
  }

  /**
   * Inserts a made-up row, which no policy hinders, and deletes it by all of its values, which any
   * mask or filter does.
   */
  public static List<TransactionStep> valuesAreVisible(
      QualifiedName table, List<TableColumn> columns, int cells) {
    String document = document(cells);
    Map<String, String> row = new LinkedHashMap<>();
    for (TableColumn column : columns) {
      PolicySql.sampleValue(column.type(), document)
          .ifPresent(value -> row.put(Sql.name(column.name()), value));
    }
    String delete =
        "DELETE FROM %s WHERE %s".formatted(table.sql(), PolicySql.hasValues(row, row.keySet()));
    return List.of(
        new TransactionStep(PolicySql.insert(table.sql(), row), 1L),
        new TransactionStep(delete, 1L));
  }

  /** With each cell of a change log's rows, any one of which a mask could take out. */
  private static String document(int cells) {
    return IntStream.rangeClosed(0, cells)
        .mapToObj(id -> "\"" + ChangeLog.cellName(id) + "\":\"Ab@c.de 123\"")
        .collect(Collectors.joining(",", "{", "}"));
  }
}
