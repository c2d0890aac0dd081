package dev.firn.standin.sql;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** An expression as it was written. */
public sealed interface SqlExpression {
  SqlExpression NULL = new Literal(SqlType.Kind.NULL, "");
  SqlExpression STAR = new Star(ObjectName.of(), List.of());

  static SqlExpression number(Object digits) {
    return new Literal(SqlType.Kind.NUMBER, digits.toString());
  }

  static SqlExpression text(String value) {
    return new Literal(SqlType.Kind.TEXT, value);
  }

  /** A number, text, boolean, binary (in hex) or NULL. */
  record Literal(SqlType.Kind kind, String value) implements SqlExpression {}

  record Column(ObjectName name) implements SqlExpression {}

  /** The qualifier of a bare star has no parts. */
  record Star(ObjectName qualifier, List<String> excluded) implements SqlExpression {}

  /** Named by its symbol or keywords. A parenthesized list is the operator ROW. */
  record Operator(String name, List<SqlExpression> operands) implements SqlExpression {
    Operator(String name, SqlExpression... operands) {
      this(name, List.of(operands));
    }
  }

  record Call(
      String name,
      List<SqlExpression> arguments,
      boolean distinct,
      boolean ignoreNulls,
      List<ParsedQuery.Order> withinGroup,
      @Nullable Window window)
      implements SqlExpression {
    public Call(String name, SqlExpression... arguments) {
      this(name, List.of(arguments), false, false, List.of(), null);
    }
  }

  /** The frame is normalized standard SQL, or empty. */
  record Window(List<SqlExpression> partitionBy, List<ParsedQuery.Order> orderBy, String frame) {}

  /** A lenient cast is TRY_CAST. */
  record Cast(SqlExpression operand, SqlType type, boolean lenient) implements SqlExpression {}

  record Case(List<SqlExpression> conditions, List<SqlExpression> results, SqlExpression otherwise)
      implements SqlExpression {}

  record Interval(String amount, String unit) implements SqlExpression {}

  record Subquery(ParsedQuery query) implements SqlExpression {}

  record Exists(ParsedQuery query) implements SqlExpression {}

  record InQuery(List<SqlExpression> operands, ParsedQuery query) implements SqlExpression {}
}
