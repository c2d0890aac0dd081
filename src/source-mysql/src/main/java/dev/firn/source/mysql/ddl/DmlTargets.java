package dev.firn.source.mysql.ddl;

import static dev.firn.source.mysql.ddl.MySqlGrammar.all;

import dev.firn.source.mysql.connection.MySqlSqlText;
import dev.firn.source.mysql.connection.MySqlTableName;
import io.debezium.ddl.parser.mysql.generated.MySqlParser;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.DeleteStatementContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.InsertStatementContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.LoadStatementContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.ReplaceStatementContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.SingleTableContext;
import io.debezium.ddl.parser.mysql.generated.MySqlParser.UpdateStatementContext;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.antlr.v4.runtime.tree.ParseTree;
import org.antlr.v4.runtime.tree.Trees;
import org.jspecify.annotations.Nullable;

/**
 * What the text of a write names.
 *
 * @param used every table, view or WITH query, those that it only reads included
 * @param calls the functions that may be stored ones, without their databases
 * @param assigned the columns that it sets in existing rows; null if it may delete rows
 */
record DmlTargets(
    List<MySqlTableName> written,
    List<MySqlTableName> used,
    List<String> calls,
    @Nullable List<String> assigned) {

  /** The grammar takes seconds for more. */
  private static final int MAX_LENGTH = 100_000;

  /** The rows of an INSERT after its first, where they have only constants. */
  private static final Pattern FURTHER_ROW =
      Pattern.compile("(?i)(?<=\\)) ?, ?\\((?:[-\\d\0.,\\s]++|NULL\\b|_binary\\b)++\\)");

  /** Empty if the grammar does not read it as a write. */
  static Optional<DmlTargets> of(QueryEventStatement statement) {
    String sql =
        MySqlSqlText.editOutsideQuotes(
            statement.sql(), masked -> FURTHER_ROW.matcher(masked).replaceAll(""));
    return sql.length() > MAX_LENGTH
        ? Optional.empty()
        : MySqlGrammar.parse(sql).flatMap(tree -> of(tree, statement.database()));
  }

  private static Optional<DmlTargets> of(ParseTree tree, String database) {
    List<MySqlTableName> written =
        written(tree).map(table -> MySqlGrammar.tableName(table, database)).toList();
    if (written.isEmpty()) {
      return Optional.empty();
    }
    List<MySqlTableName> used =
        Trees.findAllRuleNodes(tree, MySqlParser.RULE_tableRef).stream()
            .map(table -> MySqlGrammar.tableName(table, database))
            .toList();
    boolean keepsRows =
        tree instanceof InsertStatementContext
            || tree instanceof UpdateStatementContext
            || (tree instanceof LoadStatementContext load && load.REPLACE_SYMBOL() == null);
    List<String> assigned =
        Trees.findAllRuleNodes(tree, MySqlParser.RULE_updateElement).stream()
            .map(set -> last(path(set.getChild(0))))
            .toList();
    List<String> calls =
        Trees.findAllRuleNodes(tree, MySqlParser.RULE_functionCall).stream()
            .map(call -> last(path(call.getChild(0))))
            .toList();
    return Optional.of(new DmlTargets(written, used, calls, keepsRows ? assigned : null));
  }

  private static Stream<? extends ParseTree> written(ParseTree tree) {
    if (tree instanceof InsertStatementContext insert) {
      return Stream.of(insert.tableRef());
    } else if (tree instanceof ReplaceStatementContext replace) {
      return Stream.of(replace.tableRef());
    } else if (tree instanceof LoadStatementContext load) {
      return Stream.of(load.tableRef());
    } else if (tree instanceof UpdateStatementContext update) {
      List<List<String>> columns =
          update.updateList().updateElement().stream().map(set -> path(set.columnRef())).toList();
      return among(
          update.tableReferenceList(),
          columns.stream().allMatch(column -> column.size() > 1)
              ? columns.stream().map(column -> column.get(column.size() - 2)).toList()
              : List.of());
    } else if (tree instanceof DeleteStatementContext delete) {
      return delete.tableRef() != null
          ? Stream.of(delete.tableRef())
          : among(
              delete.tableReferenceList(),
              delete.tableAliasRefList().tableRefWithWildcard().stream()
                  .map(table -> last(MySqlSqlText.path(table.getText().replaceAll("\\.\\*$", ""))))
                  .toList());
    }
    return Stream.empty();
  }

  /** The joined tables that go by one of the names; with no names, all of them. */
  private static Stream<? extends ParseTree> among(ParseTree joined, List<String> names) {
    return all(joined, SingleTableContext.class).stream()
        .filter(
            table -> {
              ParseTree name =
                  table.tableAlias() == null ? table.tableRef() : table.tableAlias().identifier();
              return names.isEmpty() || names.stream().anyMatch(last(path(name))::equalsIgnoreCase);
            })
        .map(SingleTableContext::tableRef);
  }

  private static List<String> path(ParseTree name) {
    return MySqlSqlText.path(name.getText());
  }

  private static String last(List<String> path) {
    return path.get(path.size() - 1);
  }
}
