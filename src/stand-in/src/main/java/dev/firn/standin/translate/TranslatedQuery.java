package dev.firn.standin.translate;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/** A translated query. The term of each field is the bare name of a column of it. */
public record TranslatedQuery(String sql, List<NamedExpression> fields) {
  /** Selects the fields under new names, with the rest of the query after them. */
  static TranslatedQuery select(
      TranslationContext translation, String start, List<NamedExpression> fields, String rest) {
    List<NamedExpression> outputs = new ArrayList<>();
    List<String> items = new ArrayList<>();
    for (NamedExpression field : fields) {
      String name = translation.newName();
      outputs.add(new NamedExpression(field.name(), name, field.term().type()));
      items.add(field.term().sql() + " AS " + name);
    }
    return new TranslatedQuery(start + " " + String.join(", ", items) + rest, outputs);
  }

  public static TranslatedQuery from(
      TranslationContext translation, List<NamedExpression> fields, String source) {
    return select(translation, "SELECT", fields, " FROM " + source);
  }

  public String parenthesized() {
    return "(" + sql + ")";
  }

  public List<TypedSql> terms() {
    return fields.stream().map(NamedExpression::term).toList();
  }

  String columnList() {
    return terms().stream().map(TypedSql::sql).collect(Collectors.joining(", "));
  }
}
