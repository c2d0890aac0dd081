package dev.firn.standin.translate;

import dev.firn.standin.sql.ParsedQuery;
import dev.firn.standin.sql.SqlError;
import dev.firn.standin.sql.SqlExpression;
import dev.firn.standin.sql.SqlType;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Translates one SELECT with its ORDER BY. */
final class SelectTranslator {
  private final Translation translation;
  private final ParsedQuery.Select select;
  private final FromClause source;
  private final NameScope scope;
  private final ExpressionTranslator expressions;
  private final List<NamedSql> outputs = new ArrayList<>();

  SelectTranslator(Translation translation, ParsedQuery.Select select, NameScope outer) {
    ParsedQuery.From from = select.from();
    this.translation = translation;
    this.select = select;
    this.source =
        from == null ? FromClause.NONE : new FromTranslator(translation, outer).translate(from);
    this.scope = outer.inner(source);
    this.expressions = new ExpressionTranslator(translation, scope);
  }

  DuckDbQuery translate(List<ParsedQuery.Order> orderBy) {
    select.items().forEach(this::addOutput);
    String where = expressions.clause("WHERE", select.where());
    List<TypedSql> groups = groups();
    String having = expressions.clause("HAVING", select.having());
    String qualify = expressions.clause("QUALIFY", select.qualify());
    if (!qualify.isEmpty() && !expressions.sawWindow()) {
      throw SqlError.invalid("found QUALIFY clause but no window function.");
    }
    int visible = outputs.size();
    List<Integer> sortColumns =
        orderBy.stream().map(order -> sortColumn(order.expr(), visible)).toList();
    String rest = " FROM " + source.sql().get() + where + groupBy(groups) + having + qualify;
    DuckDbQuery rows =
        DuckDbQuery.select(
            translation, select.distinct() ? "SELECT DISTINCT" : "SELECT", outputs, rest);
    if (orderBy.isEmpty()) {
      return rows;
    }
    List<String> keys = new ArrayList<>();
    for (int i = 0; i < orderBy.size(); i++) {
      keys.add(ExpressionTranslator.sortedBy(rows.terms().get(sortColumns.get(i)), orderBy.get(i)));
    }
    return DuckDbQuery.from(
        translation,
        rows.fields().subList(0, visible),
        rows.parenthesized() + " ORDER BY " + String.join(", ", keys));
  }

  private void addOutput(ParsedQuery.Item item) {
    if (item.expr() instanceof SqlExpression.Star star) {
      outputs.addAll(scope.expand(star));
      return;
    }
    TypedSql term = expressions.translate(item.expr());
    outputs.add(new NamedSql(item.name(), term));
    if (item.aliased()) {
      scope.defineAlias(item.name(), term);
    }
  }

  private List<TypedSql> groups() {
    if (select.groupByAll()) {
      return outputs.stream()
          .map(NamedSql::term)
          .filter(term -> !expressions.aggregates(term))
          .toList();
    }
    return select.groupBy().stream().map(this::group).toList();
  }

  private TypedSql group(SqlExpression expr) {
    if (expr instanceof SqlExpression.Call call
        && (call.name().equals("ROLLUP") || call.name().equals("CUBE"))) {
      List<String> keys =
          call.arguments().stream()
              .map(key -> ExpressionTranslator.neverAPosition(group(key)).sql())
              .toList();
      return new TypedSql(DuckDbSql.call(call.name(), keys), SqlType.OBJECT);
    }
    return position(expr, outputs.size())
        .map(index -> outputs.get(index).term())
        .orElseGet(() -> expressions.translate(expr));
  }

  /** The members taken from a grouped VARIANT are as constant within a group as it is. */
  private String groupBy(List<TypedSql> groups) {
    List<String> keys = new ArrayList<>();
    for (TypedSql group : groups) {
      keys.add(ExpressionTranslator.neverAPosition(group).sql());
      keys.addAll(translation.derivedFrom(group));
    }
    return keys.isEmpty() ? "" : " GROUP BY " + String.join(", ", keys);
  }

  /** The output to sort by, which is added as a hidden one if need be. */
  private int sortColumn(SqlExpression expr, int visible) {
    Optional<Integer> position = position(expr, visible);
    if (position.isPresent()) {
      return position.get();
    }
    for (int i = 0; i < visible; i++) {
      if (expr instanceof SqlExpression.Column column
          && column.name().parts().equals(List.of(outputs.get(i).name()))) {
        return i;
      }
    }
    TypedSql term = expressions.translate(expr);
    int same = outputs.stream().map(NamedSql::term).toList().indexOf(term);
    if (same >= 0) {
      return same;
    } else if (select.distinct()) {
      throw SqlError.compilation(
          2024, "42601", "ORDER BY of SELECT DISTINCT must name selected columns.");
    }
    outputs.add(new NamedSql("", term));
    return outputs.size() - 1;
  }

  private static Optional<Integer> position(SqlExpression expr, int columns) {
    if (!(expr instanceof SqlExpression.Literal number) || number.kind() != SqlType.Kind.NUMBER) {
      return Optional.empty();
    }
    int position = number.value().matches("\\d{1,9}") ? Integer.parseInt(number.value()) : 0;
    if (position < 1 || position > columns) {
      throw SqlError.invalid("[" + number.value() + "] is not the position of a selected column.");
    }
    return Optional.of(position - 1);
  }
}
