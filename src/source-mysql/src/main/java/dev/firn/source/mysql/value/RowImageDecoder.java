package dev.firn.source.mysql.value;

import com.github.shyiko.mysql.binlog.event.deserialization.AbstractRowsEventDataDeserializer;
import dev.firn.change.ArrayRow;
import dev.firn.source.mysql.catalog.MySqlColumn;
import dev.firn.source.mysql.catalog.MySqlDataType;
import dev.firn.source.mysql.catalog.MySqlTable;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads a table's rows from the binlog, by a TABLE_MAP event and the table's definition. */
public final class RowImageDecoder {

  /** Null for a value that cannot be told from the binlog. */
  private interface ValueDecoder {
    @Nullable Object read(BinlogBytes in);
  }

  /** Finds a member of an ENUM or SET whose label the definition has only blurred. */
  public interface LabelResolver {
    @Nullable String find(MySqlColumn column, int index);
  }

  private static final int[] DECIMAL_BYTES = {0, 1, 1, 2, 2, 3, 3, 4, 4};

  private final ArrayRow.ColumnIndex columnIndex;
  private final ValueDecoder[] decoders;

  private RowImageDecoder(ArrayRow.ColumnIndex columnIndex, ValueDecoder[] decoders) {
    this.columnIndex = columnIndex;
    this.decoders = decoders;
  }

  /** Null if the event describes another table than the definition does. */
  public static @Nullable RowImageDecoder of(
      MySqlTable table, List<TableMapType> types, CharsetDecoders charsets, LabelResolver blurred) {
    List<MySqlColumn> columns = table.columns();
    if (types.size() != columns.size()) {
      return null;
    }
    ValueDecoder[] decoders = new ValueDecoder[types.size()];
    for (int i = 0; i < decoders.length; i++) {
      if (!types.get(i).fits(columns.get(i))) {
        return null;
      }
      decoders[i] = valueDecoder(types.get(i), columns.get(i), charsets, blurred);
    }
    return new RowImageDecoder(
        new ArrayRow.ColumnIndex(columns.stream().map(MySqlColumn::name).toList()), decoders);
  }

  public int width() {
    return decoders.length;
  }

  /** Reads one image that has every column. */
  public Map<String, @Nullable Object> read(BinlogBytes in) {
    int nulls = in.position();
    in.skip((decoders.length + 7) / 8);
    ArrayRow row = columnIndex.newRow();
    for (int i = 0; i < decoders.length; i++) {
      if (in.bit(nulls, i)) {
        row.set(i, null);
      } else {
        Object value = decoders[i].read(in);
        if (value != null) {
          row.set(i, value);
        }
      }
    }
    return row;
  }

  private static ValueDecoder valueDecoder(
      TableMapType logged, MySqlColumn column, CharsetDecoders charsets, LabelResolver blurred) {
    int width = logged.width();
    return switch (column.type().family) {
      case INTEGER -> integer(column);
      case DECIMAL -> decimal(column.length(), column.scale());
      case FLOAT -> in -> MySqlValues.widen(Float.intBitsToFloat((int) in.readLittleEndian(4)));
      case DOUBLE -> in -> Double.longBitsToDouble(in.readLittleEndian(8));
      case BIT ->
          column.length() == 1
              ? in -> in.readByte() != 0
              : in -> MySqlValues.unsigned(in.readBigEndian((column.length() + 7) / 8));
      case YEAR -> RowImageDecoder::year;
      case DATE -> BinlogTemporals::date;
      case TIME -> in -> MySqlValues.time(BinlogTemporals.time(in, column.scale()));
      case DATETIME ->
          in -> MySqlValues.timestamp(BinlogTemporals.datetime(in, column.scale()), "");
      case TIMESTAMP ->
          in -> MySqlValues.timestamp(BinlogTemporals.timestamp(in, column.scale()), "Z");
      case ENUM -> in -> member(column, (int) in.readLittleEndian(width), blurred);
      case SET -> in -> members(column, in.readLittleEndian(width), blurred);
      case TEXT -> {
        CharsetDecoders.Decoder decoder = charsets.of(column.charset());
        yield in -> decoder.read(in, (int) in.readLittleEndian(width));
      }
      // The binlog leaves out the zeros that pad a BINARY.
      case BYTES ->
          column.type() == MySqlDataType.BINARY && logged.type() == MySqlDataType.CHAR
              ? in ->
                  MySqlValues.binary(Arrays.copyOf(in.readBytes(in.readByte()), logged.length()))
              : in -> MySqlValues.binary(in.readBytes((int) in.readLittleEndian(width)));
      case JSON -> in -> BinaryJsonPrinter.print(in.readBytes((int) in.readLittleEndian(width)));
      case GEOMETRY -> in -> MySqlValues.geometry(in.readBytes((int) in.readLittleEndian(width)));
    };
  }

  private static ValueDecoder integer(MySqlColumn column) {
    int size = column.type().bytes;
    return column.unsigned()
        ? in -> MySqlValues.unsigned(in.readLittleEndian(size))
        : in -> in.readSignedLittleEndian(size);
  }

  private static Object year(BinlogBytes in) {
    long stored = in.readByte();
    return stored == 0 ? 0 : stored + 1900;
  }

  private static ValueDecoder decimal(int precision, int scale) {
    int size = decimalBytes(Math.max(0, precision - scale)) + decimalBytes(scale);
    return in ->
        AbstractRowsEventDataDeserializer.asBigDecimal(precision, scale, in.readBytes(size))
            .toPlainString();
  }

  private static int decimalBytes(int digits) {
    return digits / 9 * 4 + DECIMAL_BYTES[digits % 9];
  }

  private static @Nullable String member(MySqlColumn column, int number, LabelResolver blurred) {
    return number == 0 ? "" : label(column, number - 1, blurred);
  }

  private static @Nullable String members(MySqlColumn column, long bits, LabelResolver blurred) {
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

  private static @Nullable String label(MySqlColumn column, int index, LabelResolver blurred) {
    if (index >= column.labels().size()) {
      return null;
    }
    String label = column.labels().get(index);
    return column.blurredLabels() && label.contains("?") ? blurred.find(column, index) : label;
  }
}
