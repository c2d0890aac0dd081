package dev.firn.sandbox.translate;

import dev.firn.sandbox.catalog.Access;
import dev.firn.sandbox.catalog.Column;
import dev.firn.sandbox.catalog.Entry;
import dev.firn.sandbox.sql.Expr;
import dev.firn.sandbox.sql.Name;
import dev.firn.sandbox.sql.Parser;
import dev.firn.sandbox.sql.Query;
import dev.firn.sandbox.sql.SqlError;
import dev.firn.sandbox.sql.Statement;
import dev.firn.sandbox.sql.Statement.Action;
import dev.firn.sandbox.sql.Type;
import dev.firn.sandbox.translate.Sources.Target;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Translates DML into a query for the rows that it changes; see {@link Change}. */
final class Changes {
  private static final Expr DEFAULT = new Expr.Column(Name.of("DEFAULT"));

  private final Translation translation;
  private final Scope root;
  private final Sources sources;

  Changes(Translation translation) {
    this.translation = translation;
    this.root = new Scope(translation.session());
    this.sources = new Sources(translation, root);
  }

  Change translate(Statement.Dml statement) {
    Change change = change(statement);
    Access access = translation.access(translation.session());
    privileges(statement).forEach(privilege -> access.require(change.table(), privilege));
    return change;
  }

  private static List<String> privileges(Statement.Dml statement) {
    if (statement instanceof Statement.Merge merge) {
      return merge.clauses().stream().map(clause -> clause.action().name()).toList();
    } else if (statement instanceof Statement.Insert insert) {
      return insert.overwrite() ? List.of("INSERT", "DELETE") : List.of("INSERT");
    } else if (statement instanceof Statement.Update) {
      return List.of("UPDATE");
    }
    return List.of(statement instanceof Statement.Delete ? "DELETE" : "TRUNCATE");
  }

  private Change change(Statement.Dml statement) {
    if (statement instanceof Statement.Insert insert) {
      return insert(insert);
    } else if (statement instanceof Statement.Update update) {
      return update(update);
    } else if (statement instanceof Statement.Delete delete) {
      return delete(sources.target(delete.target()), delete.using(), delete.where());
    } else if (statement instanceof Statement.Truncate truncate) {
      return delete(sources.wholeTarget(truncate.table()), null, null);
    }
    return merge((Statement.Merge) statement);
  }

  /** Inserts rows into the named columns, or into all. */
  Change fill(Entry table, List<Name> columns, Rows rows) {
    List<String> values = inserted(table, byColumn(table, null, columns, rows.terms()));
    return new Change(
        table, select(Action.INSERT, "NULL", values) + " FROM " + rows.parenthesized());
  }

  String defaultOf(Column column) {
    if (column.counts()) {
      return assigned(
          column, new Term(Duck.call("nextval", Duck.literal(column.storedAs())), Type.COUNT));
    }
    String text = column.defaultValue();
    Term value =
        text == null
            ? Term.NULL
            : new Expressions(translation, root).translate(Parser.expression(text));
    return assigned(column, value);
  }

  private Change insert(Statement.Insert insert) {
    Target target = sources.wholeTarget(insert.table());
    Entry table = target.table();
    List<Name> columns = insert.columns().stream().map(Name::of).toList();
    Change change;
    if (insert.rows() instanceof Query.Values values) {
      List<List<Term>> rows =
          values.rows().stream().map(row -> listedRow(table, columns, row)).toList();
      change = fill(table, columns, new Queries(translation).values(rows));
    } else {
      change = fill(table, columns, new Queries(translation).translate(insert.rows(), root));
    }
    return insert.overwrite()
        ? new Change(table, change.sql() + " UNION ALL " + delete(target, null, null).sql())
        : change;
  }

  private List<Term> listedRow(Entry table, List<Name> names, List<Expr> row) {
    List<Column> columns = columns(table, null, names, row.size());
    Expressions expressions = new Expressions(translation, root);
    List<Term> terms = new ArrayList<>();
    for (int i = 0; i < row.size(); i++) {
      Column column = columns.get(i);
      if (row.get(i).equals(DEFAULT)) {
        terms.add(new Term(defaultOf(column), column.type()));
        continue;
      }
      Term value = expressions.translate(row.get(i));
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
  private Change update(Statement.Update update) {
    Target target = sources.target(update.target());
    Source source = joined(update.from(), target);
    Expressions expressions = new Expressions(translation, root.inner(source));
    List<String> values =
        updated(
            target,
            update.assignments().stream().map(Statement.Assignment::column).toList(),
            update.assignments().stream()
                .map(each -> expressions.translate(each.value()))
                .toList());
    String where = expressions.clause("WHERE", update.where());
    String once =
        update.from() == null
            ? ""
            : " QUALIFY row_number() OVER (PARTITION BY " + target.rowId() + ") = 1";
    return new Change(
        target.table(),
        select(Action.UPDATE, target.rowId(), values)
            + " FROM "
            + source.sql().get()
            + where
            + once);
  }

  private Change delete(Target target, Query.@Nullable From using, @Nullable Expr condition) {
    Source source = joined(using, target);
    String where = new Expressions(translation, root.inner(source)).clause("WHERE", condition);
    return new Change(
        target.table(),
        select(Action.DELETE, target.rowId(), nulls(target.table()))
            + " FROM "
            + source.sql().get()
            + where);
  }

  private Source joined(Query.@Nullable From from, Target target) {
    return from == null ? target.source() : sources.translate(from).cross(target.source());
  }

  /** Joins source and target, numbers the clause that takes each row, and chooses values by it. */
  private Change merge(Statement.Merge merge) {
    Target target = sources.target(merge.target());
    Source source = sources.translate(merge.source());
    Expressions matched = new Expressions(translation, root.inner(source.cross(target.source())));
    Expressions unmatched = new Expressions(translation, root.inner(source));
    String on = matched.clause("ON", merge.on());
    StringBuilder choice = new StringBuilder("CASE");
    List<List<String>> outcomes = new ArrayList<>();
    for (Statement.When clause : merge.clauses()) {
      boolean inserts = clause.action() == Action.INSERT;
      Expressions expressions = inserts ? unmatched : matched;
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
    return new Change(
        target.table(),
        "SELECT %s FROM (SELECT *, %s END AS %s FROM %s) WHERE %s IS NOT NULL"
            .formatted(String.join(", ", columns), choice, clause, join, clause));
  }

  private List<String> outcome(Statement.When clause, Target target, Expressions expressions) {
    List<Term> values = clause.values().stream().map(expressions::translate).toList();
    List<String> row =
        new ArrayList<>(List.of(String.valueOf(Change.code(clause.action())), target.rowId()));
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

  private List<String> inserted(Entry table, Map<Column, String> given) {
    return table.columns().stream()
        .map(column -> given.computeIfAbsent(column, this::defaultOf))
        .toList();
  }

  private List<String> updated(Target target, List<Name> names, List<Term> values) {
    Map<Column, String> given = byColumn(target.table(), target.source(), names, values);
    List<Column> columns = target.table().columns();
    return IntStream.range(0, columns.size())
        .mapToObj(i -> given.getOrDefault(columns.get(i), target.stored().get(i).sql()))
        .toList();
  }

  private static List<String> nulls(Entry table) {
    return table.columns().stream().map(column -> Duck.cast("NULL", column.type())).toList();
  }

  private Map<Column, String> byColumn(
      Entry table, @Nullable Source alias, List<Name> names, List<Term> values) {
    List<Column> columns = columns(table, alias, names, values.size());
    Map<Column, String> given = new HashMap<>();
    for (int i = 0; i < columns.size(); i++) {
      Column column = columns.get(i);
      if (given.put(column, assigned(column, values.get(i))) != null) {
        throw SqlError.compilation(2025, "42S21", "duplicate column name '" + column.name() + "'");
      }
    }
    return given;
  }

  private static List<Column> columns(
      Entry table, @Nullable Source alias, List<Name> names, int values) {
    for (Name name : names) {
      if (alias != null && alias.fieldsOf(name.parent()).isEmpty()) {
        throw SqlError.invalidIdentifier(name);
      }
    }
    List<Column> columns =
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

  private String assigned(Column column, Term value) {
    String sql = converted(column, value).sql();
    return column.nullable()
        ? sql
        : Duck.call("coalesce", sql, Duck.fail(SqlError.nullIn(column.name())));
  }

  private Term converted(Column column, Term value) {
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
    return "SELECT " + Change.code(action) + ", " + replaced + ", " + String.join(", ", values);
  }
}
