package dev.firn.standin.api;

import com.fasterxml.jackson.databind.JsonNode;
import dev.firn.standin.sql.ParsedQuery;
import dev.firn.standin.sql.SqlError;
import dev.firn.standin.sql.SqlExpression;
import dev.firn.standin.sql.SqlStatement;
import dev.firn.standin.sql.SqlType;
import dev.firn.standin.sql.StatementParser;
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
final class BindVariables {
  private final JsonNode bindings;

  BindVariables(JsonNode bindings) {
    this.bindings = bindings;
  }

  boolean isEmpty() {
    return bindings.isEmpty();
  }

  /** Only the rows of an INSERT ... VALUES can be bound as arrays. */
  static boolean takesArrays(SqlStatement statement) {
    return statement instanceof SqlStatement.Insert insert
        && insert.rows() instanceof ParsedQuery.Values;
  }

  SqlStatement parse(String sql) {
    SqlStatement first = parse(sql, 0);
    JsonNode values = bindings.path("1").path("value");
    if (!values.isArray()) {
      return first;
    } else if (!takesArrays(first)) {
      throw SqlError.unsupported("array binds outside INSERT ... VALUES");
    }
    List<List<SqlExpression>> rows = new ArrayList<>();
    for (int row = 0; row < values.size(); row++) {
      rows.addAll(((ParsedQuery.Values) ((SqlStatement.Insert) parse(sql, row)).rows()).rows());
    }
    SqlStatement.Insert insert = (SqlStatement.Insert) first;
    return new SqlStatement.Insert(
        insert.table(), insert.columns(), new ParsedQuery.Values(rows), insert.overwrite());
  }

  private SqlStatement parse(String sql, int row) {
    return StatementParser.statement(sql, position -> value(position, row));
  }

  private SqlExpression value(int position, int row) {
    JsonNode binding = bindings.get(String.valueOf(position));
    if (binding == null) {
      throw SqlError.unbound(position);
    }
    JsonNode value =
        binding.path("value").isArray() ? binding.path("value").path(row) : binding.path("value");
    if (value.isNull() || value.isMissingNode()) {
      return SqlExpression.NULL;
    }
    String type = binding.path("type").asText();
    try {
      return typed(type, value.asText());
    } catch (NumberFormatException | DateTimeException e) {
      throw SqlError.unrecognized(100038, "Bind value of type " + type, value.asText());
    }
  }

  private static SqlExpression typed(String type, String text) {
    return switch (type) {
      case "TEXT" -> SqlExpression.text(text);
      case "FIXED" -> SqlExpression.number(new BigDecimal(text).toPlainString());
      case "REAL" -> cast(text, SqlType.FLOAT);
      case "BOOLEAN" -> cast(text, SqlType.BOOLEAN);
      case "BINARY" -> cast(text, SqlType.BINARY);
      case "DATE" ->
          cast(
              LocalDate.ofInstant(Instant.ofEpochMilli(Long.parseLong(text)), ZoneOffset.UTC),
              SqlType.DATE);
      case "TIME" -> cast(LocalTime.ofNanoOfDay(Long.parseLong(text)), SqlType.TIME);
      case "TIMESTAMP_NTZ" -> cast(instant(text), SqlType.TIMESTAMP_NTZ);
      case "TIMESTAMP_LTZ" -> cast(instant(text), SqlType.TIMESTAMP_LTZ);
      case "TIMESTAMP_TZ" -> cast(instant(text.split(" ", 2)[0]), SqlType.TIMESTAMP_TZ);
      default -> throw SqlError.unsupported("bind type " + type);
    };
  }

  private static Instant instant(String nanos) {
    BigInteger[] parts = new BigInteger(nanos).divideAndRemainder(BigInteger.TEN.pow(9));
    return Instant.ofEpochSecond(parts[0].longValue(), parts[1].longValue());
  }

  private static SqlExpression cast(Object value, SqlType type) {
    return new SqlExpression.Cast(SqlExpression.text(value.toString()), type, false);
  }
}
