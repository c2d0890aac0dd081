package dev.firn.sandbox.sql;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** An expression as it was written. */
public sealed interface Expr {
  Expr NULL = new Literal(Type.Kind.NULL, "");

  static Expr text(String value) {
    return new Literal(Type.Kind.TEXT, value);
  }

  /** A number, text, boolean, binary (in hex) or NULL. */
  record Literal(Type.Kind kind, String value) implements Expr {}

  record Column(Name name) implements Expr {}

  /** The qualifier of a bare star has no parts. */
  record Star(Name qualifier, List<String> excluded) implements Expr {}

  /** Named by its symbol or keywords. A parenthesized list is the operator ROW. */
  record Operator(String name, List<Expr> operands) implements Expr {
    Operator(String name, Expr... operands) {
      this(name, List.of(operands));
    }
  }

  record Call(
      String name,
      List<Expr> arguments,
      boolean distinct,
      boolean ignoreNulls,
      List<Query.Order> withinGroup,
      @Nullable Window window)
      implements Expr {
    public Call(String name, Expr... arguments) {
      this(name, List.of(arguments), false, false, List.of(), null);
    }
  }

  /** The frame is normalized standard SQL, or empty. */
  record Window(List<Expr> partitionBy, List<Query.Order> orderBy, String frame) {}

  /** A lenient cast is TRY_CAST. */
  record Cast(Expr operand, Type type, boolean lenient) implements Expr {}

  record Case(List<Expr> conditions, List<Expr> results, Expr otherwise) implements Expr {}

  record Interval(String amount, String unit) implements Expr {}

  record Subquery(Query query) implements Expr {}

  record Exists(Query query) implements Expr {}

  record InQuery(List<Expr> operands, Query query) implements Expr {}
}
