package dev.firn.source.mysql.snapshot;

import dev.firn.source.mysql.catalog.MySqlColumn;
import dev.firn.source.mysql.catalog.MySqlDataType;
import dev.firn.source.mysql.connection.MySqlTableName;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.util.Base64;
import java.util.HexFormat;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A column by which rows are ordered or looked up. Values enter SQL only as numbers or as hex.
 *
 * @param collation empty for a type that has none
 */
record KeysetColumn(MySqlColumn column, String collation, boolean descending) {

  private static final HexFormat HEX = HexFormat.of();

  String name() {
    return MySqlTableName.quote(column.name());
  }

  String order() {
    return (column.isShortYear() ? cursorExpression() : name()) + (descending ? " DESC" : "");
  }

  KeysetColumn reversed() {
    return new KeysetColumn(column, collation, !descending);
  }

  /** Whether a read's own text of the column tells its exact stored value. */
  boolean isExactAsRead() {
    return switch (column.type().family) {
      case ENUM, SET, JSON, GEOMETRY -> false;
      // The server converts any other character set, which can lose something.
      case TEXT -> column.charset().equals("utf8mb4");
      default -> true;
    };
  }

  /** An expression for the exact stored value. */
  String cursorExpression() {
    return switch (column.type().family) {
      // These sort by their numbers, not by their labels.
      case ENUM, SET -> "CAST(" + name() + " AS UNSIGNED)";
      case TEXT, JSON, GEOMETRY -> "CAST(" + name() + " AS BINARY)";
      default -> TextRowConverter.expression(column);
    };
  }

  /** The exact stored value, as text for {@link #cursorLiteral}. */
  String exact(TextRow row, int index) {
    return switch (column.type().family) {
      case TEXT, BYTES, JSON, GEOMETRY ->
          HEX.formatHex(row.packet(), row.start(index), row.end(index));
      default -> row.text(index);
    };
  }

  /** A condition for the values that sort after this exact one. */
  String after(String exact) {
    if (column.type() == MySqlDataType.ENUM) {
      // An index serves an ENUM for equality only.
      int number = Integer.parseInt(exact);
      String later =
          IntStream.rangeClosed(0, column.labels().size())
              .filter(other -> descending ? other < number : other > number)
              .mapToObj(Integer::toString)
              .collect(Collectors.joining(", "));
      return later.isEmpty() ? "FALSE" : name() + " IN (" + later + ")";
    }
    return operand() + (descending ? " < " : " > ") + cursorLiteral(exact);
  }

  String at(String exact) {
    return operand() + " = " + cursorLiteral(exact);
  }

  private String operand() {
    return column.type() == MySqlDataType.SET || column.isShortYear() ? cursorExpression() : name();
  }

  private String cursorLiteral(String exact) {
    return switch (column.type().family) {
      case INTEGER, DECIMAL, BIT, YEAR, ENUM, SET -> new BigDecimal(exact).toPlainString();
      case FLOAT, DOUBLE -> floating(Double.parseDouble(exact));
      case DATE, TIME, DATETIME, TIMESTAMP, PRINTED -> quoted(exact);
      case TEXT -> collated(bytes(HEX.parseHex(exact)));
      case BYTES, JSON, GEOMETRY -> bytes(HEX.parseHex(exact));
    };
  }

  /**
   * A condition that at least the rows with this value meet. Others may, as the collation has it.
   */
  String matches(@Nullable Object value) {
    if (value == null) {
      return name() + " IS NULL";
    }
    String text = value instanceof Boolean flag ? (flag ? "1" : "0") : value.toString();
    String utf8 = "_utf8mb4 " + bytes(text.getBytes(StandardCharsets.UTF_8));
    try {
      return (column.isShortYear() ? cursorExpression() : name())
          + " = "
          + switch (column.type().family) {
            case INTEGER, DECIMAL, BIT, YEAR -> new BigDecimal(text).toPlainString();
            case FLOAT -> floating(Float.parseFloat(text));
            case DOUBLE -> floating(Double.parseDouble(text));
            case DATE, TIME, DATETIME, TIMESTAMP -> quoted(text.replace('T', ' ').replace("Z", ""));
            case PRINTED -> quoted(text);
            case TEXT, ENUM, SET -> collated(utf8);
            case BYTES -> bytes(Base64.getDecoder().decode(text));
            case JSON -> "CAST(" + utf8 + " AS JSON)";
            case GEOMETRY -> name();
          };
    } catch (IllegalArgumentException noValueOfThisType) {
      return "FALSE";
    }
  }

  private String collated(String literal) {
    String converted =
        "CONVERT(" + literal + " USING " + MySqlTableName.quote(column.charset()) + ")";
    return collation.isEmpty()
        ? converted
        : converted + " COLLATE " + MySqlTableName.quote(collation);
  }

  private static String bytes(byte[] value) {
    return "X'" + HEX.formatHex(value) + "'";
  }

  /** With an exponent, so that the server takes it for a double. */
  private static String floating(double value) {
    String text = Double.toString(value);
    return text.contains("E") ? text : text + "E0";
  }

  private static String quoted(String text) {
    if (!text.matches("[-0-9a-f:. ]+")) {
      throw new IllegalArgumentException("not a date, a time, a UUID or an address");
    }
    return "'" + text + "'";
  }
}
