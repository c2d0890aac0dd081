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
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * What the definition of a table or view shows of its policies and tags. Unlike a listing of
 * policies, that needs no warehouse; but it does not say whether a tag brings one.
 *
 * @param tags a digest of those on it and its columns; empty without any
 */
public record GovernanceMarks(boolean hasPolicy, String tags) {
  /** Stands for those of a definition that cannot be read, and so may have some. */
  public static final String UNKNOWN_TAGS = "unknown";

  private static final GovernanceMarks NONE = new GovernanceMarks(false, "");
  private static final int TABLES_PER_QUERY = 50;
  private static final Pattern WITH_TAG = Pattern.compile("TAG \\(");
  private static final Pattern SETS_TAG =
      Pattern.compile("(?i)^\\s*alter (schema|database) .* set tag ");

  /** One that cannot be read has none. */
  public static GovernanceMarks of(ApplySession session, QualifiedName table) throws SQLException {
    return of(session, List.of(table)).getOrDefault(table, NONE);
  }

  public boolean exist() {
    return hasPolicy || !tags.isEmpty();
  }

  /**
   * With the tags of each one's schema and database, which the schema's definition has.
   *
   * @param inherited by schema, and added to, since that definition has all of its tables' too
   */
  public static Map<QualifiedName, GovernanceMarks> withInherited(
      ApplySession session, List<QualifiedName> tables, Map<String, String> inherited)
      throws SQLException {
    for (QualifiedName table : tables) {
      if (!inherited.containsKey(table.schemaSql())) {
        inherited.put(table.schemaSql(), tagsOfSchema(session, table.schemaSql()));
      }
    }
    Map<QualifiedName, GovernanceMarks> marks = of(session, tables);
    marks.replaceAll(
        (table, own) ->
            new GovernanceMarks(
                own.hasPolicy, own.tags + inherited.getOrDefault(table.schemaSql(), "")));
    return marks;
  }

  private static String tagsOfSchema(ApplySession session, String schema) throws SQLException {
    try {
      String sql = "SELECT GET_DDL('SCHEMA', %s)".formatted(Sql.text(schema));
      return digest(session.queryOne(sql, row -> row.getString(1)), SETS_TAG);
    } catch (SQLException e) {
      StatementFailures.rethrowUnlessOfStatement(e);
      return UNKNOWN_TAGS;
    }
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
    return new GovernanceMarks(PolicySql.hasOwnPolicy(definition), digest(definition, WITH_TAG));
  }

  private static String digest(String definition, Pattern line) {
    String tagged = definition.lines().filter(line.asPredicate()).collect(Collectors.joining());
    return tagged.isEmpty() ? "" : Digests.hex(tagged);
  }
}
