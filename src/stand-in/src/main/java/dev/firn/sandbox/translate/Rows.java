package dev.firn.sandbox.translate;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/** A translated query. The term of each field is the bare name of a column of it. */
record Rows(String sql, List<Field> fields) {
  /** Selects the fields under new names, with the rest of the query after them. */
  static Rows select(Translation translation, String start, List<Field> fields, String rest) {
    List<Field> outputs = new ArrayList<>();
    List<String> items = new ArrayList<>();
    for (Field field : fields) {
      String name = translation.newName();
      outputs.add(new Field(field.name(), new Term(name, field.term().type())));
      items.add(field.term().sql() + " AS " + name);
    }
    return new Rows(start + " " + String.join(", ", items) + rest, outputs);
  }

  static Rows from(Translation translation, List<Field> fields, String source) {
    return select(translation, "SELECT", fields, " FROM " + source);
  }

  String parenthesized() {
    return "(" + sql + ")";
  }

  List<Term> terms() {
    return fields.stream().map(Field::term).toList();
  }

  String columnList() {
    return terms().stream().map(Term::sql).collect(Collectors.joining(", "));
  }
}
