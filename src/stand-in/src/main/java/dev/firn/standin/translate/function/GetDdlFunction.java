package dev.firn.standin.translate.function;

import static java.util.stream.Collectors.joining;

import dev.firn.standin.catalog.AttachedPolicy;
import dev.firn.standin.catalog.CatalogColumn;
import dev.firn.standin.catalog.CatalogObject;
import dev.firn.standin.sql.ObjectKind;
import dev.firn.standin.sql.ObjectName;
import dev.firn.standin.sql.SqlError;
import dev.firn.standin.translate.Translation;
import dev.firn.standin.translate.TypedSql;
import java.util.Locale;
import java.util.Map;
import java.util.function.Predicate;

/**
 * GET_DDL, as far as a table's or view's columns, policies, tags and query, and a schema's tags.
 */
final class GetDdlFunction {
  private final Translation translation;
  private final CatalogObject table;

  private GetDdlFunction(Translation translation, CatalogObject table) {
    this.translation = translation;
    this.table = table;
  }

  static void addTo(FunctionRegistry f) {
    f.scalar("GET_DDL", 2, 2, GetDdlFunction::getDdl);
  }

  private static TypedSql getDdl(FunctionCall call) {
    Translation translation = call.translation();
    String type = call.constant(0).toUpperCase(Locale.ROOT);
    if (type.equals("SCHEMA")) {
      ObjectName name = translation.session().qualify(ObjectName.parse(call.constant(1)), 2);
      CatalogObject schema = translation.catalog().get(ObjectKind.SCHEMA, name);
      CatalogObject database = translation.catalog().get(ObjectKind.DATABASE, name.parent());
      return TypedSql.text(
          "create or replace schema %s;\n%s%s"
              .formatted(
                  ObjectName.of(name.last()),
                  new GetDdlFunction(translation, database).settingTags(),
                  new GetDdlFunction(translation, schema).settingTags()));
    } else if (!type.matches("TABLE|VIEW|DYNAMIC_TABLE")) {
      throw SqlError.unsupported("GET_DDL of a " + type);
    }
    ObjectName name = translation.session().qualify(ObjectName.parse(call.constant(1)), 3);
    CatalogObject table = translation.catalog().get(ObjectKind.TABLE, name);
    if (type.equals("DYNAMIC_TABLE") != (table.kind() == ObjectKind.DYNAMIC_TABLE)) {
      throw SqlError.invalid("'" + name + "' is not of the type " + type + ".");
    }
    return TypedSql.text(new GetDdlFunction(translation, table).definition());
  }

  private String definition() {
    return "create or replace %s %s (\n%s\n)%s%s;"
        .formatted(
            table.kind().keywords(),
            ObjectName.of(table.name().last()),
            table.columns().stream().map(this::column).collect(joining(",\n")),
            policies(reference -> !reference.masks()) + tags(table.governance().tags()),
            table.query() == null ? "" : " as " + table.query());
  }

  private String column(CatalogColumn column) {
    return "\t%s %s%s"
        .formatted(
            ObjectName.of(column.name()),
            column.type(),
            policies(reference -> reference.masks() && reference.arguments().get(0).equals(column))
                + tags(column.tags()));
  }

  /** Those that a tag brings are no part of the definition. */
  private String policies(Predicate<AttachedPolicy> wanted) {
    return AttachedPolicy.on(translation.account(), table).stream()
        .filter(reference -> reference.tag() == null && wanted.test(reference))
        .map(AttachedPolicy::policy)
        .map(policy -> " WITH " + policy.kind().keywords() + " " + shownName(policy))
        .collect(joining());
  }

  /** Only those that are set on the table or column itself. */
  private String tags(Map<Long, String> values) {
    return values.isEmpty() ? "" : " WITH TAG (" + assignments(values) + ")";
  }

  private String settingTags() {
    Map<Long, String> values = table.governance().tags();
    return values.isEmpty()
        ? ""
        : "alter %s %s set tag %s;\n"
            .formatted(table.kind().keywords(), table.name(), assignments(values));
  }

  private String assignments(Map<Long, String> values) {
    return values.keySet().stream()
        .flatMap(id -> translation.catalog().find(id).stream())
        .map(tag -> "%s='%s'".formatted(tag.name(), values.get(tag.id())))
        .sorted()
        .collect(joining(", "));
  }

  private String shownName(CatalogObject policy) {
    return translation.access().appliesEverywhere(policy.kind())
        ? policy.name().toString()
        : "#UNKNOWN_POLICY";
  }
}
