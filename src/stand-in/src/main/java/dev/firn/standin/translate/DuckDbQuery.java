package dev.firn.standin.translate;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/** A translated query. The term of each field is the bare name of a column of it. */
public record DuckDbQuery(String sql, List<NamedSql> fields) {
  /** Selects the fields under new names, with the rest of the query after them. */
  static DuckDbQuery select(
      Translation translation, String start, List<NamedSql> fields, String rest) {
    List<NamedSql> outputs = new ArrayList<>();
    List<String> items = new ArrayList<>();
    for (NamedSql field : fields) {
      String name = translation.newName();
      outputs.add(new NamedSql(field.name(), name, field.term().type()));
      items.add(field.term().sql() + " AS " + name);
    }
    return new DuckDbQuery(start + " " + String.join(", ", items) + rest, outputs);
  }

  public static DuckDbQuery from(Translation translation, List<NamedSql> fields, String source) {
    return select(translation, "SELECT", fields, " FROM " + source);
  }

  public String parenthesized() {
    return "(" + sql + ")";
  }

  public List<TypedSql> terms() {
    return fields.stream().map(NamedSql::term).toList();
  }

  String columnList() {
    return terms().stream().map(TypedSql::sql).collect(Collectors.joining(", "));
  }
}
