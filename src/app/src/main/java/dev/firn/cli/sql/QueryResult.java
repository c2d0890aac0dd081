package dev.firn.cli.sql;

import static java.time.format.DateTimeFormatter.ISO_LOCAL_DATE_TIME;
import static java.time.format.DateTimeFormatter.ISO_LOCAL_TIME;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.LocalDate;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HexFormat;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A statement's rows, with each value as exact text.
 *
 * @param rows gives null after the last
 */
record QueryResult(List<String> names, Rows rows) {
  /**
   * @param isJson whether the text is JSON as it stands: a number, a boolean or a VARIANT
   */
  record Value(@Nullable String text, boolean isJson) {}

  interface Rows {
    @Nullable List<Value> next() throws SQLException;
  }

  private static final Pattern STRING_OR_SPACE =
      Pattern.compile("(\"(?:[^\"\\\\]++|\\\\.)*+\")|\\s++");
  private static final Pattern STRING_OR_ODDITY =
      Pattern.compile("(\"(?:[^\"\\\\]++|\\\\.)*+\")|undefined|NaN|-?Infinity");

  static QueryResult ofCount(long rows) {
    Deque<List<Value>> only = new ArrayDeque<>();
    only.add(List.of(new Value(Long.toString(Math.max(0, rows)), true)));
    return new QueryResult(List.of("ROWS_CHANGED"), only::poll);
  }

  static QueryResult of(ResultSet rows) throws SQLException {
    List<String> names = new ArrayList<>();
    List<String> types = new ArrayList<>();
    for (int i = 1; i <= rows.getMetaData().getColumnCount(); i++) {
      names.add(rows.getMetaData().getColumnLabel(i));
      types.add(rows.getMetaData().getColumnTypeName(i).replace("_", ""));
    }
    return new QueryResult(names, () -> rows.next() ? row(rows, types) : null);
  }

  private static List<Value> row(ResultSet rows, List<String> types) throws SQLException {
    List<Value> row = new ArrayList<>();
    for (int i = 1; i <= types.size(); i++) {
      row.add(
          rows.getObject(i) == null ? new Value(null, false) : value(rows, i, types.get(i - 1)));
    }
    return row;
  }

  private static Value value(ResultSet rows, int column, String type) throws SQLException {
    return switch (type) {
      case "NUMBER" -> new Value(rows.getBigDecimal(column).toPlainString(), true);
      case "DOUBLE", "FLOAT" -> floating(rows.getDouble(column));
      case "BOOLEAN" -> new Value(Boolean.toString(rows.getBoolean(column)), true);
      case "VARIANT", "OBJECT", "ARRAY" -> new Value(compact(rows.getString(column)), true);
      case "BINARY" -> new Value(HexFormat.of().formatHex(rows.getBytes(column)), false);
      case "DATE" -> new Value(LocalDate.ofEpochDay(rows.getLong(column)).toString(), false);
      case "TIME" -> new Value(ISO_LOCAL_TIME.format(ExactTimestamps.read(rows, column)), false);
      case "TIMESTAMPNTZ" ->
          new Value(ISO_LOCAL_DATE_TIME.format(ExactTimestamps.read(rows, column)), false);
      case "TIMESTAMPLTZ", "TIMESTAMPTZ" ->
          new Value(ISO_LOCAL_DATE_TIME.format(ExactTimestamps.read(rows, column)) + "Z", false);
      default -> new Value(rows.getString(column), false);
    };
  }

  private static Value floating(double number) {
    return Double.isInfinite(number)
        ? new Value(number > 0 ? "inf" : "-inf", false)
        : new Value(Double.toString(number), !Double.isNaN(number));
  }

  /** Snowflake prints a VARIANT on many lines, and with a few words that JSON does not have. */
  private static String compact(String variant) {
    String line = STRING_OR_SPACE.matcher(variant).replaceAll("$1");
    return STRING_OR_ODDITY
        .matcher(line)
        .replaceAll(
            found ->
                found.group(1) != null
                    ? "$1"
                    : found.group().equals("undefined") ? "null" : "\"$0\"");
  }
}
