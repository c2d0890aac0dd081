package dev.firn.standin.translate;

import dev.firn.standin.catalog.CatalogColumn;
import dev.firn.standin.catalog.CatalogObject;
import dev.firn.standin.catalog.Privileges;
import dev.firn.standin.sql.ObjectName;
import dev.firn.standin.sql.ParsedQuery;
import dev.firn.standin.sql.SqlError;
import dev.firn.standin.sql.SqlExpression;
import dev.firn.standin.sql.SqlStatement;
import dev.firn.standin.sql.SqlStatement.Action;
import dev.firn.standin.sql.SqlType;
import dev.firn.standin.sql.StatementParser;
import dev.firn.standin.translate.FromTranslator.Target;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Translates DML into a query for the rows that it changes; see {@link DmlPlan}. */
final class DmlTranslator {
  private static final SqlExpression DEFAULT = new SqlExpression.Column(ObjectName.of("DEFAULT"));

  private final Translation translation;
  private final NameScope root;
  private final FromTranslator sources;

  DmlTranslator(Translation translation) {
    this.translation = translation;
    this.root = new NameScope(translation.session());
    this.sources = new FromTranslator(translation, root);
  }

  DmlPlan translate(SqlStatement.Dml statement) {
    DmlPlan change = change(statement);
    Privileges access = translation.access();
    privileges(statement).forEach(privilege -> access.require(change.table(), privilege));
    return change;
  }

  private static List<String> privileges(SqlStatement.Dml statement) {
    if (statement instanceof SqlStatement.Merge merge) {
      return merge.clauses().stream().map(clause -> clause.action().name()).toList();
    } else if (statement instanceof SqlStatement.Insert insert) {
      return insert.overwrite() ? List.of("INSERT", "DELETE") : List.of("INSERT");
    } else if (statement instanceof SqlStatement.Update) {
      return List.of("UPDATE");
    }
    return List.of(statement instanceof SqlStatement.Delete ? "DELETE" : "TRUNCATE");
  }

  private DmlPlan change(SqlStatement.Dml statement) {
    if (statement instanceof SqlStatement.Insert insert) {
      return insert(insert);
    } else if (statement instanceof SqlStatement.Update update) {
      return update(update);
    } else if (statement instanceof SqlStatement.Delete delete) {
      return delete(sources.target(delete.target()), delete.using(), delete.where());
    } else if (statement instanceof SqlStatement.Truncate truncate) {
      return delete(sources.wholeTarget(truncate.table()), null, null);
    }
    return merge((SqlStatement.Merge) statement);
  }

  /** Inserts rows into the named columns, or into all. */
  DmlPlan fill(CatalogObject table, List<ObjectName> columns, DuckDbQuery rows) {
    List<String> values = inserted(table, byColumn(table, null, columns, rows.terms()));
    return new DmlPlan(
        table,
        select(Action.INSERT, "NULL", values) + " FROM " + rows.parenthesized(),
        DmlPlan.Shape.INSERTS);
  }

  String defaultOf(CatalogColumn column) {
    if (column.counts()) {
      return assigned(
          column,
          new TypedSql(
              DuckDbSql.call("nextval", DuckDbSql.literal(column.storedAs())), SqlType.COUNT));
    }
    String text = column.defaultValue();
    TypedSql value =
        text == null
            ? TypedSql.NULL
            : new ExpressionTranslator(translation, root)
                .translate(StatementParser.expression(text));
    return assigned(column, value);
  }

  private DmlPlan insert(SqlStatement.Insert insert) {
    Target target = sources.wholeTarget(insert.table());
    CatalogObject table = target.table();
    List<ObjectName> columns = insert.columns().stream().map(ObjectName::of).toList();
    DmlPlan change;
    if (insert.rows() instanceof ParsedQuery.Values values) {
      List<List<TypedSql>> rows =
          values.rows().stream().map(row -> listedRow(table, columns, row)).toList();
      change = fill(table, columns, new QueryTranslator(translation).values(rows));
    } else {
      change = fill(table, columns, translation.query(insert.rows(), root));
    }
    return insert.overwrite()
        ? new DmlPlan(table, change.sql() + " UNION ALL " + delete(target, null, null).sql())
        : change;
  }

  private List<TypedSql> listedRow(
      CatalogObject table, List<ObjectName> names, List<SqlExpression> row) {
    List<CatalogColumn> columns = columns(table, null, names, row.size());
    ExpressionTranslator expressions = new ExpressionTranslator(translation, root);
    List<TypedSql> terms = new ArrayList<>();
    for (int i = 0; i < row.size(); i++) {
      CatalogColumn column = columns.get(i);
      if (row.get(i).equals(DEFAULT)) {
        terms.add(new TypedSql(defaultOf(column), column.type()));
        continue;
      }
      TypedSql value = expressions.translate(row.get(i));
      if (value.type().semiStructured()) {
        throw SqlError.compilation(
            2014,
            "22000",
            "Invalid expression of type "
                + value.type()
                + " in VALUES clause; use INSERT ... SELECT.");
      }
      terms.add(converted(column, value));
    }
    return terms;
  }

  /** Where several rows of FROM match one of the target, any of them wins. */
  private DmlPlan update(SqlStatement.Update update) {
    Target target = sources.target(update.target());
    FromClause source = joined(update.from(), target);
    ExpressionTranslator expressions = new ExpressionTranslator(translation, root.inner(source));
    List<String> values =
        updated(
            target,
            update.assignments().stream().map(SqlStatement.Assignment::column).toList(),
            update.assignments().stream()
                .map(each -> expressions.translate(each.value()))
                .toList());
    String where = expressions.clause("WHERE", update.where());
    String once =
        update.from() == null
            ? ""
            : " QUALIFY row_number() OVER (PARTITION BY " + target.rowId() + ") = 1";
    return new DmlPlan(
        target.table(),
        select(Action.UPDATE, target.rowId(), values)
            + " FROM "
            + source.sql().get()
            + where
            + once);
  }

  private DmlPlan delete(
      Target target, ParsedQuery.@Nullable From using, @Nullable SqlExpression condition) {
    FromClause source = joined(using, target);
    String where =
        new ExpressionTranslator(translation, root.inner(source)).clause("WHERE", condition);
    return new DmlPlan(
        target.table(),
        select(Action.DELETE, target.rowId(), nulls(target.table()))
            + " FROM "
            + source.sql().get()
            + where,
        using == null ? DmlPlan.Shape.DELETES : DmlPlan.Shape.MIXED);
  }

  private FromClause joined(ParsedQuery.@Nullable From from, Target target) {
    return from == null ? target.source() : sources.translate(from).cross(target.source());
  }

  /** Joins source and target, numbers the clause that takes each row, and chooses values by it. */
  private DmlPlan merge(SqlStatement.Merge merge) {
    Target target = sources.target(merge.target());
    FromClause source = sources.translate(merge.source());
    ExpressionTranslator matched =
        new ExpressionTranslator(translation, root.inner(source.cross(target.source())));
    ExpressionTranslator unmatched = new ExpressionTranslator(translation, root.inner(source));
    String on = matched.clause("ON", merge.on());
    StringBuilder choice = new StringBuilder("CASE");
    List<List<String>> outcomes = new ArrayList<>();
    for (SqlStatement.When clause : merge.clauses()) {
      boolean inserts = clause.action() == Action.INSERT;
      ExpressionTranslator expressions = inserts ? unmatched : matched;
      choice.append(" WHEN ").append(target.rowId()).append(inserts ? " IS NULL" : " IS NOT NULL");
      choice
          .append(expressions.clause("AND", clause.condition()))
          .append(" THEN ")
          .append(outcomes.size());
      outcomes.add(outcome(clause, target, expressions));
    }
    String clause = translation.newName();
    List<String> columns = new ArrayList<>();
    for (int column = 0; column < outcomes.get(0).size(); column++) {
      StringBuilder value = new StringBuilder("CASE " + clause);
      for (int i = 0; i < outcomes.size(); i++) {
        value.append(" WHEN ").append(i).append(" THEN ").append(outcomes.get(i).get(column));
      }
      columns.add(value + " END");
    }
    boolean inserts = merge.clauses().stream().anyMatch(each -> each.action() == Action.INSERT);
    String join = source.join(inserts ? "LEFT" : "INNER", target.source(), on).sql().get();
    return new DmlPlan(
        target.table(),
        "SELECT %s FROM (SELECT *, %s END AS %s FROM %s) WHERE %s IS NOT NULL"
            .formatted(String.join(", ", columns), choice, clause, join, clause));
  }

  private List<String> outcome(
      SqlStatement.When clause, Target target, ExpressionTranslator expressions) {
    List<TypedSql> values = clause.values().stream().map(expressions::translate).toList();
    List<String> row =
        new ArrayList<>(List.of(String.valueOf(DmlPlan.code(clause.action())), target.rowId()));
    row.addAll(
        switch (clause.action()) {
          case INSERT ->
              inserted(
                  target.table(),
                  byColumn(target.table(), target.source(), clause.columns(), values));
          case UPDATE -> updated(target, clause.columns(), values);
          case DELETE -> nulls(target.table());
        });
    return row;
  }

  private List<String> inserted(CatalogObject table, Map<CatalogColumn, String> given) {
    return table.columns().stream()
        .map(column -> given.computeIfAbsent(column, this::defaultOf))
        .toList();
  }

  private List<String> updated(Target target, List<ObjectName> names, List<TypedSql> values) {
    Map<CatalogColumn, String> given = byColumn(target.table(), target.source(), names, values);
    List<CatalogColumn> columns = target.table().columns();
    return IntStream.range(0, columns.size())
        .mapToObj(i -> given.getOrDefault(columns.get(i), target.stored().get(i).sql()))
        .toList();
  }

  private static List<String> nulls(CatalogObject table) {
    return table.columns().stream().map(column -> DuckDbSql.cast("NULL", column.type())).toList();
  }

  private Map<CatalogColumn, String> byColumn(
      CatalogObject table,
      @Nullable FromClause alias,
      List<ObjectName> names,
      List<TypedSql> values) {
    List<CatalogColumn> columns = columns(table, alias, names, values.size());
    Map<CatalogColumn, String> given = new HashMap<>();
    for (int i = 0; i < columns.size(); i++) {
      CatalogColumn column = columns.get(i);
      if (given.put(column, assigned(column, values.get(i))) != null) {
        throw SqlError.compilation(2025, "42S21", "duplicate column name '" + column.name() + "'");
      }
    }
    return given;
  }

  private static List<CatalogColumn> columns(
      CatalogObject table, @Nullable FromClause alias, List<ObjectName> names, int values) {
    for (ObjectName name : names) {
      if (alias != null && alias.fieldsOf(name.parent()).isEmpty()) {
        throw SqlError.invalidIdentifier(name);
      }
    }
    List<CatalogColumn> columns =
        names.isEmpty()
            ? table.columns()
            : names.stream().map(name -> table.column(name.last())).toList();
    if (columns.size() != values) {
      throw SqlError.compilation(
          2020,
          "21S01",
          "Insert value list does not match column list expecting %s but got %s"
              .formatted(columns.size(), values));
    }
    return columns;
  }

  private String assigned(CatalogColumn column, TypedSql value) {
    String sql = converted(column, value).sql();
    return column.nullable()
        ? sql
        : DuckDbSql.call("coalesce", sql, DuckDbSql.fail(SqlError.nullIn(column.name())));
  }

  private TypedSql converted(CatalogColumn column, TypedSql value) {
    if (!Coercion.allowed(value.type(), column.type())) {
      throw SqlError.compilation(
          2023,
          "22000",
          "Expression type does not match column data type, expecting %s but got %s for column %s"
              .formatted(column.type(), value.type(), column.name()));
    }
    return translation.casts().explicit(value, column.type());
  }

  private static String select(Action action, String replaced, List<String> values) {
    return "SELECT " + DmlPlan.code(action) + ", " + replaced + ", " + String.join(", ", values);
  }
}
