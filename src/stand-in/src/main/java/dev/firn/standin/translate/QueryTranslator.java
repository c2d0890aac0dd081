package dev.firn.standin.translate;

import dev.firn.standin.sql.ParsedQuery;
import dev.firn.standin.sql.SqlError;
import dev.firn.standin.sql.SqlExpression;
import dev.firn.standin.sql.SqlType;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Translates queries. */
final class QueryTranslator {
  private static final ParsedQuery.Item STAR = new ParsedQuery.Item(SqlExpression.STAR, "*", false);

  private final Translation translation;

  QueryTranslator(Translation translation) {
    this.translation = translation;
  }

  DuckDbQuery translate(ParsedQuery query, NameScope outer) {
    if (query instanceof ParsedQuery.Select select) {
      return new SelectTranslator(translation, select, outer).translate(List.of());
    } else if (query instanceof ParsedQuery.Ordered ordered) {
      return ordered(ordered, outer);
    } else if (query instanceof ParsedQuery.With with) {
      return with(with, outer);
    } else if (query instanceof ParsedQuery.SetOperation operation) {
      return setOperation(operation, outer);
    }
    ExpressionTranslator expressions = new ExpressionTranslator(translation, outer);
    return values(
        ((ParsedQuery.Values) query)
            .rows().stream()
                .map(row -> row.stream().map(expressions::translate).toList())
                .toList());
  }

  DuckDbQuery values(List<List<TypedSql>> rows) {
    List<SqlType> types = commonTypes(rows);
    List<NamedSql> fields = new ArrayList<>();
    for (SqlType type : types) {
      fields.add(new NamedSql("COLUMN" + (fields.size() + 1), translation.newName(), type));
    }
    String tuples =
        rows.stream()
            .map(row -> "(" + converted(row, types) + ")")
            .collect(Collectors.joining(", "));
    String columns = new DuckDbQuery("", fields).columnList();
    return new DuckDbQuery(
        "SELECT * FROM (VALUES " + tuples + ") AS listed(" + columns + ")", fields);
  }

  static DuckDbQuery renamed(DuckDbQuery rows, List<String> names) {
    if (names.isEmpty()) {
      return rows;
    } else if (names.size() != rows.fields().size()) {
      throw SqlError.invalid(
          "Invalid column definition list: %s names for %s columns."
              .formatted(names.size(), rows.fields().size()));
    }
    List<TypedSql> terms = rows.terms();
    return new DuckDbQuery(
        rows.sql(),
        IntStream.range(0, names.size())
            .mapToObj(i -> new NamedSql(names.get(i), terms.get(i)))
            .toList());
  }

  private DuckDbQuery ordered(ParsedQuery.Ordered ordered, NameScope outer) {
    ParsedQuery.Select select =
        ordered.body() instanceof ParsedQuery.Select plain
            ? plain
            : ParsedQuery.Select.of(List.of(STAR), new ParsedQuery.Derived(ordered.body(), null));
    DuckDbQuery rows =
        new SelectTranslator(translation, select, outer).translate(ordered.orderBy());
    return new DuckDbQuery(
        rows.sql() + count(" LIMIT ", ordered.limit()) + count(" OFFSET ", ordered.offset()),
        rows.fields());
  }

  private static String count(String keyword, @Nullable SqlExpression expr) {
    if (expr == null || expr.equals(SqlExpression.NULL)) {
      return "";
    } else if (expr instanceof SqlExpression.Literal number
        && number.value().matches("\\d{1,18}")) {
      return keyword + number.value();
    }
    throw SqlError.invalid("LIMIT and OFFSET take a constant that is not negative.");
  }

  private DuckDbQuery with(ParsedQuery.With with, NameScope outer) {
    NameScope scope = outer.inner(FromClause.NONE);
    List<String> definitions = new ArrayList<>();
    for (ParsedQuery.Named table : with.tables()) {
      DuckDbQuery rows = renamed(translate(table.query(), scope), table.alias().columns());
      String name = translation.newName();
      definitions.add(name + " AS " + rows.parenthesized());
      scope.defineTable(table.alias().name(), new DuckDbQuery(name, rows.fields()));
    }
    DuckDbQuery body = translate(with.body(), scope);
    String prefix = definitions.isEmpty() ? "" : "WITH " + String.join(", ", definitions) + " ";
    return new DuckDbQuery(prefix + "SELECT * FROM " + body.parenthesized(), body.fields());
  }

  private DuckDbQuery setOperation(ParsedQuery.SetOperation operation, NameScope outer) {
    List<DuckDbQuery> operands =
        operation.operands().stream().map(each -> translate(each, outer)).toList();
    List<SqlType> types = commonTypes(operands.stream().map(DuckDbQuery::terms).toList());
    List<String> branches = new ArrayList<>();
    for (DuckDbQuery operand : operands) {
      branches.add(
          "SELECT " + converted(operand.terms(), types) + " FROM " + operand.parenthesized());
    }
    List<NamedSql> fields = new ArrayList<>();
    for (NamedSql first : operands.get(0).fields()) {
      fields.add(new NamedSql(first.name(), translation.newName(), types.get(fields.size())));
    }
    String combined =
        operation.operator().equals("EXCEPT")
            ? "(" + String.join(" EXCEPT ", branches) + ")"
            : DuckDbSql.chain(operation.operator(), branches);
    String columns = new DuckDbQuery("", fields).columnList();
    return new DuckDbQuery("SELECT * FROM " + combined + " AS combined(" + columns + ")", fields);
  }

  private static List<SqlType> commonTypes(List<List<TypedSql>> rows) {
    int width = rows.get(0).size();
    if (rows.stream().anyMatch(row -> row.size() != width)) {
      throw SqlError.compilation(
          1789,
          "42601",
          "invalid number of result columns for set operator input branches or VALUES");
    }
    List<SqlType> types = new ArrayList<>();
    for (int i = 0; i < width; i++) {
      int position = i;
      List<TypedSql> column = rows.stream().map(row -> row.get(position)).toList();
      SqlType type = Coercion.common(column);
      if (!type.semiStructured()
          && column.stream().anyMatch(term -> term.type().semiStructured())) {
        throw SqlError.compilation(
            1790, "42601", "inconsistent data type for result column " + (i + 1));
      }
      types.add(type);
    }
    return types;
  }

  private String converted(List<TypedSql> row, List<SqlType> types) {
    return IntStream.range(0, row.size())
        .mapToObj(i -> translation.casts().explicit(row.get(i), types.get(i)).sql())
        .collect(Collectors.joining(", "));
  }
}
