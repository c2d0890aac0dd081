package dev.firn.sandbox.translate;

import dev.firn.sandbox.sql.Expr;
import dev.firn.sandbox.sql.Name;
import dev.firn.sandbox.sql.Query;
import dev.firn.sandbox.sql.SqlError;
import dev.firn.sandbox.sql.Type;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Translates queries. */
final class Queries {
  private static final Query.Item STAR =
      new Query.Item(new Expr.Star(Name.of(), List.of()), "*", false);

  private final Translation translation;

  Queries(Translation translation) {
    this.translation = translation;
  }

  Rows translate(Query query, Scope outer) {
    if (query instanceof Query.Select select) {
      return new Selection(translation, select, outer).translate(List.of());
    } else if (query instanceof Query.Ordered ordered) {
      return ordered(ordered, outer);
    } else if (query instanceof Query.With with) {
      return with(with, outer);
    } else if (query instanceof Query.SetOperation operation) {
      return setOperation(operation, outer);
    }
    Expressions expressions = new Expressions(translation, outer);
    return values(
        ((Query.Values) query)
            .rows().stream()
                .map(row -> row.stream().map(expressions::translate).toList())
                .toList());
  }

  Rows values(List<List<Term>> rows) {
    List<Type> types = commonTypes(rows);
    List<Field> fields = new ArrayList<>();
    for (Type type : types) {
      fields.add(new Field("COLUMN" + (fields.size() + 1), new Term(translation.newName(), type)));
    }
    String tuples =
        rows.stream()
            .map(row -> "(" + converted(row, types) + ")")
            .collect(Collectors.joining(", "));
    String columns = new Rows("", fields).columnList();
    return new Rows("SELECT * FROM (VALUES " + tuples + ") AS listed(" + columns + ")", fields);
  }

  static Rows renamed(Rows rows, List<String> names) {
    if (names.isEmpty()) {
      return rows;
    } else if (names.size() != rows.fields().size()) {
      throw SqlError.invalid(
          "Invalid column definition list: %s names for %s columns."
              .formatted(names.size(), rows.fields().size()));
    }
    List<Term> terms = rows.terms();
    return new Rows(
        rows.sql(),
        IntStream.range(0, names.size())
            .mapToObj(i -> new Field(names.get(i), terms.get(i)))
            .toList());
  }

  private Rows ordered(Query.Ordered ordered, Scope outer) {
    Query.Select select =
        ordered.body() instanceof Query.Select plain
            ? plain
            : new Query.Select(
                false,
                List.of(STAR),
                new Query.Derived(ordered.body(), null),
                null,
                false,
                List.of(),
                null,
                null);
    Rows rows = new Selection(translation, select, outer).translate(ordered.orderBy());
    return new Rows(
        rows.sql() + count(" LIMIT ", ordered.limit()) + count(" OFFSET ", ordered.offset()),
        rows.fields());
  }

  private static String count(String keyword, @Nullable Expr expr) {
    if (expr == null || expr.equals(Expr.NULL)) {
      return "";
    } else if (expr instanceof Expr.Literal number && number.value().matches("\\d{1,18}")) {
      return keyword + number.value();
    }
    throw SqlError.invalid("LIMIT and OFFSET take a constant that is not negative.");
  }

  private Rows with(Query.With with, Scope outer) {
    Scope scope = outer.inner(Source.NONE);
    List<String> definitions = new ArrayList<>();
    for (Query.Named table : with.tables()) {
      Rows rows = renamed(translate(table.query(), scope), table.alias().columns());
      String name = translation.newName();
      definitions.add(name + " AS " + rows.parenthesized());
      scope.defineTable(table.alias().name(), new Rows(name, rows.fields()));
    }
    Rows body = translate(with.body(), scope);
    String prefix = definitions.isEmpty() ? "" : "WITH " + String.join(", ", definitions) + " ";
    return new Rows(prefix + "SELECT * FROM " + body.parenthesized(), body.fields());
  }

  private Rows setOperation(Query.SetOperation operation, Scope outer) {
    List<Rows> operands =
        operation.operands().stream().map(each -> translate(each, outer)).toList();
    List<Type> types = commonTypes(operands.stream().map(Rows::terms).toList());
    List<String> branches = new ArrayList<>();
    for (Rows operand : operands) {
      branches.add(
          "SELECT " + converted(operand.terms(), types) + " FROM " + operand.parenthesized());
    }
    List<Field> fields = new ArrayList<>();
    for (Field first : operands.get(0).fields()) {
      fields.add(
          new Field(first.name(), new Term(translation.newName(), types.get(fields.size()))));
    }
    String combined =
        operation.operator().equals("EXCEPT")
            ? "(" + String.join(" EXCEPT ", branches) + ")"
            : Duck.chain(operation.operator(), branches);
    String columns = new Rows("", fields).columnList();
    return new Rows("SELECT * FROM " + combined + " AS combined(" + columns + ")", fields);
  }

  private static List<Type> commonTypes(List<List<Term>> rows) {
    int width = rows.get(0).size();
    if (rows.stream().anyMatch(row -> row.size() != width)) {
      throw SqlError.compilation(
          1789,
          "42601",
          "invalid number of result columns for set operator input branches or VALUES");
    }
    List<Type> types = new ArrayList<>();
    for (int i = 0; i < width; i++) {
      int position = i;
      List<Term> column = rows.stream().map(row -> row.get(position)).toList();
      Type type = Coercion.common(column);
      if (!type.semiStructured()
          && column.stream().anyMatch(term -> term.type().semiStructured())) {
        throw SqlError.compilation(
            1790, "42601", "inconsistent data type for result column " + (i + 1));
      }
      types.add(type);
    }
    return types;
  }

  private String converted(List<Term> row, List<Type> types) {
    return IntStream.range(0, row.size())
        .mapToObj(i -> translation.casts().explicit(row.get(i), types.get(i)).sql())
        .collect(Collectors.joining(", "));
  }
}
