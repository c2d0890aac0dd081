package dev.firn.sandbox.translate;

import dev.firn.sandbox.catalog.Catalog;
import dev.firn.sandbox.catalog.Entry;
import dev.firn.sandbox.sql.Expr;
import dev.firn.sandbox.sql.Name;
import dev.firn.sandbox.sql.ObjectKind;
import dev.firn.sandbox.sql.Query;
import dev.firn.sandbox.sql.SqlError;
import dev.firn.sandbox.sql.Type;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Translates one call of a table function. */
final class TableFunctions {
  private final Translation translation;
  private final Scope scope;
  private final Name name;
  private final Map<String, Expr> unread;

  TableFunctions(Translation translation, Scope scope, Query.TableFunction call) {
    this.translation = translation;
    this.scope = scope;
    this.name = call.name();
    this.unread = new HashMap<>(call.arguments());
  }

  Rows translate(String inputNumber) {
    Rows rows;
    if (name.equals(Name.of("FLATTEN"))) {
      rows = flatten(inputNumber);
    } else if (name.equals(Name.of("GENERATOR"))) {
      String count = translation.casts().implicit(required("ROWCOUNT"), Type.COUNT).sql();
      Field nothing = new Field("", Term.NULL);
      rows =
          Rows.from(translation, List.of(nothing), Duck.call("range", Duck.cast(count, "BIGINT")));
    } else if (isInformation("TAG_REFERENCES") || isInformation("TAG_REFERENCES_ALL_COLUMNS")) {
      translation.noteTableRead();
      rows = tagReferences(Name.parse(constant("1")), constant("2"));
    } else if (isInformation("POLICY_REFERENCES")) {
      translation.noteTableRead();
      rows = policyReferences();
    } else if (isInformation("TASK_HISTORY")) {
      rows = taskHistory();
    } else if (isInformation("COPY_HISTORY")) {
      translation.noteTableRead();
      Entry table =
          translation
              .catalog()
              .get(
                  ObjectKind.TABLE, scope.context().qualify(Name.parse(constant("TABLE_NAME")), 3));
      rows =
          bounded(new Histories(translation).copies(table), "LAST_LOAD_TIME", ">=", "START_TIME");
      rows =
          unread.containsKey("END_TIME") ? bounded(rows, "LAST_LOAD_TIME", "<=", "END_TIME") : rows;
    } else {
      throw SqlError.unsupported("table function " + name);
    }
    if (!unread.isEmpty()) {
      throw SqlError.unsupported(name + " with " + String.join(", ", unread.keySet()));
    }
    return rows;
  }

  private Rows bounded(Rows rows, String column, String operator, String argument) {
    Term time =
        rows.fields().stream()
            .filter(field -> field.name().equals(column))
            .findFirst()
            .orElseThrow()
            .term();
    Term bound = translation.casts().explicit(required(argument), Type.TIMESTAMP_LTZ);
    return Rows.from(
        translation,
        rows.fields(),
        rows.parenthesized()
            + " WHERE "
            + translation.operators().compare(operator, time, bound).sql());
  }

  private boolean isInformation(String function) {
    return name.endsWith(Name.of(Catalog.INFORMATION_SCHEMA, function));
  }

  private Rows tagReferences(Name object, String domain) {
    GovernanceReferences references = new GovernanceReferences(translation);
    boolean allColumns = name.last().endsWith("ALL_COLUMNS");
    if (domain.equalsIgnoreCase("TABLE")) {
      Name table = scope.context().qualify(object, 3);
      return allColumns
          ? references.tagsOfColumns(table, column -> true)
          : references.tagsOfTable(table);
    } else if (allColumns || !domain.equalsIgnoreCase("COLUMN")) {
      throw SqlError.unsupported(name.last() + " in the domain " + domain);
    }
    return references.tagsOfColumns(
        scope.context().qualify(object.parent(), 3), column -> column.name().equals(object.last()));
  }

  private Rows policyReferences() {
    GovernanceReferences references = new GovernanceReferences(translation);
    if (unread.containsKey("POLICY_NAME")) {
      return references.usesOf(scope.context().qualify(Name.parse(constant("POLICY_NAME")), 3));
    }
    String domain = constant("REF_ENTITY_DOMAIN");
    if (!domain.matches("(?i)TABLE|VIEW")) {
      throw SqlError.unsupported(name.last() + " in the domain " + domain);
    }
    return references.policiesOn(
        scope.context().qualify(Name.parse(constant("REF_ENTITY_NAME")), 3));
  }

  private Rows taskHistory() {
    translation.noteTableRead();
    String task = unread.containsKey("TASK_NAME") ? Name.resolve(constant("TASK_NAME")) : null;
    String limit = unread.containsKey("RESULT_LIMIT") ? constant("RESULT_LIMIT") : "100";
    if (!limit.matches("[1-9]\\d{0,3}|10000")) {
      throw SqlError.invalid("RESULT_LIMIT must be from 1 to 10000.");
    }
    Rows rows = new Histories(translation).runs(task);
    for (Map.Entry<String, String> bound :
        Map.of("SCHEDULED_TIME_RANGE_START", ">=", "SCHEDULED_TIME_RANGE_END", "<=").entrySet()) {
      rows =
          unread.containsKey(bound.getKey())
              ? bounded(rows, "SCHEDULED_TIME", bound.getValue(), bound.getKey())
              : rows;
    }
    return Rows.from(
        translation,
        rows.fields(),
        rows.parenthesized() + " ORDER BY " + rows.terms().get(0).sql() + " DESC LIMIT " + limit);
  }

  private Rows flatten(String inputNumber) {
    Term input =
        translation
            .casts()
            .implicit(required(unread.containsKey("1") ? "1" : "INPUT"), Type.VARIANT);
    String path = unread.containsKey("PATH") ? constant("PATH") : "";
    String json = VariantFunctions.path(translation, input, path).sql();
    String mode = unread.containsKey("MODE") ? constant("MODE").toUpperCase(Locale.ROOT) : "BOTH";
    if (!mode.matches("OBJECT|ARRAY|BOTH")) {
      throw SqlError.invalid("The MODE of FLATTEN must be OBJECT, ARRAY or BOTH.");
    }
    String recursive =
        unread.containsKey("RECURSIVE")
            ? translation.operators().condition(required("RECURSIVE"))
            : "false";
    String items =
        JavaFunction.items(
            JavaFunction.FLATTEN.call(
                json, Duck.literal(path), Duck.literal(mode), Duck.cast(recursive, "VARCHAR")));
    if (unread.containsKey("OUTER")) {
      String outer = translation.operators().condition(required("OUTER"));
      items = Duck.call("coalesce", items, Duck.when(outer, "[NULL]", "NULL"));
    }
    String parts = translation.newName();
    List<Field> fields =
        List.of(
            new Field("SEQ", new Term(inputNumber, Type.INTEGER)),
            new Field("KEY", new Term(Casts.unquoted(parts + "[1]"), Type.TEXT)),
            new Field("PATH", new Term(Casts.unquoted(parts + "[2]"), Type.TEXT)),
            new Field("INDEX", new Term("TRY_CAST(" + parts + "[3] AS BIGINT)", Type.INTEGER)),
            new Field("VALUE", new Term(parts + "[4]", Type.VARIANT)),
            new Field(
                "THIS",
                new Term("coalesce(nullif(" + parts + "[5], ''), " + json + ")", Type.VARIANT)));
    String split = JavaFunction.fields("unnest(" + items + ")");
    return Rows.from(translation, fields, "(SELECT " + split + " AS " + parts + ")");
  }

  private Term required(String argument) {
    Expr expr = unread.remove(argument);
    if (expr == null) {
      throw SqlError.invalid("missing required argument [" + argument + "] for function " + name);
    }
    return new Expressions(translation, scope).translate(expr);
  }

  private String constant(String argument) {
    String constant = required(argument).constant();
    if (constant == null) {
      throw SqlError.invalid(
          "argument " + argument + " to function " + name + " needs to be constant");
    }
    return constant;
  }
}
