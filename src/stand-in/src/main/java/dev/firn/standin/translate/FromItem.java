package dev.firn.standin.translate;

import static java.util.stream.Collectors.joining;

import dev.firn.standin.sql.ObjectName;
import dev.firn.standin.translate.function.JavaFunction;
import dev.firn.standin.value.CanonicalJson;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;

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

  /** For each member that is cast, the column with its text. */
  private final Map<String, String> texts = new HashMap<>();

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

  /** The column that holds a member as text, which spares each member a parse of its own. */
  String textOf(TypedSql member) {
    return texts.computeIfAbsent(member.sql(), unused -> translation.newName());
  }

  /** The further columns that follow from a column or a member. */
  List<String> derivedFrom(TypedSql term) {
    List<String> derived =
        new ArrayList<>(membersByColumn.getOrDefault(term.sql(), Map.of()).values());
    derived.addAll(
        Stream.concat(derived.stream(), Stream.of(term.sql()))
            .map(texts::get)
            .filter(Objects::nonNull)
            .toList());
    return derived;
  }

  /**
   * A list of the members' JSON, in which an absent one is NULL or empty, or of their text. DuckDB
   * would respell a number with a fraction or an exponent, so a value that may hold one is left to
   * Java.
   */
  private static String picked(String column, Set<String> keys, boolean asText) {
    String array = CanonicalJson.array(keys.stream().map(CanonicalJson::quote).toList());
    String inJava = JavaFunction.items(JavaFunction.PICK.call(column, DuckDbSql.literal(array)));
    if (asText) {
      inJava =
          "list_transform(%s, lambda e: %s)"
              .formatted(inJava, "CASE WHEN e <> '' THEN " + CastTranslator.unquoted("e") + " END");
    }
    if (!keys.stream().allMatch(key -> key.matches("\\w+"))) {
      return inJava;
    }
    String paths = keys.stream().map(key -> "'$.\"" + key + "\"'").collect(joining(", ", "[", "]"));
    return DuckDbSql.when(
        DuckDbSql.call("regexp_matches", column, DuckDbSql.literal(MAY_HOLD_FRACTION)),
        inJava,
        DuckDbSql.cast(
            DuckDbSql.call(asText ? "json_extract_string" : "json_extract", column, paths),
            "VARCHAR[]"));
  }

  String sql() {
    if (membersByColumn.isEmpty()) {
      return rows.parenthesized();
    }
    List<String> lists = new ArrayList<>();
    List<String> members = new ArrayList<>();
    membersByColumn.forEach(
        (column, byKey) -> {
          String list = translation.newName();
          String textList = translation.newName();
          lists.add(picked(column, byKey.keySet(), false) + " AS " + list);
          if (byKey.values().stream().anyMatch(texts::containsKey)) {
            lists.add(picked(column, byKey.keySet(), true) + " AS " + textList);
          }
          int position = 0;
          for (String member : byKey.values()) {
            members.add("nullif(%s[%s], '') AS %s".formatted(list, ++position, member));
            if (texts.containsKey(member)) {
              members.add("%s[%s] AS %s".formatted(textList, position, texts.get(member)));
            }
          }
        });
    return "(SELECT *, %s FROM (SELECT *, %s FROM %s))"
        .formatted(String.join(", ", members), String.join(", ", lists), rows.parenthesized());
  }
}
