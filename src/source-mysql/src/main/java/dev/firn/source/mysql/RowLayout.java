package dev.firn.source.mysql;

import com.github.shyiko.mysql.binlog.event.deserialization.AbstractRowsEventDataDeserializer;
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

  /** Null if the event describes another table than the definition does. */
  static @Nullable RowLayout of(
      TableDefinition table, List<TableMapType> types, Charsets charsets, BlurredLabels blurred) {
    List<ColumnDefinition> columns = table.columns();
    if (types.size() != columns.size()) {
      return null;
    }
    Cell[] cells = new Cell[types.size()];
    for (int i = 0; i < cells.length; i++) {
      if (!types.get(i).fits(columns.get(i))) {
        return null;
      }
      cells[i] = cell(types.get(i), columns.get(i), charsets, blurred);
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

  private static Cell cell(
      TableMapType logged, ColumnDefinition column, Charsets charsets, BlurredLabels blurred) {
    int width = logged.width();
    return switch (column.type().family) {
      case INTEGER -> integer(column);
      case DECIMAL -> decimal(column.length(), column.scale());
      case FLOAT -> in -> Values.widen(Float.intBitsToFloat((int) in.littleEndian(4)));
      case DOUBLE -> in -> Double.longBitsToDouble(in.littleEndian(8));
      case BIT ->
          column.length() == 1
              ? in -> in.next() != 0
              : in -> Values.unsigned(in.bigEndian((column.length() + 7) / 8));
      case YEAR -> RowLayout::year;
      case DATE -> Temporals::date;
      case TIME -> in -> Values.time(Temporals.time(in, column.scale()));
      case DATETIME -> in -> Values.moment(Temporals.datetime(in, column.scale()), "");
      case TIMESTAMP -> in -> Values.moment(Temporals.timestamp(in, column.scale()), "Z");
      case ENUM -> in -> member(column, (int) in.littleEndian(width), blurred);
      case SET -> in -> members(column, in.littleEndian(width), blurred);
      case TEXT -> {
        Charsets.Decoder decoder = charsets.of(column.charset());
        yield in -> decoder.read(in, (int) in.littleEndian(width));
      }
      // The binlog leaves out the zeros that pad a BINARY.
      case BYTES ->
          column.type() == DataType.BINARY && logged.type() == DataType.CHAR
              ? in -> Values.binary(Arrays.copyOf(in.take(in.next()), logged.length()))
              : in -> Values.binary(in.take((int) in.littleEndian(width)));
      case JSON -> in -> BinaryJson.print(in.take((int) in.littleEndian(width)));
      case GEOMETRY -> in -> Values.geometry(in.take((int) in.littleEndian(width)));
    };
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
}
