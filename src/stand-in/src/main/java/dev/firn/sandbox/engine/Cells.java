package dev.firn.sandbox.engine;

import static java.util.stream.Collectors.joining;

import dev.firn.sandbox.catalog.Column;
import dev.firn.sandbox.sql.Expr;
import dev.firn.sandbox.sql.Type;
import dev.firn.sandbox.translate.Plan;
import dev.firn.sandbox.value.Scalars;
import dev.firn.sandbox.value.Temporals;
import dev.firn.sandbox.value.Variants;
import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Turns DuckDB's values into the text that Snowflake's JSON results have. */
final class Cells {
  /** A TIMESTAMP_TZ is followed by its offset in minutes, plus one day. */
  private static final String IN_UTC = " 1440";

  private static final MathContext FLOAT_DIGITS = new MathContext(10);

  private Cells() {}

  static String select(Plan plan) {
    return plan.columns().stream()
        .map(Cells::asText)
        .collect(joining(", ", "SELECT ", " FROM (" + plan.sql() + ")"));
  }

  static List<@Nullable String> read(ResultSet row, List<Column> columns, boolean roundsFloats)
      throws SQLException {
    List<@Nullable String> cells = new ArrayList<>(columns.size());
    for (Column column : columns) {
      String text = row.getString(cells.size() + 1);
      if (roundsFloats
          && text != null
          && column.type().is(Type.Kind.FLOAT)
          && Scalars.isNumber(text)) {
        text = new BigDecimal(text, FLOAT_DIGITS).toString();
      }
      cells.add(text == null ? null : finished(text, column.type()));
    }
    return cells;
  }

  /** The value of a cell, as an expression. */
  static Expr constant(@Nullable String cell, Type type) {
    if (cell == null) {
      return new Expr.Cast(Expr.NULL, type, false);
    }
    Expr value =
        switch (type.kind()) {
          case VARIANT, OBJECT, ARRAY -> new Expr.Call("PARSE_JSON", Expr.text(cell));
          case DATE -> Expr.text(LocalDate.ofEpochDay(Long.parseLong(cell)).toString());
          case TIME -> Expr.text(LocalTime.ofInstant(instant(cell), ZoneOffset.UTC).toString());
          case TIMESTAMP_NTZ, TIMESTAMP_LTZ, TIMESTAMP_TZ -> Expr.text(instant(cell).toString());
          default -> Expr.text(cell);
        };
    return new Expr.Cast(value, type, false);
  }

  private static Instant instant(String cell) {
    return Temporals.instant(
        new BigDecimal(cell.replace(IN_UTC, "")).movePointRight(6).longValue());
  }

  private static String asText(Column column) {
    String form =
        switch (column.type().kind()) {
          case BINARY -> "hex(%s)";
          case BOOLEAN -> "%s::TINYINT";
          case DATE -> "(%s - DATE '1970-01-01')";
          case TIME, TIMESTAMP_NTZ, TIMESTAMP_LTZ, TIMESTAMP_TZ -> "epoch_us(%s)";
          default -> "%s";
        };
    return form.formatted(column.storedAs()) + "::VARCHAR AS " + column.storedAs();
  }

  private static String finished(String text, Type type) {
    return switch (type.kind()) {
      case FLOAT -> text.endsWith("nan") ? "NaN" : text;
      case VARIANT, OBJECT, ARRAY -> Variants.pretty(text);
      case TIME, TIMESTAMP_NTZ, TIMESTAMP_LTZ -> seconds(text, type);
      case TIMESTAMP_TZ -> seconds(text, type) + IN_UTC;
      default -> text;
    };
  }

  private static String seconds(String micros, Type type) {
    return BigDecimal.valueOf(Long.parseLong(micros), 6)
        .setScale(type.scale(), RoundingMode.FLOOR)
        .toPlainString();
  }
}
