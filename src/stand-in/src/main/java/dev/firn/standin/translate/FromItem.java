package dev.firn.standin.translate;

import static java.util.stream.Collectors.joining;

import dev.firn.standin.sql.ObjectName;
import dev.firn.standin.translate.function.JavaFunction;
import dev.firn.standin.value.CanonicalJson;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * A table, view or subquery in a FROM clause. The keys that a statement reads from one of its
 * VARIANT columns become further columns, so that each value is scanned once however many there
 * are. Its SQL must therefore be asked for last.
 */
public final class FromItem {
  private static final String MAY_HOLD_FRACTION = "(\":|[,\\[])-?\\d+[.e]";

  private final Translation translation;
  private final ObjectName name;
  private final DuckDbQuery rows;
  private final Map<String, Map<String, String>> membersByColumn = new LinkedHashMap<>();

  FromItem(Translation translation, ObjectName name, DuckDbQuery rows) {
    this.translation = translation;
    this.name = name;
    this.rows = rows;
  }

  boolean answersTo(ObjectName qualifier) {
    return name.endsWith(qualifier);
  }

  List<NamedSql> fields() {
    return rows.fields();
  }

  /** The column that holds one member of a VARIANT column. */
  String member(TypedSql column, String key) {
    return membersByColumn
        .computeIfAbsent(column.sql(), unused -> new LinkedHashMap<>())
        .computeIfAbsent(key, unused -> translation.newName());
  }

  /** The further columns that follow from a column. */
  List<String> derivedFrom(TypedSql term) {
    return List.copyOf(membersByColumn.getOrDefault(term.sql(), Map.of()).values());
  }

  private static String pickedInJava(String column, Set<String> keys) {
    String array = CanonicalJson.array(keys.stream().map(CanonicalJson::quote).toList());
    String items = JavaFunction.items(JavaFunction.PICK.call(column, DuckDbSql.literal(array)));
    return DuckDbSql.call("list_transform", items, "lambda e: nullif(e, '')");
  }

  /** A list of the members' JSON, in which an absent one is NULL. */
  private static String picked(String column, Set<String> keys) {
    if (!keys.stream().allMatch(key -> key.matches("\\w+"))) {
      return pickedInJava(column, keys);
    }
    String paths = keys.stream().map(key -> "'$.\"" + key + "\"'").collect(joining(", ", "[", "]"));
    return DuckDbSql.cast(DuckDbSql.call("json_extract", column, paths), "VARCHAR[]");
  }

  /**
   * DuckDB respells a number with a fraction or an exponent, so a value that may hold one is left
   * to Java. Searching for one costs more than the picking, and strings need no search.
   */
  private static String exact(String list, String column, Set<String> keys) {
    return "CASE WHEN len(list_filter(%1$s, lambda e: NOT starts_with(e, '\"') AND e <> 'null')) > 0 THEN %2$s ELSE %1$s END"
        .formatted(
            list,
            DuckDbSql.when(
                DuckDbSql.call("regexp_matches", column, DuckDbSql.literal(MAY_HOLD_FRACTION)),
                pickedInJava(column, keys),
                list));
  }

  String sql() {
    if (membersByColumn.isEmpty()) {
      return rows.parenthesized();
    }
    List<String> rough = new ArrayList<>();
    List<String> lists = new ArrayList<>();
    List<String> members = new ArrayList<>();
    membersByColumn.forEach(
        (column, byKey) -> {
          String first = translation.newName();
          String list = translation.newName();
          rough.add(picked(column, byKey.keySet()) + " AS " + first);
          lists.add(exact(first, column, byKey.keySet()) + " AS " + list);
          int position = 0;
          for (String member : byKey.values()) {
            members.add("%s[%s] AS %s".formatted(list, ++position, member));
          }
        });
    return "(SELECT *, %s FROM (SELECT *, %s FROM (SELECT *, %s FROM %s)))"
        .formatted(
            String.join(", ", members),
            String.join(", ", lists),
            String.join(", ", rough),
            rows.parenthesized());
  }
}
