package dev.firn.source.mysql.snapshot;

import com.fasterxml.jackson.core.io.NumberInput;
import dev.firn.change.ArrayRow;
import dev.firn.source.SourceException;
import dev.firn.source.SourceTable;
import dev.firn.source.mysql.catalog.InformationSchemaReader;
import dev.firn.source.mysql.catalog.MySqlColumn;
import dev.firn.source.mysql.catalog.MySqlDataType.Family;
import dev.firn.source.mysql.connection.MySqlSession;
import dev.firn.source.mysql.connection.MySqlTableName;
import dev.firn.source.mysql.value.MySqlValues;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.DateTimeException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The columns that a read selects, and the way from the server's text to their values. */
final class SnapshotProjection {

  /** The server's text of each of a row's values, asked for in their order from 1 on. */
  interface RawRow {
    byte @Nullable [] value(int column) throws SQLException;
  }

  private static final int BYTES_PER_VALUE = 16;

  final MySqlTableName table;
  private final List<MySqlColumn> live;
  private final List<MySqlColumn> columns;
  private final ArrayRow.ColumnIndex columnIndex;
  private long bytesRead;

  /** Throws if the table no longer has the columns that are asked for. */
  SnapshotProjection(MySqlSession session, SourceTable wanted) {
    this.table = MySqlTableName.of(wanted.id());
    this.live = new InformationSchemaReader(session).columns(table);
    this.columns = wanted.columns().stream().map(column -> column(column.name())).toList();
    this.columnIndex = new ArrayRow.ColumnIndex(columns.stream().map(MySqlColumn::name).toList());
    for (int i = 0; i < columns.size(); i++) {
      if (!columns.get(i).valueType().equals(wanted.columns().get(i).type())) {
        throw changed();
      }
    }
  }

  MySqlColumn column(String name) {
    return live.stream()
        .filter(column -> column.name().equalsIgnoreCase(name))
        .findFirst()
        .orElseThrow(this::changed);
  }

  SourceException changed() {
    return new SourceException(
        SourceException.Kind.TABLE_CHANGED,
        table + " was altered or dropped while it was being read.");
  }

  int width() {
    return columns.size();
  }

  /** The start of a query, with some more expressions after the columns. */
  String select(List<String> more) {
    return selectOnly(
        Stream.concat(columns.stream().map(SnapshotProjection::expression), more.stream()));
  }

  String selectOnly(Stream<String> expressions) {
    return expressions.collect(Collectors.joining(", ", "SELECT ", " FROM " + table.sql()));
  }

  /** About how much all the rows so far weigh. */
  long bytesRead() {
    return bytesRead;
  }

  Map<String, @Nullable Object> read(ResultSet result) throws SQLException {
    // As bytes, the driver hands over the server's text and applies no rules of its own.
    return read(result::getBytes);
  }

  Map<String, @Nullable Object> read(RawRow values) throws SQLException {
    ArrayRow row = columnIndex.newRow();
    for (int i = 0; i < columns.size(); i++) {
      MySqlColumn column = columns.get(i);
      byte[] raw = values.value(i + 1);
      bytesRead += BYTES_PER_VALUE + (raw == null ? 0 : raw.length);
      try {
        row.set(i, raw == null ? null : value(column, raw));
      } catch (IllegalArgumentException | IndexOutOfBoundsException | DateTimeException retyped) {
        throw changed();
      }
    }
    return row;
  }

  List<Map<String, @Nullable Object>> readAll(ResultSet result) throws SQLException {
    List<Map<String, @Nullable Object>> rows = new ArrayList<>();
    while (result.next()) {
      rows.add(read(result));
    }
    return rows;
  }

  private static String expression(MySqlColumn column) {
    String name = MySqlTableName.quote(column.name());
    return switch (column.type().family) {
      // The server prints a FLOAT with six digits, which do not always tell it from the next.
      case FLOAT, DOUBLE -> name + " * 1e0";
      case BIT, YEAR -> "CAST(" + name + " AS UNSIGNED)";
      default -> name;
    };
  }

  private static Object value(MySqlColumn column, byte[] raw) {
    Family family = column.type().family;
    if (family == Family.BYTES || family == Family.GEOMETRY) {
      return family == Family.BYTES ? MySqlValues.binary(raw) : MySqlValues.geometry(raw);
    }
    String text = new String(raw, StandardCharsets.UTF_8);
    return switch (family) {
      case INTEGER, YEAR ->
          column.unsigned()
              ? MySqlValues.unsigned(Long.parseUnsignedLong(text))
              : (Object) Long.valueOf(text);
      case BIT ->
          column.length() == 1
              ? (Object) text.equals("1")
              : MySqlValues.unsigned(Long.parseUnsignedLong(text));
      // ZEROFILL pads a number, and implies UNSIGNED.
      case DECIMAL -> column.unsigned() ? new BigDecimal(text).toPlainString() : text;
      case FLOAT -> MySqlValues.widen((float) Double.parseDouble(text));
      case DOUBLE -> NumberInput.parseDouble(text, true);
      case TIME -> MySqlValues.time(text);
      case DATETIME -> MySqlValues.timestamp(text, "");
      case TIMESTAMP -> MySqlValues.timestamp(text, "Z");
      case DATE, TEXT, ENUM, SET, JSON, BYTES, GEOMETRY -> text;
    };
  }
}
