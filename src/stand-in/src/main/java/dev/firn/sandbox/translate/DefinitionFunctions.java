package dev.firn.sandbox.translate;

import static java.util.stream.Collectors.joining;

import dev.firn.sandbox.catalog.Column;
import dev.firn.sandbox.catalog.Entry;
import dev.firn.sandbox.catalog.PolicyReference;
import dev.firn.sandbox.sql.Name;
import dev.firn.sandbox.sql.ObjectKind;
import dev.firn.sandbox.sql.SqlError;
import java.util.Locale;
import java.util.function.Predicate;

/** GET_DDL, as far as a table's or view's columns, policies and query. */
final class DefinitionFunctions {
  private final Translation translation;
  private final Entry table;

  private DefinitionFunctions(Translation translation, Entry table) {
    this.translation = translation;
    this.table = table;
  }

  static void addTo(Functions f) {
    f.scalar("GET_DDL", 2, 2, DefinitionFunctions::getDdl);
  }

  private static Term getDdl(Arguments call) {
    Translation translation = call.translation();
    String type = call.constant(0).toUpperCase(Locale.ROOT);
    if (!type.matches("TABLE|VIEW|DYNAMIC_TABLE")) {
      throw SqlError.unsupported("GET_DDL of a " + type);
    }
    Name name = translation.session().qualify(Name.parse(call.constant(1)), 3);
    Entry table = translation.catalog().get(ObjectKind.TABLE, name);
    if (type.equals("DYNAMIC_TABLE") != (table.kind() == ObjectKind.DYNAMIC_TABLE)) {
      throw SqlError.invalid("'" + name + "' is not of the type " + type + ".");
    }
    return Term.text(new DefinitionFunctions(translation, table).definition());
  }

  private String definition() {
    return "create or replace %s %s (\n%s\n)%s%s;"
        .formatted(
            table.kind().keywords(),
            Name.of(table.name().last()),
            table.columns().stream().map(this::column).collect(joining(",\n")),
            policies(reference -> !reference.masks()),
            table.query() == null ? "" : " as " + table.query());
  }

  private String column(Column column) {
    return "\t%s %s%s"
        .formatted(
            Name.of(column.name()),
            column.type(),
            policies(
                reference -> reference.masks() && reference.arguments().get(0).equals(column)));
  }

  /** Those that a tag brings are no part of the definition. */
  private String policies(Predicate<PolicyReference> wanted) {
    return PolicyReference.on(translation.account(), table).stream()
        .filter(reference -> reference.tag() == null && wanted.test(reference))
        .map(PolicyReference::policy)
        .map(policy -> " WITH " + policy.kind().keywords() + " " + shownName(policy))
        .collect(joining());
  }

  private String shownName(Entry policy) {
    return translation.access(translation.session()).appliesEverywhere(policy.kind())
        ? policy.name().toString()
        : "#UNKNOWN_POLICY";
  }
}
