package dev.firn.apply.state;

import dev.firn.change.Digests;
import dev.firn.change.ListPartitions;
import dev.firn.snowflake.sql.PolicySql;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.snowflake.sql.Sql;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * What the definition of a table or view shows of its policies and tags. Unlike a listing of
 * policies, that needs no warehouse; but it does not say whether a tag brings one.
 *
 * @param tags a digest of those on it and its columns; empty without any
 */
public record GovernanceMarks(boolean hasPolicy, String tags) {
  private static final GovernanceMarks NONE = new GovernanceMarks(false, "");
  private static final int TABLES_PER_QUERY = 50;

  /** One that cannot be read has none. */
  public static GovernanceMarks of(ApplySession session, QualifiedName table) throws SQLException {
    return of(session, List.of(table)).getOrDefault(table, NONE);
  }

  /** Leaves out those that cannot be read. */
  public static Map<QualifiedName, GovernanceMarks> of(
      ApplySession session, List<QualifiedName> tables) throws SQLException {
    Map<QualifiedName, GovernanceMarks> marks = new HashMap<>();
    for (List<QualifiedName> batch : ListPartitions.of(tables, TABLES_PER_QUERY)) {
      try {
        // Nothing is computed from the definitions, since that could take a warehouse.
        session.forEachRow(
            "SELECT " + Sql.list(batch, table -> PolicySql.definition(table, "TABLE")),
            row -> {
              for (int i = 0; i < batch.size(); i++) {
                marks.put(batch.get(i), parse(row.getString(i + 1)));
              }
            });
      } catch (SQLException e) {
        StatementFailures.rethrowUnlessOfStatement(e);
        if (batch.size() > 1) {
          for (QualifiedName table : batch) {
            marks.putAll(of(session, List.of(table)));
          }
        }
      }
    }
    return marks;
  }

  private static GovernanceMarks parse(String definition) {
    String tagged =
        definition.lines().filter(line -> line.contains("TAG (")).collect(Collectors.joining());
    return new GovernanceMarks(
        PolicySql.hasOwnPolicy(definition), tagged.isEmpty() ? "" : Digests.hex(tagged));
  }
}
