package dev.firn.standin.engine.ddl;

import static java.util.Objects.requireNonNull;

import dev.firn.standin.catalog.Catalog;
import dev.firn.standin.catalog.CatalogObject;
import dev.firn.standin.catalog.LastRefresh;
import dev.firn.standin.catalog.SessionContext;
import dev.firn.standin.sql.ObjectKind;
import dev.firn.standin.sql.ObjectName;
import dev.firn.standin.sql.ParsedQuery;
import dev.firn.standin.sql.SqlError;
import dev.firn.standin.sql.SqlExpression;
import dev.firn.standin.sql.StatementParser;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Settles a new dynamic table's REFRESH_MODE by the constructs in its query and its views. */
final class RefreshModes {
  private static final String FULL = "FULL";
  private static final String NEVER_INCREMENTAL =
      "ANY_VALUE|ROLLUP|CUBE|RANDOM|UUID_STRING|SEQ[1248]|MEDIAN|PERCENTILE_(CONT|DISC)|CURRENT_(ACCOUNT|ROLE|USER|WAREHOUSE)";
  private static final String ONLY_IN_FILTERS =
      "CURRENT_(DATE|TIME|TIMESTAMP)|LOCALTIME(STAMP)?|SYSDATE|GETDATE|SYSTIMESTAMP";

  private final Catalog catalog;
  private final SessionContext context;
  private final Set<ObjectName> commonTables = new HashSet<>();
  private @Nullable String obstacle;

  private RefreshModes(Catalog catalog, CatalogObject viewOrTable) {
    this.catalog = catalog;
    this.context = SessionContext.ofOwner(viewOrTable);
  }

  /** AUTO falls back to FULL without an error. */
  static CatalogObject resolved(Catalog catalog, CatalogObject table) {
    String asked = table.property(LastRefresh.MODE, "AUTO");
    String reason = asked.equals(FULL) ? "USER_SPECIFIED_FULL_REFRESH" : obstacle(catalog, table);
    if (reason == null) {
      return table.withProperty(LastRefresh.MODE, asked.equals("AUTO") ? "ADAPTIVE" : asked);
    } else if (!asked.equals("AUTO") && !asked.equals(FULL)) {
      throw SqlError.compilation(
          2711,
          "0A000",
          "Dynamic Table '%s' is defined with REFRESH_MODE = %s, but the query is not supported for incremental refresh. %s"
              .formatted(table.name().last(), asked, reason));
    }
    return table.withProperty(LastRefresh.MODE, FULL).withProperty(LastRefresh.MODE_REASON, reason);
  }

  private static @Nullable String obstacle(Catalog catalog, CatalogObject viewOrTable) {
    RefreshModes modes = new RefreshModes(catalog, viewOrTable);
    modes.query(StatementParser.query(requireNonNull(viewOrTable.query())));
    return modes.obstacle;
  }

  private void query(ParsedQuery query) {
    if (query instanceof ParsedQuery.Select select) {
      select.items().forEach(item -> expression(item.expr(), false));
      select.groupBy().forEach(key -> expression(key, false));
      from(select.from());
      expression(select.where(), true);
      expression(select.having(), true);
      expression(select.qualify(), true);
    } else if (query instanceof ParsedQuery.SetOperation operation) {
      unsupportedIf(!operation.operator().startsWith("UNION"), operation.operator());
      operation.operands().forEach(this::query);
    } else if (query instanceof ParsedQuery.With with) {
      for (ParsedQuery.Named table : with.tables()) {
        query(table.query());
        commonTables.add(ObjectName.of(table.alias().name()));
      }
      query(with.body());
    } else if (query instanceof ParsedQuery.Ordered ordered) {
      unsupportedIf(ordered.limit() != null, "LIMIT");
      query(ordered.body());
    }
  }

  private void from(ParsedQuery.@Nullable From from) {
    unsupportedIf(from instanceof ParsedQuery.Sample, "SAMPLE");
    if (from instanceof ParsedQuery.Derived derived) {
      query(derived.query());
    } else if (from instanceof ParsedQuery.TableFunction function) {
      unsupportedIf(!function.name().equals(ObjectName.of("FLATTEN")), function.name().last());
      function.arguments().values().forEach(argument -> expression(argument, false));
    } else if (from instanceof ParsedQuery.Join join) {
      unsupportedIf(
          join.kind().matches("LEFT|RIGHT|FULL") && join.on() != null && !isEquality(join.on()),
          "an outer join on more than equality");
      from(join.left());
      from(join.right());
      expression(join.on(), false);
    } else if (from instanceof ParsedQuery.Table table && !commonTables.contains(table.name())) {
      catalog.find(ObjectKind.TABLE, context.qualify(table.name(), 3)).ifPresent(this::source);
    }
  }

  private void source(CatalogObject source) {
    if (obstacle == null && source.kind() == ObjectKind.VIEW) {
      obstacle = obstacle(catalog, source);
    } else if (source.kind() == ObjectKind.DYNAMIC_TABLE
        && source.property(LastRefresh.MODE, FULL).equals(FULL)) {
      obstacle = "UPSTREAM_USES_FULL_REFRESH";
    }
  }

  private void expression(@Nullable SqlExpression expr, boolean filters) {
    unsupportedIf(
        expr instanceof SqlExpression.Subquery
            || expr instanceof SqlExpression.Exists
            || expr instanceof SqlExpression.InQuery,
        "a subquery outside FROM");
    if (expr instanceof SqlExpression.Operator operator) {
      expressions(operator.operands(), filters);
    } else if (expr instanceof SqlExpression.Cast cast) {
      expression(cast.operand(), filters);
    } else if (expr instanceof SqlExpression.Case choice) {
      expressions(choice.conditions(), filters);
      expressions(choice.results(), filters);
      expression(choice.otherwise(), filters);
    } else if (expr instanceof SqlExpression.Call call) {
      String name = call.name();
      unsupportedIf(
          name.matches(NEVER_INCREMENTAL) || (!filters && name.matches(ONLY_IN_FILTERS)), name);
      expressions(call.arguments(), filters);
      SqlExpression.Window window = call.window();
      if (window != null) {
        expressions(window.partitionBy(), filters);
        window.orderBy().forEach(order -> expression(order.expr(), filters));
      }
    }
  }

  private void expressions(List<SqlExpression> exprs, boolean filters) {
    exprs.forEach(expr -> expression(expr, filters));
  }

  private static boolean isEquality(SqlExpression condition) {
    return condition instanceof SqlExpression.Operator operator
        && (operator.name().equals("=")
            || (operator.name().equals("AND")
                && operator.operands().stream().allMatch(RefreshModes::isEquality)));
  }

  private void unsupportedIf(boolean found, String construct) {
    if (found && obstacle == null) {
      obstacle = "QUERY_NOT_SUPPORTED_FOR_INCREMENTAL: " + construct;
    }
  }
}
