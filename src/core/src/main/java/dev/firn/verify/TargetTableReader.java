package dev.firn.verify;

import static java.util.stream.Collectors.joining;

import dev.firn.change.ApproximateValue;
import dev.firn.change.ListPartitions;
import dev.firn.change.MissingValue;
import dev.firn.change.ValueType;
import dev.firn.snowflake.sql.SnowflakeSession;
import dev.firn.snowflake.sql.Sql;
import dev.firn.verify.ComparedTable.ComparedColumn;
import dev.firn.warehouse.SnowflakeTypes;
import dev.firn.warehouse.changelog.ChangeLogCell;
import dev.firn.warehouse.changelog.NaturalValues;
import java.math.BigDecimal;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Reads a target table, with its values in the forms of {@link ValueType.Kind}. */
class TargetTableReader {

  private static final int KEYS_PER_QUERY = 2_000;
  private static final String TIME = "HH24:MI:SS.FF6";
  private static final String TIMESTAMP = "YYYY-MM-DD\"T\"" + TIME;

  private final SnowflakeSession session;
  private final ComparedTable table;

  TargetTableReader(SnowflakeSession session, ComparedTable table) {
    this.session = session;
    this.table = table;
  }

  /** A value as text, by the server, so that no calendar or zone of this process comes into it. */
  static String text(ComparedColumn compared) {
    String column = compared.targetSql();
    ValueType type = compared.type();
    if (type.isShape()) {
      // A shape beside an overflow stands for that, if it is what Snowflake makes of it.
      String held = SnowflakeTypes.text(type, column);
      String fitting = NaturalValues.shapeIfFitsSql(type, compared.overflowSql());
      String made = SnowflakeTypes.text(type, SnowflakeTypes.parsed(type, fitting));
      return "IFF(EQUAL_NULL(%1$s, %2$s), NULL, COALESCE(%1$s, 'NULL'))".formatted(held, made);
    } else if (type.natural() != null) {
      return SnowflakeTypes.text(type, column);
    }
    return switch (compared.type().kind()) {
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

  long count() throws SQLException {
    return session.queryOne("SELECT COUNT(*)" + from(""), row -> row.getLong(1));
  }

  RangeSums sums(RowDigest digest) throws SQLException {
    RangeSums sums = RangeSums.forRows(count());
    session.forEachRow(
        "SELECT %s, COUNT(*), SUM(%s)%s GROUP BY 1"
            .formatted(digest.rangeSql(sums.ranges()), digest.hashSql(), from("")),
        row ->
            sums.add(
                row.getInt(1), row.getLong(2), row.getBigDecimal(3).toBigInteger().longValue()));
    return sums;
  }

  void where(String condition, Consumer<List<@Nullable Object>> rows) throws SQLException {
    select(from("") + " AND (" + condition + "\n)", rows);
  }

  /** False if Snowflake does not take the condition, which is in the source's SQL. */
  boolean tryWhere(String condition, Consumer<List<@Nullable Object>> rows) throws SQLException {
    try {
      where(condition, rows);
      return true;
    } catch (SQLException e) {
      if (!SnowflakeSession.isStatementError(e)) {
        throw e;
      }
      return false;
    }
  }

  /** Compares each column of the key with constants, so that Snowflake can prune. */
  void withKeys(List<Map<String, @Nullable Object>> keys, Consumer<List<@Nullable Object>> rows)
      throws SQLException {
    for (List<Map<String, @Nullable Object>> some : ListPartitions.of(keys, KEYS_PER_QUERY)) {
      Set<List<Optional<String>>> wanted =
          some.stream().map(table::identityOf).collect(Collectors.toSet());
      where(
          table.key().stream()
              .map(index -> isAnyOf(table.columns().get(index), some))
              .collect(joining(" AND ")),
          row -> {
            if (wanted.contains(table.identityOf(table.keyOf(row)))) {
              rows.accept(row);
            }
          });
    }
  }

  private static String isAnyOf(ComparedColumn column, List<Map<String, @Nullable Object>> keys) {
    Set<String> values = new LinkedHashSet<>();
    Set<String> tests = new LinkedHashSet<>();
    for (Map<String, @Nullable Object> key : keys) {
      Object value = key.get(column.name());
      ChangeLogCell cell = value == null ? null : ChangeLogCell.of(column.type(), value);
      String held = cell == null ? null : cell.fits() ? cell.text() : cell.approximation();
      if (held == null) {
        tests.add(column.targetSql() + " IS NULL");
      } else {
        values.add(SnowflakeTypes.parsed(column.type(), Sql.text(held)));
      }
    }
    if (!values.isEmpty()) {
      tests.add("%s IN (%s)".formatted(column.targetSql(), String.join(", ", values)));
    }
    return "(" + String.join(" OR ", tests) + ")";
  }

  void sample(int size, Consumer<List<@Nullable Object>> rows) throws SQLException {
    select(from(" SAMPLE (" + size + " ROWS)"), rows);
  }

  private String from(String sampling) {
    return " FROM " + table.target().sql() + sampling + " WHERE " + table.presentRows();
  }

  private void select(String from, Consumer<List<@Nullable Object>> rows) throws SQLException {
    session.forEachRow(
        "SELECT " + Sql.list(table.columns(), TargetTableReader::valueAndOverflow) + from,
        result -> {
          List<@Nullable Object> row = new ArrayList<>(table.columns().size());
          for (ComparedColumn column : table.columns()) {
            int first = 2 * row.size() + 1;
            row.add(cell(column.type(), result.getString(first), result.getString(first + 1)));
          }
          rows.accept(row);
        });
  }

  private static String valueAndOverflow(ComparedColumn column) {
    boolean isFloat = column.type().kind() == ValueType.Kind.FLOAT;
    return (isFloat ? ExactFloat.sql(column.targetSql()) : text(column))
        + ", "
        + column.overflowSql();
  }

  /** The source's value that a column's text and its overflow stand for together. */
  static @Nullable Object cell(ValueType type, @Nullable String text, @Nullable String overflow) {
    if (overflow == null) {
      return text == null ? null : value(type, text);
    } else if (text == null && MissingValue.isText(overflow)) {
      return MissingValue.ofText(overflow);
    }
    if (type.natural() == ValueType.Natural.VECTOR) {
      Object held = text == null ? null : value(type, text);
      return Objects.equals(held, NaturalValues.nearestVector(type, overflow))
          ? overflow
          : new ApproximateValue(String.valueOf(held), overflow);
    }
    boolean agree =
        type.kind() == ValueType.Kind.DECIMAL ? isRounding(type, text, overflow) : text == null;
    return agree ? overflow : new ApproximateValue(String.valueOf(text), overflow);
  }

  /** Whether a decimal's column has just what Firn writes beside this overflow. */
  private static boolean isRounding(ValueType type, @Nullable String text, String exact) {
    BigDecimal rounded = type.rounded(exact);
    if (rounded == null || text == null) {
      return rounded == null && text == null;
    }
    return rounded.compareTo(new BigDecimal(exact)) != 0
        && CanonicalValues.of(type, rounded.toPlainString()).equals(CanonicalValues.of(type, text));
  }

  private static Object value(ValueType type, String text) {
    return switch (type.kind()) {
      case INTEGER -> new BigDecimal(text).toBigInteger();
      case FLOAT -> ExactFloat.parse(text);
      case BOOLEAN -> Boolean.valueOf(text);
      case TIME, TIMESTAMP -> CanonicalValues.withoutTrailingZeros(text);
      case INSTANT ->
          CanonicalValues.withoutTrailingZeros(text.substring(0, text.length() - 1)) + "Z";
      case JSON -> Objects.requireNonNullElse(NaturalValues.nearestVector(type, text), text);
      case DECIMAL, TEXT, BINARY, DATE -> text;
    };
  }
}
