package dev.firn.standin.sql;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A query as it was written. */
public sealed interface ParsedQuery {
  record Select(
      boolean distinct,
      List<Item> items,
      @Nullable From from,
      @Nullable SqlExpression where,
      boolean groupByAll,
      List<SqlExpression> groupBy,
      @Nullable SqlExpression having,
      @Nullable SqlExpression qualify)
      implements ParsedQuery {
    /** Without further clauses. */
    public static Select of(List<Item> items, @Nullable From from) {
      return new Select(false, items, from, null, false, List.of(), null, null);
    }
  }

  record Values(List<List<SqlExpression>> rows) implements ParsedQuery {}

  /** The operator is UNION, UNION ALL, INTERSECT or EXCEPT. */
  record SetOperation(String operator, List<ParsedQuery> operands) implements ParsedQuery {}

  record With(List<Named> tables, ParsedQuery body) implements ParsedQuery {}

  record Ordered(
      ParsedQuery body,
      List<Order> orderBy,
      @Nullable SqlExpression limit,
      @Nullable SqlExpression offset)
      implements ParsedQuery {}

  /** The name is the alias, or else the one that Snowflake gives the column. */
  record Item(SqlExpression expr, String name, boolean aliased) {}

  record Order(SqlExpression expr, boolean descending, boolean nullsFirst) {}

  record Named(Alias alias, ParsedQuery query) {}

  record Alias(String name, List<String> columns) {}

  /** What follows FROM. */
  sealed interface From {}

  record Table(ObjectName name, @Nullable Alias alias) implements From {}

  /**
   * The records of a staged file, which a COPY selects from.
   *
   * @param sql DuckDB's, with the columns {@code number} and {@code f1}, {@code f2} and so on
   * @param fields how many of the latter it has, all of one type
   */
  record StagedRecords(String sql, String file, int fields, SqlType type, @Nullable Alias alias)
      implements From {}

  record Derived(ParsedQuery query, @Nullable Alias alias) implements From {}

  /** The size is a percentage or a count of rows. */
  record Sample(From from, String size, boolean ofRows, @Nullable Integer seed) implements From {}

  /** An argument without a name is keyed by its position, from "1". */
  record TableFunction(ObjectName name, Map<String, SqlExpression> arguments, @Nullable Alias alias)
      implements From {}

  /** The kind is INNER, LEFT, RIGHT, FULL or CROSS. */
  record Join(String kind, From left, From right, @Nullable SqlExpression on, List<String> using)
      implements From {}
}
