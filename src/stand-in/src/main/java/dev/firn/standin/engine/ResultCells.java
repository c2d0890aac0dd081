package dev.firn.standin.engine;

import static java.util.stream.Collectors.joining;

import dev.firn.standin.catalog.CatalogColumn;
import dev.firn.standin.sql.SqlExpression;
import dev.firn.standin.sql.SqlType;
import dev.firn.standin.translate.QueryPlan;
import dev.firn.standin.value.ScalarParser;
import dev.firn.standin.value.Shapes;
import dev.firn.standin.value.TemporalParser;
import dev.firn.standin.value.VariantScanner;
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
final class ResultCells {
  /** A TIMESTAMP_TZ is followed by its offset in minutes, plus one day. */
  private static final String IN_UTC = " 1440";

  private static final MathContext FLOAT_DIGITS = new MathContext(10);

  private ResultCells() {}

  static String select(QueryPlan plan) {
    return plan.columns().stream()
        .map(ResultCells::asText)
        .collect(joining(", ", "SELECT ", " FROM (" + plan.sql() + ")"));
  }

  static List<@Nullable String> read(
      ResultSet row, List<CatalogColumn> columns, boolean roundsFloats) throws SQLException {
    List<@Nullable String> cells = new ArrayList<>(columns.size());
    for (CatalogColumn column : columns) {
      String text = row.getString(cells.size() + 1);
      if (roundsFloats
          && text != null
          && column.type().is(SqlType.Kind.FLOAT)
          && ScalarParser.isNumber(text)) {
        text = new BigDecimal(text, FLOAT_DIGITS).toString();
      }
      cells.add(text == null ? null : finished(text, column.type()));
    }
    return cells;
  }

  /** The value of a cell, as an expression. */
  static SqlExpression constant(@Nullable String cell, SqlType type) {
    if (cell == null) {
      return new SqlExpression.Cast(SqlExpression.NULL, type, false);
    }
    SqlExpression value =
        switch (type.kind()) {
          case VARIANT, OBJECT, ARRAY ->
              new SqlExpression.Call("PARSE_JSON", SqlExpression.text(cell));
          case DATE -> SqlExpression.text(LocalDate.ofEpochDay(Long.parseLong(cell)).toString());
          case TIME ->
              SqlExpression.text(LocalTime.ofInstant(instant(cell), ZoneOffset.UTC).toString());
          case TIMESTAMP_NTZ, TIMESTAMP_LTZ, TIMESTAMP_TZ ->
              SqlExpression.text(instant(cell).toString());
          default -> SqlExpression.text(cell);
        };
    return new SqlExpression.Cast(value, type, false);
  }

  private static Instant instant(String cell) {
    return TemporalParser.instant(
        new BigDecimal(cell.replace(IN_UTC, "")).movePointRight(6).longValue());
  }

  private static String asText(CatalogColumn column) {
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

  private static String finished(String text, SqlType type) {
    return switch (type.kind()) {
      case FLOAT -> text.endsWith("nan") ? "NaN" : text;
      case VARIANT, OBJECT, ARRAY -> VariantScanner.pretty(text);
      case GEOGRAPHY, GEOMETRY -> VariantScanner.pretty(Shapes.geoJson(text));
      case TIME, TIMESTAMP_NTZ, TIMESTAMP_LTZ -> seconds(text, type);
      case TIMESTAMP_TZ -> seconds(text, type) + IN_UTC;
      default -> text;
    };
  }

  private static String seconds(String micros, SqlType type) {
    return BigDecimal.valueOf(Long.parseLong(micros), 6)
        .setScale(type.scale(), RoundingMode.FLOOR)
        .toPlainString();
  }
}
