package dev.firn.source.mysql;

import com.github.shyiko.mysql.binlog.event.deserialization.AbstractRowsEventDataDeserializer;
import com.github.shyiko.mysql.binlog.event.deserialization.ColumnType;
import dev.firn.change.Row;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads a table's rows from the binlog, by a TABLE_MAP event and the table's definition. */
final class RowLayout {

  /** Null for a value that cannot be told from the binlog. */
  private interface Cell {
    @Nullable Object read(Bytes in);
  }

  /** Finds a member of an ENUM or SET whose label the definition has only blurred. */
  interface BlurredLabels {
    @Nullable String find(ColumnDefinition column, int index);
  }

  private static final int[] DECIMAL_BYTES = {0, 1, 1, 2, 2, 3, 3, 4, 4};

  private final Row.Shape shape;
  private final Cell[] cells;

  private RowLayout(Row.Shape shape, Cell[] cells) {
    this.shape = shape;
    this.cells = cells;
  }

  /**
   * Null if the event describes another table than the definition does.
   *
   * @param map the event, at its count of columns
   */
  static @Nullable RowLayout of(
      TableDefinition table, Bytes map, Charsets charsets, BlurredLabels blurred) {
    List<ColumnDefinition> columns = table.columns();
    if (map.packed() != columns.size()) {
      return null;
    }
    byte[] types = map.take(columns.size());
    map.packed();
    Cell[] cells = new Cell[types.length];
    for (int i = 0; i < types.length; i++) {
      ColumnType type = ColumnType.byCode(types[i] & 0xFF);
      Cell cell = type == null ? null : cell(type, map, columns.get(i), charsets, blurred);
      if (cell == null) {
        return null;
      }
      cells[i] = cell;
    }
    return new RowLayout(
        new Row.Shape(columns.stream().map(ColumnDefinition::name).toList()), cells);
  }

  int width() {
    return cells.length;
  }

  /** Reads one image that has every column. */
  Map<String, @Nullable Object> read(Bytes in) {
    int nulls = in.position();
    in.skip((cells.length + 7) / 8);
    Row row = shape.newRow();
    for (int i = 0; i < cells.length; i++) {
      if (in.bit(nulls, i)) {
        row.set(i, null);
      } else {
        Object value = cells[i].read(in);
        if (value != null) {
          row.set(i, value);
        }
      }
    }
    return row;
  }

  private static @Nullable Cell cell(
      ColumnType type,
      Bytes map,
      ColumnDefinition column,
      Charsets charsets,
      BlurredLabels blurred) {
    DataType declared = column.type();
    return switch (type) {
      case TINY -> when(declared == DataType.TINYINT, integer(column));
      case SHORT -> when(declared == DataType.SMALLINT, integer(column));
      case INT24 -> when(declared == DataType.MEDIUMINT, integer(column));
      case LONG -> when(declared == DataType.INT, integer(column));
      case LONGLONG -> when(declared == DataType.BIGINT, integer(column));
      case NEWDECIMAL ->
          when(
              map.next() == column.length()
                  && map.next() == column.scale()
                  && declared == DataType.DECIMAL,
              decimal(column.length(), column.scale()));
      case FLOAT ->
          when(
              map.next() == Float.BYTES && declared == DataType.FLOAT,
              in -> Values.widen(Float.intBitsToFloat((int) in.littleEndian(4))));
      case DOUBLE ->
          when(
              map.next() == Double.BYTES && declared == DataType.DOUBLE,
              in -> Double.longBitsToDouble(in.littleEndian(8)));
      case BIT ->
          when(
              map.next() + 8 * map.next() == column.length() && declared == DataType.BIT,
              column.length() == 1
                  ? in -> in.next() != 0
                  : in -> Values.unsigned(in.bigEndian((column.length() + 7) / 8)));
      case YEAR -> when(declared == DataType.YEAR, RowLayout::year);
      case DATE -> when(declared == DataType.DATE, Temporals::date);
      case TIME_V2 ->
          when(
              map.next() == column.scale() && declared == DataType.TIME,
              in -> Values.time(Temporals.time(in, column.scale())));
      case DATETIME_V2 ->
          when(
              map.next() == column.scale() && declared == DataType.DATETIME,
              in -> Values.moment(Temporals.datetime(in, column.scale()), ""));
      case TIMESTAMP_V2 ->
          when(
              map.next() == column.scale() && declared == DataType.TIMESTAMP,
              in -> Values.moment(Temporals.timestamp(in, column.scale()), "Z"));
      case VARCHAR -> sized(map.littleEndian(2) < 256 ? 1 : 2, column, charsets);
      case BLOB, JSON, GEOMETRY, VECTOR -> sized(map.next(), column, charsets);
      case STRING -> fixed(map.next(), map.next(), column, charsets, blurred);
      default -> null;
    };
  }

  private static @Nullable Cell when(boolean agrees, Cell cell) {
    return agrees ? cell : null;
  }

  private static Cell integer(ColumnDefinition column) {
    int size = column.type().bytes;
    return column.unsigned()
        ? in -> Values.unsigned(in.littleEndian(size))
        : in -> in.signedLittleEndian(size);
  }

  private static Object year(Bytes in) {
    long stored = in.next();
    return stored == 0 ? 0 : stored + 1900;
  }

  private static Cell decimal(int precision, int scale) {
    int size = decimalBytes(Math.max(0, precision - scale)) + decimalBytes(scale);
    return in ->
        AbstractRowsEventDataDeserializer.asBigDecimal(precision, scale, in.take(size))
            .toPlainString();
  }

  private static int decimalBytes(int digits) {
    return digits / 9 * 4 + DECIMAL_BYTES[digits % 9];
  }

  /** CHAR, BINARY, ENUM and SET share a code. Two bits of the real one hold a long CHAR's size. */
  private static @Nullable Cell fixed(
      int realType, int size, ColumnDefinition column, Charsets charsets, BlurredLabels blurred) {
    if (realType == ColumnType.ENUM.getCode()) {
      return when(
          column.type() == DataType.ENUM,
          in -> member(column, (int) in.littleEndian(size), blurred));
    }
    if (realType == ColumnType.SET.getCode()) {
      return when(
          column.type() == DataType.SET, in -> members(column, in.littleEndian(size), blurred));
    }
    if (column.type() == DataType.BINARY) {
      return in -> Values.binary(Arrays.copyOf(in.take(in.next()), size));
    }
    return sized((realType & 0x30) == 0x30 ? 1 : 2, column, charsets);
  }

  private static @Nullable String member(
      ColumnDefinition column, int number, BlurredLabels blurred) {
    return number == 0 ? "" : label(column, number - 1, blurred);
  }

  private static @Nullable String members(
      ColumnDefinition column, long bits, BlurredLabels blurred) {
    StringBuilder members = new StringBuilder();
    for (long left = bits; left != 0; left &= left - 1) {
      String label = label(column, Long.numberOfTrailingZeros(left), blurred);
      if (label == null) {
        return null;
      }
      members.append(members.isEmpty() ? "" : ",").append(label);
    }
    return members.toString();
  }

  private static @Nullable String label(ColumnDefinition column, int index, BlurredLabels blurred) {
    if (index >= column.labels().size()) {
      return null;
    }
    String label = column.labels().get(index);
    return column.blurredLabels() && label.contains("?") ? blurred.find(column, index) : label;
  }

  /** A value that follows its length. */
  private static @Nullable Cell sized(int prefix, ColumnDefinition column, Charsets charsets) {
    return switch (column.type().family) {
      case TEXT -> {
        Charsets.Decoder decoder = charsets.of(column.charset());
        yield in -> decoder.read(in, (int) in.littleEndian(prefix));
      }
      case BYTES -> in -> Values.binary(in.take((int) in.littleEndian(prefix)));
      case JSON -> in -> BinaryJson.print(in.take((int) in.littleEndian(prefix)));
      case GEOMETRY -> in -> Values.geometry(in.take((int) in.littleEndian(prefix)));
      default -> null;
    };
  }
}
