package dev.firn.sandbox.translate;

import dev.firn.sandbox.sql.Name;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * A translated FROM clause.
 *
 * @param fields what a bare name or star can mean
 * @param sql to be asked once every expression over it has been translated
 */
record Source(List<Field> fields, List<Relation> relations, Supplier<String> sql) {
  static final Source NONE = new Source(List.of(), List.of(), () -> "(SELECT 1)");

  static Source of(Translation translation, Name name, Rows rows) {
    Relation relation = new Relation(translation, name, rows);
    rows.terms().forEach(column -> translation.own(column, relation));
    return new Source(rows.fields(), List.of(relation), relation::sql);
  }

  /** The keyword is CROSS, INNER, LEFT, RIGHT or FULL; the condition is empty or starts with ON. */
  Source join(String keyword, Source right, String condition) {
    return new Source(
        Stream.concat(fields.stream(), right.fields.stream()).toList(),
        Stream.concat(relations.stream(), right.relations.stream()).toList(),
        () -> sql.get() + " " + keyword + " JOIN " + right.sql.get() + " " + condition);
  }

  Source cross(Source right) {
    return join("CROSS", right, "");
  }

  List<Field> fieldsOf(Name qualifier) {
    return qualifier.parts().isEmpty()
        ? fields
        : relations.stream()
            .filter(relation -> relation.answersTo(qualifier))
            .flatMap(relation -> relation.fields().stream())
            .toList();
  }
}
