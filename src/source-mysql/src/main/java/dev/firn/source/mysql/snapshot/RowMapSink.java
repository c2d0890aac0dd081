package dev.firn.source.mysql.snapshot;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.firn.change.ArrayRow;
import dev.firn.change.RowSink;
import dev.firn.change.ValueType;
import dev.firn.source.SourceColumn;
import dev.firn.source.SourceTable;
import dev.firn.source.TableReader;
import dev.firn.source.mysql.value.MySqlValues;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Collects rows as maps. */
final class RowMapSink implements RowSink {

  private static final int BYTES_PER_VALUE = 16;

  private final List<SourceColumn> columns;
  private final ArrayRow.ColumnIndex columnIndex;
  private final List<Map<String, @Nullable Object>> rows = new ArrayList<>();
  private ArrayRow row;
  private int column;
  private long bytes;

  RowMapSink(SourceTable table) {
    this.columns = table.columns();
    this.columnIndex = new ArrayRow.ColumnIndex(columns.stream().map(SourceColumn::name).toList());
    this.row = columnIndex.newRow();
  }

  static TableReader.RowRange collect(
      SourceTable table, Function<RowSink, TableReader.RangeEnd> read) {
    RowMapSink sink = new RowMapSink(table);
    TableReader.RangeEnd end = read.apply(sink);
    return new TableReader.RowRange(sink.rows, end.next(), end.time());
  }

  List<Map<String, @Nullable Object>> rows() {
    return rows;
  }

  @Override
  public void value(@Nullable Object value) {
    bytes += BYTES_PER_VALUE + (value instanceof String text ? text.length() : 0);
    row.set(column++, value);
  }

  @Override
  public void text(byte[] utf8, int from, int to) {
    String text = new String(utf8, from, to - from, UTF_8);
    bytes += BYTES_PER_VALUE + to - from;
    boolean integer = columns.get(column).type().kind() == ValueType.Kind.INTEGER;
    row.set(column++, integer ? integer(text) : text);
  }

  private static Object integer(String text) {
    return text.startsWith("-")
        ? Long.valueOf(text)
        : MySqlValues.unsigned(Long.parseUnsignedLong(text));
  }

  @Override
  public void endRow() {
    rows.add(row);
    row = columnIndex.newRow();
    column = 0;
  }

  @Override
  public long bytes() {
    return bytes;
  }

  @Override
  public void clear() {
    rows.clear();
    row = columnIndex.newRow();
    column = 0;
    bytes = 0;
  }
}
