package dev.firn.standin.translate;

import dev.firn.standin.sql.ObjectName;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * A translated FROM clause.
 *
 * @param fields what a bare name or star can mean
 * @param sql to be asked once every expression over it has been translated
 */
record FromClause(List<NamedSql> fields, List<FromItem> relations, Supplier<String> sql) {
  static final FromClause NONE = new FromClause(List.of(), List.of(), () -> "(SELECT 1)");

  static FromClause of(Translation translation, ObjectName name, DuckDbQuery rows) {
    FromItem relation = new FromItem(translation, name, rows);
    rows.terms().forEach(column -> translation.own(column, relation));
    return new FromClause(rows.fields(), List.of(relation), relation::sql);
  }

  /** The keyword is CROSS, INNER, LEFT, RIGHT or FULL; the condition is empty or starts with ON. */
  FromClause join(String keyword, FromClause right, String condition) {
    return new FromClause(
        Stream.concat(fields.stream(), right.fields.stream()).toList(),
        Stream.concat(relations.stream(), right.relations.stream()).toList(),
        () -> sql.get() + " " + keyword + " JOIN " + right.sql.get() + " " + condition);
  }

  /** The same names, with more SQL around it. */
  FromClause within(String before, String after) {
    return new FromClause(fields, relations, () -> before + sql.get() + after);
  }

  FromClause cross(FromClause right) {
    return join("CROSS", right, "");
  }

  List<NamedSql> fieldsOf(ObjectName qualifier) {
    return qualifier.parts().isEmpty()
        ? fields
        : relations.stream()
            .filter(relation -> relation.answersTo(qualifier))
            .flatMap(relation -> relation.fields().stream())
            .toList();
  }
}
