package dev.firn.verify;

import dev.firn.change.Approximation;
import dev.firn.change.Missing;
import dev.firn.change.ValueType;
import dev.firn.warehouse.OwnColumn;
import dev.firn.warehouse.PolicyProbe;
import dev.firn.warehouse.Sql;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Reads the warehouse's side of a copy, in the forms of {@link ValueType.Kind}. */
final class Warehouse implements AutoCloseable {

  private static final String TIME = "HH24:MI:SS.FF6";
  private static final String TIMESTAMP = "YYYY-MM-DD\"T\"" + TIME;

  /** A longer list is slower than reading every row. */
  private static final int MOST_LISTED = 10_000;

  private final Verifier.Connector connector;
  private @Nullable Connection connection;

  private interface Reader {
    void read(ResultSet row) throws SQLException;
  }

  Warehouse(Verifier.Connector connector) {
    this.connector = connector;
  }

  /** A value as text, by the server, so that no calendar or zone of this process comes into it. */
  static String text(ValueType type, String column) {
    return switch (type.kind()) {
      case TEXT -> column;
      case INTEGER, DECIMAL, FLOAT, BOOLEAN -> "TO_VARCHAR(%s)".formatted(column);
      case BINARY -> "BASE64_ENCODE(%s)".formatted(column);
      case JSON -> "TO_JSON(%s)".formatted(column);
      case DATE -> "TO_VARCHAR(%s, 'YYYY-MM-DD')".formatted(column);
      case TIME -> "TO_VARCHAR(%s, '%s')".formatted(column, TIME);
      case TIMESTAMP -> "TO_VARCHAR(%s, '%s')".formatted(column, TIMESTAMP);
      case INSTANT ->
          "TO_VARCHAR(CONVERT_TIMEZONE('UTC', %s), '%s') || 'Z'".formatted(column, TIMESTAMP);
    };
  }

  static String overflow(String name) {
    return "CAST(GET(%s, %s) AS VARCHAR)".formatted(OwnColumn.OVERFLOW.sql(), Sql.text(name));
  }

  long count(Copy copy) throws SQLException {
    long[] count = new long[1];
    query(
        "SELECT COUNT(*) FROM %s WHERE %s".formatted(copy.target().sql(), copy.presentRows()),
        row -> count[0] = row.getLong(1));
    return count[0];
  }

  Map<Integer, RowDigest.Sum> sums(Copy copy, RowDigest digest) throws SQLException {
    Map<Integer, RowDigest.Sum> sums = new HashMap<>();
    query(
        "SELECT %s, COUNT(*), SUM(%s) FROM %s WHERE %s GROUP BY 1"
            .formatted(
                digest.rangeSql(), digest.hashSql(), copy.target().sql(), copy.presentRows()),
        row ->
            sums.put(
                row.getInt(1),
                new RowDigest.Sum(
                    row.getLong(2), row.getBigDecimal(3).toBigInteger().longValue())));
    return sums;
  }

  /** Whether {@link #ranges} will fetch every row instead. */
  static boolean fetchesAll(Set<Integer> ranges) {
    return ranges.size() > MOST_LISTED;
  }

  void ranges(
      Copy copy, RowDigest digest, Set<Integer> ranges, Consumer<List<@Nullable Object>> rows)
      throws SQLException {
    where(
        copy,
        fetchesAll(ranges)
            ? "TRUE"
            : "%s IN (%s)".formatted(digest.rangeSql(), Sql.list(ranges, Object::toString)),
        rows);
  }

  void where(Copy copy, String condition, Consumer<List<@Nullable Object>> rows)
      throws SQLException {
    select(
        copy,
        "%s WHERE %s AND (%s\n)".formatted(copy.target().sql(), copy.presentRows(), condition),
        rows);
  }

  void sample(Copy copy, int size, Consumer<List<@Nullable Object>> rows) throws SQLException {
    select(
        copy,
        "%s SAMPLE (%d ROWS) WHERE %s".formatted(copy.target().sql(), size, copy.presentRows()),
        rows);
  }

  private void select(Copy copy, String from, Consumer<List<@Nullable Object>> rows)
      throws SQLException {
    List<String> list = new ArrayList<>();
    for (int i = 0; i < copy.names().size(); i++) {
      ValueType type = copy.types().get(i);
      String column = Sql.name(copy.names().get(i));
      list.add(type.kind() == ValueType.Kind.FLOAT ? ExactFloat.sql(column) : text(type, column));
      list.add(overflow(copy.names().get(i)));
    }
    query(
        "SELECT " + String.join(", ", list) + " FROM " + from,
        result -> {
          List<@Nullable Object> row = new ArrayList<>(copy.names().size());
          for (int i = 0; i < copy.names().size(); i++) {
            row.add(
                cell(
                    copy.types().get(i), result.getString(2 * i + 1), result.getString(2 * i + 2)));
          }
          rows.accept(row);
        });
  }

  /** The source's value that a column's text and its overflow stand for together. */
  private static @Nullable Object cell(
      ValueType type, @Nullable String text, @Nullable String overflow) {
    if (overflow == null) {
      return text == null ? null : value(type, text);
    } else if (text == null && Missing.isText(overflow)) {
      return Missing.ofText(overflow);
    }
    boolean agree =
        type.kind() == ValueType.Kind.DECIMAL ? isRounding(type, text, overflow) : text == null;
    return agree ? overflow : new Approximation(String.valueOf(text), overflow);
  }

  /** Whether a decimal's column has just what Firn writes beside this overflow. */
  private static boolean isRounding(ValueType type, @Nullable String text, String exact) {
    BigDecimal rounded = type.rounded(exact);
    if (rounded == null || text == null) {
      return rounded == null && text == null;
    }
    return rounded.compareTo(new BigDecimal(exact)) != 0
        && Canonical.of(type, rounded.toPlainString()).equals(Canonical.of(type, text));
  }

  private static Object value(ValueType type, String text) {
    return switch (type.kind()) {
      case INTEGER -> new BigDecimal(text).toBigInteger();
      case FLOAT -> ExactFloat.parse(text);
      case BOOLEAN -> Boolean.valueOf(text);
      case TIME, TIMESTAMP -> Canonical.withoutTrailingZeros(text);
      case INSTANT -> Canonical.withoutTrailingZeros(text.substring(0, text.length() - 1)) + "Z";
      case DECIMAL, TEXT, BINARY, DATE, JSON -> text;
    };
  }

  /** Which policy keeps this session from seeing the table as it is, if one does. */
  Optional<String> policyObstacle(Copy copy) throws SQLException {
    return PolicyProbe.obstacle(copy.target(), 0, sql -> statement());
  }

  private void query(String sql, Reader reader) throws SQLException {
    try (Statement statement = statement();
        ResultSet rows = statement.executeQuery(sql)) {
      while (rows.next()) {
        reader.read(rows);
      }
    }
  }

  private Statement statement() throws SQLException {
    if (connection == null) {
      connection = connector.connect();
    }
    Statement statement = connection.createStatement();
    statement.setEscapeProcessing(false);
    return statement;
  }

  @Override
  public void close() throws SQLException {
    if (connection != null) {
      connection.close();
    }
  }
}
