package dev.firn.sandbox;

import com.fasterxml.jackson.databind.JsonNode;
import dev.firn.sandbox.sql.Expr;
import dev.firn.sandbox.sql.Parser;
import dev.firn.sandbox.sql.Query;
import dev.firn.sandbox.sql.SqlError;
import dev.firn.sandbox.sql.Statement;
import dev.firn.sandbox.sql.Type;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;

/** The bind variables of one request. In a batch, each has an array of values. */
final class Binds {
  private final JsonNode bindings;

  Binds(JsonNode bindings) {
    this.bindings = bindings;
  }

  boolean isEmpty() {
    return bindings.isEmpty();
  }

  /** Only the rows of an INSERT ... VALUES can be bound as arrays. */
  static boolean takesArrays(Statement statement) {
    return statement instanceof Statement.Insert insert && insert.rows() instanceof Query.Values;
  }

  Statement parse(String sql) {
    Statement first = parse(sql, 0);
    JsonNode values = bindings.path("1").path("value");
    if (!values.isArray()) {
      return first;
    } else if (!takesArrays(first)) {
      throw SqlError.unsupported("array binds outside INSERT ... VALUES");
    }
    List<List<Expr>> rows = new ArrayList<>();
    for (int row = 0; row < values.size(); row++) {
      rows.addAll(((Query.Values) ((Statement.Insert) parse(sql, row)).rows()).rows());
    }
    Statement.Insert insert = (Statement.Insert) first;
    return new Statement.Insert(
        insert.table(), insert.columns(), new Query.Values(rows), insert.overwrite());
  }

  private Statement parse(String sql, int row) {
    return Parser.statement(sql, position -> value(position, row));
  }

  private Expr value(int position, int row) {
    JsonNode binding = bindings.get(String.valueOf(position));
    if (binding == null) {
      throw SqlError.unbound(position);
    }
    JsonNode value =
        binding.path("value").isArray() ? binding.path("value").path(row) : binding.path("value");
    if (value.isNull() || value.isMissingNode()) {
      return Expr.NULL;
    }
    String type = binding.path("type").asText();
    try {
      return typed(type, value.asText());
    } catch (NumberFormatException | DateTimeException e) {
      throw SqlError.unrecognized(100038, "Bind value of type " + type, value.asText());
    }
  }

  private static Expr typed(String type, String text) {
    return switch (type) {
      case "TEXT" -> Expr.text(text);
      case "FIXED" -> new Expr.Literal(Type.Kind.NUMBER, new BigDecimal(text).toPlainString());
      case "REAL" -> cast(text, Type.FLOAT);
      case "BOOLEAN" -> cast(text, Type.BOOLEAN);
      case "BINARY" -> cast(text, Type.BINARY);
      case "DATE" ->
          cast(
              LocalDate.ofInstant(Instant.ofEpochMilli(Long.parseLong(text)), ZoneOffset.UTC),
              Type.DATE);
      case "TIME" -> cast(LocalTime.ofNanoOfDay(Long.parseLong(text)), Type.TIME);
      case "TIMESTAMP_NTZ" -> cast(instant(text), Type.TIMESTAMP_NTZ);
      case "TIMESTAMP_LTZ" -> cast(instant(text), Type.TIMESTAMP_LTZ);
      case "TIMESTAMP_TZ" -> cast(instant(text.split(" ", 2)[0]), Type.TIMESTAMP_TZ);
      default -> throw SqlError.unsupported("bind type " + type);
    };
  }

  private static Instant instant(String nanos) {
    BigInteger[] parts = new BigInteger(nanos).divideAndRemainder(BigInteger.TEN.pow(9));
    return Instant.ofEpochSecond(parts[0].longValue(), parts[1].longValue());
  }

  private static Expr cast(Object value, Type type) {
    return new Expr.Cast(Expr.text(value.toString()), type, false);
  }
}
