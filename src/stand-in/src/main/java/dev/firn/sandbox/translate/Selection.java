package dev.firn.sandbox.translate;

import dev.firn.sandbox.sql.Expr;
import dev.firn.sandbox.sql.Query;
import dev.firn.sandbox.sql.SqlError;
import dev.firn.sandbox.sql.Type;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Translates one SELECT with its ORDER BY. */
final class Selection {
  private final Translation translation;
  private final Query.Select select;
  private final Source source;
  private final Scope scope;
  private final Expressions expressions;
  private final List<Field> outputs = new ArrayList<>();

  Selection(Translation translation, Query.Select select, Scope outer) {
    Query.From from = select.from();
    this.translation = translation;
    this.select = select;
    this.source = from == null ? Source.NONE : new Sources(translation, outer).translate(from);
    this.scope = outer.inner(source);
    this.expressions = new Expressions(translation, scope);
  }

  Rows translate(List<Query.Order> orderBy) {
    select.items().forEach(this::addOutput);
    String where = expressions.clause("WHERE", select.where());
    List<Term> groups = groups();
    String having = expressions.clause("HAVING", select.having());
    String qualify = expressions.clause("QUALIFY", select.qualify());
    if (!qualify.isEmpty() && !expressions.sawWindow()) {
      throw SqlError.invalid("found QUALIFY clause but no window function.");
    }
    int visible = outputs.size();
    List<Integer> sortColumns =
        orderBy.stream().map(order -> sortColumn(order.expr(), visible)).toList();
    String rest = " FROM " + source.sql().get() + where + groupBy(groups) + having + qualify;
    Rows rows =
        Rows.select(translation, select.distinct() ? "SELECT DISTINCT" : "SELECT", outputs, rest);
    if (orderBy.isEmpty()) {
      return rows;
    }
    List<String> keys = new ArrayList<>();
    for (int i = 0; i < orderBy.size(); i++) {
      keys.add(Expressions.sortedBy(rows.terms().get(sortColumns.get(i)), orderBy.get(i)));
    }
    return Rows.from(
        translation,
        rows.fields().subList(0, visible),
        rows.parenthesized() + " ORDER BY " + String.join(", ", keys));
  }

  private void addOutput(Query.Item item) {
    if (item.expr() instanceof Expr.Star star) {
      outputs.addAll(scope.expand(star));
      return;
    }
    Term term = expressions.translate(item.expr());
    outputs.add(new Field(item.name(), term));
    if (item.aliased()) {
      scope.defineAlias(item.name(), term);
    }
  }

  private List<Term> groups() {
    if (select.groupByAll()) {
      return outputs.stream()
          .map(Field::term)
          .filter(term -> !expressions.aggregates(term))
          .toList();
    }
    return select.groupBy().stream().map(this::group).toList();
  }

  private Term group(Expr expr) {
    if (expr instanceof Expr.Call call
        && (call.name().equals("ROLLUP") || call.name().equals("CUBE"))) {
      List<String> keys =
          call.arguments().stream()
              .map(key -> Expressions.neverAPosition(group(key)).sql())
              .toList();
      return new Term(Duck.call(call.name(), keys), Type.OBJECT);
    }
    return position(expr, outputs.size())
        .map(index -> outputs.get(index).term())
        .orElseGet(() -> expressions.translate(expr));
  }

  /** The members taken from a grouped VARIANT are as constant within a group as it is. */
  private String groupBy(List<Term> groups) {
    List<String> keys = new ArrayList<>();
    for (Term group : groups) {
      keys.add(Expressions.neverAPosition(group).sql());
      keys.addAll(translation.derivedFrom(group));
    }
    return keys.isEmpty() ? "" : " GROUP BY " + String.join(", ", keys);
  }

  /** The output to sort by, which is added as a hidden one if need be. */
  private int sortColumn(Expr expr, int visible) {
    Optional<Integer> position = position(expr, visible);
    if (position.isPresent()) {
      return position.get();
    }
    for (int i = 0; i < visible; i++) {
      if (expr instanceof Expr.Column column
          && column.name().parts().equals(List.of(outputs.get(i).name()))) {
        return i;
      }
    }
    Term term = expressions.translate(expr);
    int same = outputs.stream().map(Field::term).toList().indexOf(term);
    if (same >= 0) {
      return same;
    } else if (select.distinct()) {
      throw SqlError.compilation(
          2024, "42601", "ORDER BY of SELECT DISTINCT must name selected columns.");
    }
    outputs.add(new Field("", term));
    return outputs.size() - 1;
  }

  private static Optional<Integer> position(Expr expr, int columns) {
    if (!(expr instanceof Expr.Literal number) || number.kind() != Type.Kind.NUMBER) {
      return Optional.empty();
    }
    int position = number.value().matches("\\d{1,9}") ? Integer.parseInt(number.value()) : 0;
    if (position < 1 || position > columns) {
      throw SqlError.invalid("[" + number.value() + "] is not the position of a selected column.");
    }
    return Optional.of(position - 1);
  }
}
