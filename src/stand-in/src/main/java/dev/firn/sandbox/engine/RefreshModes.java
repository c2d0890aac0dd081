package dev.firn.sandbox.engine;

import static java.util.Objects.requireNonNull;

import dev.firn.sandbox.catalog.Catalog;
import dev.firn.sandbox.catalog.Context;
import dev.firn.sandbox.catalog.Entry;
import dev.firn.sandbox.catalog.Refresh;
import dev.firn.sandbox.sql.Expr;
import dev.firn.sandbox.sql.Name;
import dev.firn.sandbox.sql.ObjectKind;
import dev.firn.sandbox.sql.Parser;
import dev.firn.sandbox.sql.Query;
import dev.firn.sandbox.sql.SqlError;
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
  private final Context context;
  private final Set<Name> commonTables = new HashSet<>();
  private @Nullable String obstacle;

  private RefreshModes(Catalog catalog, Entry viewOrTable) {
    this.catalog = catalog;
    this.context = Context.ofOwner(viewOrTable);
  }

  /** AUTO falls back to FULL without an error. */
  static Entry resolved(Catalog catalog, Entry table) {
    String asked = table.property(Refresh.MODE, "AUTO");
    String reason = asked.equals(FULL) ? "USER_SPECIFIED_FULL_REFRESH" : obstacle(catalog, table);
    if (reason == null) {
      return table.withProperty(Refresh.MODE, asked.equals("AUTO") ? "ADAPTIVE" : asked);
    } else if (!asked.equals("AUTO") && !asked.equals(FULL)) {
      throw SqlError.compilation(
          2711,
          "0A000",
          "Dynamic Table '%s' is defined with REFRESH_MODE = %s, but the query is not supported for incremental refresh. %s"
              .formatted(table.name().last(), asked, reason));
    }
    return table.withProperty(Refresh.MODE, FULL).withProperty(Refresh.MODE_REASON, reason);
  }

  private static @Nullable String obstacle(Catalog catalog, Entry viewOrTable) {
    RefreshModes modes = new RefreshModes(catalog, viewOrTable);
    modes.query(Parser.query(requireNonNull(viewOrTable.query())));
    return modes.obstacle;
  }

  private void query(Query query) {
    if (query instanceof Query.Select select) {
      select.items().forEach(item -> expression(item.expr(), false));
      select.groupBy().forEach(key -> expression(key, false));
      from(select.from());
      expression(select.where(), true);
      expression(select.having(), true);
      expression(select.qualify(), true);
    } else if (query instanceof Query.SetOperation operation) {
      unsupportedIf(!operation.operator().startsWith("UNION"), operation.operator());
      operation.operands().forEach(this::query);
    } else if (query instanceof Query.With with) {
      for (Query.Named table : with.tables()) {
        query(table.query());
        commonTables.add(Name.of(table.alias().name()));
      }
      query(with.body());
    } else if (query instanceof Query.Ordered ordered) {
      unsupportedIf(ordered.limit() != null, "LIMIT");
      query(ordered.body());
    }
  }

  private void from(Query.@Nullable From from) {
    unsupportedIf(from instanceof Query.Sample, "SAMPLE");
    if (from instanceof Query.Derived derived) {
      query(derived.query());
    } else if (from instanceof Query.TableFunction function) {
      unsupportedIf(!function.name().equals(Name.of("FLATTEN")), function.name().last());
      function.arguments().values().forEach(argument -> expression(argument, false));
    } else if (from instanceof Query.Join join) {
      unsupportedIf(
          join.kind().matches("LEFT|RIGHT|FULL") && join.on() != null && !isEquality(join.on()),
          "an outer join on more than equality");
      from(join.left());
      from(join.right());
      expression(join.on(), false);
    } else if (from instanceof Query.Table table && !commonTables.contains(table.name())) {
      catalog.find(ObjectKind.TABLE, context.qualify(table.name(), 3)).ifPresent(this::source);
    }
  }

  private void source(Entry source) {
    if (obstacle == null && source.kind() == ObjectKind.VIEW) {
      obstacle = obstacle(catalog, source);
    } else if (source.kind() == ObjectKind.DYNAMIC_TABLE
        && source.property(Refresh.MODE, FULL).equals(FULL)) {
      obstacle = "UPSTREAM_USES_FULL_REFRESH";
    }
  }

  private void expression(@Nullable Expr expr, boolean filters) {
    unsupportedIf(
        expr instanceof Expr.Subquery
            || expr instanceof Expr.Exists
            || expr instanceof Expr.InQuery,
        "a subquery outside FROM");
    if (expr instanceof Expr.Operator operator) {
      expressions(operator.operands(), filters);
    } else if (expr instanceof Expr.Cast cast) {
      expression(cast.operand(), filters);
    } else if (expr instanceof Expr.Case choice) {
      expressions(choice.conditions(), filters);
      expressions(choice.results(), filters);
      expression(choice.otherwise(), filters);
    } else if (expr instanceof Expr.Call call) {
      String name = call.name();
      unsupportedIf(
          name.matches(NEVER_INCREMENTAL) || (!filters && name.matches(ONLY_IN_FILTERS)), name);
      expressions(call.arguments(), filters);
      Expr.Window window = call.window();
      if (window != null) {
        expressions(window.partitionBy(), filters);
        window.orderBy().forEach(order -> expression(order.expr(), filters));
      }
    }
  }

  private void expressions(List<Expr> exprs, boolean filters) {
    exprs.forEach(expr -> expression(expr, filters));
  }

  private static boolean isEquality(Expr condition) {
    return condition instanceof Expr.Operator operator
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
