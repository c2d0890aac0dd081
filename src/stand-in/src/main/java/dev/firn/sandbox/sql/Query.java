package dev.firn.sandbox.sql;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A query as it was written. */
public sealed interface Query {
  record Select(
      boolean distinct,
      List<Item> items,
      @Nullable From from,
      @Nullable Expr where,
      boolean groupByAll,
      List<Expr> groupBy,
      @Nullable Expr having,
      @Nullable Expr qualify)
      implements Query {}

  record Values(List<List<Expr>> rows) implements Query {}

  /** The operator is UNION, UNION ALL, INTERSECT or EXCEPT. */
  record SetOperation(String operator, List<Query> operands) implements Query {}

  record With(List<Named> tables, Query body) implements Query {}

  record Ordered(Query body, List<Order> orderBy, @Nullable Expr limit, @Nullable Expr offset)
      implements Query {}

  /** The name is the alias, or else the one that Snowflake gives the column. */
  record Item(Expr expr, String name, boolean aliased) {}

  record Order(Expr expr, boolean descending, boolean nullsFirst) {}

  record Named(Alias alias, Query query) {}

  record Alias(String name, List<String> columns) {}

  /** What follows FROM. */
  sealed interface From {}

  record Table(Name name, @Nullable Alias alias) implements From {}

  /** The documents of a staged file, which a COPY selects from. The SQL is DuckDB's. */
  record Documents(String sql, @Nullable Alias alias) implements From {}

  record Derived(Query query, @Nullable Alias alias) implements From {}

  /** The size is a percentage or a count of rows. */
  record Sample(From from, String size, boolean ofRows, @Nullable Integer seed) implements From {}

  /** An argument without a name is keyed by its position, from "1". */
  record TableFunction(Name name, Map<String, Expr> arguments, @Nullable Alias alias)
      implements From {}

  /** The kind is INNER, LEFT, RIGHT, FULL or CROSS. */
  record Join(String kind, From left, From right, @Nullable Expr on, List<String> using)
      implements From {}
}
