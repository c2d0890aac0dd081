package dev.firn.standin.translate.function;

import dev.firn.standin.catalog.Catalog;
import dev.firn.standin.catalog.CatalogObject;
import dev.firn.standin.sql.ObjectKind;
import dev.firn.standin.sql.ObjectName;
import dev.firn.standin.sql.ParsedQuery;
import dev.firn.standin.sql.SqlError;
import dev.firn.standin.sql.SqlExpression;
import dev.firn.standin.sql.SqlType;
import dev.firn.standin.translate.CastTranslator;
import dev.firn.standin.translate.DuckDbQuery;
import dev.firn.standin.translate.DuckDbSql;
import dev.firn.standin.translate.ExpressionTranslator;
import dev.firn.standin.translate.NameScope;
import dev.firn.standin.translate.NamedSql;
import dev.firn.standin.translate.Translation;
import dev.firn.standin.translate.TypedSql;
import dev.firn.standin.translate.metadata.GovernanceReferences;
import dev.firn.standin.translate.metadata.HistoryFunctions;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Translates one call of a table function. */
public final class TableFunctions {
  private final Translation translation;
  private final NameScope scope;
  private final ObjectName name;
  private final Map<String, SqlExpression> unread;

  public TableFunctions(Translation translation, NameScope scope, ParsedQuery.TableFunction call) {
    this.translation = translation;
    this.scope = scope;
    this.name = call.name();
    this.unread = new HashMap<>(call.arguments());
  }

  public DuckDbQuery translate(String inputNumber) {
    DuckDbQuery rows;
    if (name.equals(ObjectName.of("FLATTEN"))) {
      rows = flatten(inputNumber);
    } else if (name.equals(ObjectName.of("GENERATOR"))) {
      String count = translation.casts().implicit(required("ROWCOUNT"), SqlType.COUNT).sql();
      NamedSql nothing = new NamedSql("", TypedSql.NULL);
      rows =
          DuckDbQuery.from(
              translation,
              List.of(nothing),
              DuckDbSql.call("range", DuckDbSql.cast(count, "BIGINT")));
    } else if (isInformation("TAG_REFERENCES") || isInformation("TAG_REFERENCES_ALL_COLUMNS")) {
      translation.markTableRead();
      rows = tagReferences(ObjectName.parse(constant("1")), constant("2"));
    } else if (isInformation("POLICY_REFERENCES")) {
      translation.markTableRead();
      rows = policyReferences();
    } else if (isInformation("TASK_HISTORY")) {
      rows = taskHistory();
    } else if (isInformation("COPY_HISTORY")) {
      translation.markTableRead();
      CatalogObject table = translation.catalog().get(ObjectKind.TABLE, objectName("TABLE_NAME"));
      rows =
          bounded(
              new HistoryFunctions(translation).copies(table),
              "LAST_LOAD_TIME",
              ">=",
              "START_TIME");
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

  private DuckDbQuery bounded(DuckDbQuery rows, String column, String operator, String argument) {
    TypedSql time =
        rows.fields().stream()
            .filter(field -> field.name().equals(column))
            .findFirst()
            .orElseThrow()
            .term();
    TypedSql bound = translation.casts().explicit(required(argument), SqlType.TIMESTAMP_LTZ);
    return DuckDbQuery.from(
        translation,
        rows.fields(),
        rows.parenthesized()
            + " WHERE "
            + translation.operators().compare(operator, time, bound).sql());
  }

  private boolean isInformation(String function) {
    return name.endsWith(ObjectName.of(Catalog.INFORMATION_SCHEMA, function));
  }

  private DuckDbQuery tagReferences(ObjectName object, String domain) {
    GovernanceReferences references = new GovernanceReferences(translation);
    boolean allColumns = name.last().endsWith("ALL_COLUMNS");
    if (domain.equalsIgnoreCase("TABLE")) {
      ObjectName table = scope.context().qualify(object, 3);
      return allColumns
          ? references.tagsOfColumns(table, column -> true)
          : references.tagsOfTable(table);
    } else if (allColumns || !domain.equalsIgnoreCase("COLUMN")) {
      throw SqlError.unsupported(name.last() + " in the domain " + domain);
    }
    return references.tagsOfColumns(
        scope.context().qualify(object.parent(), 3), column -> column.name().equals(object.last()));
  }

  private DuckDbQuery policyReferences() {
    GovernanceReferences references = new GovernanceReferences(translation);
    if (unread.containsKey("POLICY_NAME")) {
      return references.usesOf(objectName("POLICY_NAME"));
    }
    String domain = constant("REF_ENTITY_DOMAIN");
    if (!domain.matches("(?i)TABLE|VIEW")) {
      throw SqlError.unsupported(name.last() + " in the domain " + domain);
    }
    return references.policiesOn(objectName("REF_ENTITY_NAME"));
  }

  private DuckDbQuery taskHistory() {
    translation.markTableRead();
    String task =
        unread.containsKey("TASK_NAME") ? ObjectName.resolve(constant("TASK_NAME")) : null;
    String limit = unread.containsKey("RESULT_LIMIT") ? constant("RESULT_LIMIT") : "100";
    if (!limit.matches("[1-9]\\d{0,3}|10000")) {
      throw SqlError.invalid("RESULT_LIMIT must be from 1 to 10000.");
    }
    DuckDbQuery rows = new HistoryFunctions(translation).runs(task);
    for (Map.Entry<String, String> bound :
        Map.of("SCHEDULED_TIME_RANGE_START", ">=", "SCHEDULED_TIME_RANGE_END", "<=").entrySet()) {
      rows =
          unread.containsKey(bound.getKey())
              ? bounded(rows, "SCHEDULED_TIME", bound.getValue(), bound.getKey())
              : rows;
    }
    return DuckDbQuery.from(
        translation,
        rows.fields(),
        rows.parenthesized() + " ORDER BY " + rows.terms().get(0).sql() + " DESC LIMIT " + limit);
  }

  private DuckDbQuery flatten(String inputNumber) {
    TypedSql input =
        translation
            .casts()
            .implicit(required(unread.containsKey("1") ? "1" : "INPUT"), SqlType.VARIANT);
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
                json,
                DuckDbSql.literal(path),
                DuckDbSql.literal(mode),
                DuckDbSql.cast(recursive, "VARCHAR")));
    if (unread.containsKey("OUTER")) {
      String outer = translation.operators().condition(required("OUTER"));
      items = DuckDbSql.call("coalesce", items, DuckDbSql.when(outer, "[NULL]", "NULL"));
    }
    String parts = translation.newName();
    List<NamedSql> fields =
        List.of(
            new NamedSql("SEQ", inputNumber, SqlType.INTEGER),
            new NamedSql("KEY", CastTranslator.unquoted(parts + "[1]"), SqlType.TEXT),
            new NamedSql("PATH", CastTranslator.unquoted(parts + "[2]"), SqlType.TEXT),
            new NamedSql("INDEX", "TRY_CAST(" + parts + "[3] AS BIGINT)", SqlType.INTEGER),
            new NamedSql("VALUE", parts + "[4]", SqlType.VARIANT),
            new NamedSql(
                "THIS", "coalesce(nullif(" + parts + "[5], ''), " + json + ")", SqlType.VARIANT));
    String split = JavaFunction.fields("unnest(" + items + ")");
    return DuckDbQuery.from(translation, fields, "(SELECT " + split + " AS " + parts + ")");
  }

  private ObjectName objectName(String argument) {
    return scope.context().qualify(ObjectName.parse(constant(argument)), 3);
  }

  private TypedSql required(String argument) {
    SqlExpression expr = unread.remove(argument);
    if (expr == null) {
      throw SqlError.invalid("missing required argument [" + argument + "] for function " + name);
    }
    return new ExpressionTranslator(translation, scope).translate(expr);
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
