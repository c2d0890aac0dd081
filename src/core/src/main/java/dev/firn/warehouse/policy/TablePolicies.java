package dev.firn.warehouse.policy;

import dev.firn.snowflake.sql.PolicySql;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.snowflake.sql.SnowflakeSession;
import dev.firn.snowflake.sql.Sql;
import dev.firn.snowflake.sql.TableColumn;
import dev.firn.warehouse.StatementTimeout;
import dev.firn.warehouse.TransactionStep;
import dev.firn.warehouse.layout.TargetNames;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/**
 * The masking and row access policies on a table or view, tag-based ones included. They apply to
 * its owner too, unless their bodies exempt it; {@code PolicyProbe} finds out whether they do.
 *
 * @param listed null if it has some that the role may not list
 */
public record TablePolicies(QualifiedName table, @Nullable List<Policy> listed) {
  private static final String ROW_ACCESS = "ROW_ACCESS_POLICY";

  /** One use of a policy, with its column if it masks one, and the tag that brings it. */
  public record Policy(
      QualifiedName name, boolean hidesRows, @Nullable String column, @Nullable String tag) {
    @Override
    public String toString() {
      return (hidesRows
              ? "the row access policy " + name
              : "the masking policy " + name + " on " + column)
          + (tag == null ? "" : " (by the tag " + tag + ")");
    }
  }

  /** Needs a warehouse, as all that lists policies does. */
  public static TablePolicies onTable(QualifiedName table, SnowflakeSession session)
      throws SQLException {
    return list(table, "TABLE", session);
  }

  public static TablePolicies onView(QualifiedName view, SnowflakeSession session)
      throws SQLException {
    return list(view, "VIEW", session);
  }

  public static TablePolicies none(QualifiedName table) {
    return new TablePolicies(table, List.of());
  }

  private static TablePolicies list(QualifiedName table, String domain, SnowflakeSession session)
      throws SQLException {
    try {
      List<Policy> listed =
          session.query(
              "SELECT POLICY_DB, POLICY_SCHEMA, POLICY_NAME, POLICY_KIND, REF_COLUMN_NAME, TAG_NAME FROM %s WHERE %s"
                  .formatted(
                      PolicySql.references(table, domain), PolicySql.IS_MASKING_OR_ROW_ACCESS),
              row ->
                  new Policy(
                      new QualifiedName(row.getString(1), row.getString(2), row.getString(3)),
                      row.getString(4).equals(ROW_ACCESS),
                      row.getString(5),
                      row.getString(6)));
      return new TablePolicies(
          table, listed.isEmpty() && definitionHasOne(table, session) ? null : listed);
    } catch (SQLException e) {
      requireRefusal(e);
      // That is how Snowflake answers an owner who has no privilege on any of the policies.
      return table.describe(session).isEmpty() ? none(table) : new TablePolicies(table, null);
    }
  }

  private static boolean definitionHasOne(QualifiedName table, SnowflakeSession session)
      throws SQLException {
    try {
      return TransactionStep.requiring(PolicySql.hasOwnPolicy(table, "TABLE")).passes(session);
    } catch (SQLException e) {
      requireRefusal(e);
      return TransactionStep.requiring(PolicySql.hasOwnPolicy(table, "DYNAMIC_TABLE"))
          .passes(session);
    }
  }

  /** Throws an outage or a timeout, which says nothing about the object. */
  private static void requireRefusal(SQLException e) throws SQLException {
    if (!SnowflakeSession.isStatementError(e) || StatementTimeout.caused(e)) {
      throw e;
    }
  }

  /** Holds while the tables have as many policies as were listed. Each must have a listing. */
  public static TransactionStep unchanged(List<TablePolicies> tables) {
    StringJoiner references = new StringJoiner("\nUNION ALL ");
    StringBuilder stillNone = new StringBuilder();
    int count = 0;
    for (TablePolicies known : tables) {
      references.add("SELECT POLICY_KIND FROM " + PolicySql.references(known.table, "TABLE"));
      count += Objects.requireNonNull(known.listed).size();
      if (!known.exist()) {
        stillNone.append("\nAND NOT ").append(PolicySql.hasOwnPolicy(known.table, "TABLE"));
      }
    }
    return TransactionStep.requiring(
        "(SELECT COUNT(*) FROM (%s) WHERE %s) = %s%s"
            .formatted(references, PolicySql.IS_MASKING_OR_ROW_ACCESS, count, stillNone));
  }

  public boolean exist() {
    return listed == null || !listed.isEmpty();
  }

  /** Whether all are known to come from its schema or database, and so would cover a successor. */
  public boolean areInherited(SnowflakeSession session) throws SQLException {
    if (listed == null || listed.stream().anyMatch(policy -> policy.tag == null)) {
      return false;
    }
    List<List<String>> inherited =
        session.query(
            "SELECT COLUMN_NAME, TAG_NAME FROM TABLE(%s.INFORMATION_SCHEMA.TAG_REFERENCES_ALL_COLUMNS(%s, 'table')) WHERE LEVEL IN ('SCHEMA', 'DATABASE')"
                .formatted(Sql.name(table.database()), Sql.text(table.sql())),
            row -> List.of(row.getString(1), row.getString(2)));
    return listed.stream()
        .allMatch(policy -> inherited.contains(Arrays.asList(policy.column, policy.tag)));
  }

  /** In words, by name as far as the role may know it. */
  public String describe(SnowflakeSession session) throws SQLException {
    if (listed != null) {
      return Sql.list(listed, Policy::toString);
    }
    List<Policy> described = new ArrayList<>();
    for (TableColumn column : table.describe(session)) {
      if (column.policy() != null) {
        described.add(
            new Policy(TargetNames.beside(table, column.policy()), false, column.name(), null));
      }
    }
    return described.isEmpty()
        ? "a masking or row access policy (an administrator finds its name in POLICY_REFERENCES)"
        : Sql.list(described, Policy::toString);
  }

  /** Says that they hide something from Firn, and how to mend that. */
  public String refusal(SnowflakeSession session) throws SQLException {
    String role = session.queryOne("SELECT CURRENT_ROLE()", row -> row.getString(1));
    return "%s has %s, and Firn's role does not see all of its rows and values as they are. Have each policy return the value, or TRUE for a row, where IS_ROLE_IN_SESSION(%s); or put it on a view of your own."
        .formatted(table, describe(session), Sql.text(role));
  }
}
