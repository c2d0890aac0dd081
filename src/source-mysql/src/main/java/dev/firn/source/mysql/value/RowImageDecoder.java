package dev.firn.source.mysql.value;

import static dev.firn.source.mysql.value.CellDecoder.eager;
import static dev.firn.source.mysql.value.CellDecoder.printed;

import dev.firn.change.ArrayRow;
import dev.firn.change.TextBuffer;
import dev.firn.source.mysql.catalog.MySqlColumn;
import dev.firn.source.mysql.catalog.MySqlDataType;
import dev.firn.source.mysql.catalog.MySqlTable;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads a table's rows from the binlog, by a TABLE_MAP event and the table's definition. */
public final class RowImageDecoder {

  /** Finds a member of an ENUM or SET whose label the definition has only blurred. */
  public interface LabelResolver {
    @Nullable String find(MySqlColumn column, int index);
  }

  private final ArrayRow.ColumnIndex columnIndex;

  /** Null for a JSON column. */
  private final @Nullable CellDecoder[] decoders;

  private final List<TableMapType> types;
  private final RowDialect dialect;
  private final List<Integer> hiddenSizes;

  /** Where an image has the table's {@link MySqlTable#rowEnd}, or -1. */
  private final int rowEnd;

  private RowImageDecoder(
      MySqlTable table,
      @Nullable CellDecoder[] decoders,
      List<TableMapType> types,
      RowDialect dialect,
      List<Integer> hiddenSizes) {
    List<String> names = table.columns().stream().map(MySqlColumn::name).toList();
    this.columnIndex = new ArrayRow.ColumnIndex(names);
    this.dialect = dialect;
    this.hiddenSizes = hiddenSizes;
    // A hidden one follows the row's start.
    this.rowEnd = "".equals(table.rowEnd()) ? names.size() + 1 : names.indexOf(table.rowEnd());
    this.decoders = decoders;
    this.types = types;
  }

  /** Null if the event describes another table than the definition does. */
  public static @Nullable RowImageDecoder of(
      MySqlTable table,
      List<TableMapType> types,
      RowDialect dialect,
      CharsetDecoders charsets,
      LabelResolver blurred) {
    List<MySqlColumn> columns = table.columns();
    List<Integer> hidden =
        types.size() < columns.size()
            ? null
            : dialect.hiddenSizes(table, types.subList(columns.size(), types.size()));
    if (hidden == null) {
      return null;
    }
    @Nullable CellDecoder[] decoders = new CellDecoder[columns.size()];
    for (int i = 0; i < decoders.length; i++) {
      if (!types.get(i).fits(columns.get(i))) {
        return null;
      }
      CellDecoder own = dialect.decoder(types.get(i), columns.get(i), charsets);
      decoders[i] =
          own != null ? own : cellDecoder(types.get(i), columns.get(i), charsets, blurred);
    }
    return new RowImageDecoder(table, decoders, types, dialect, hidden);
  }

  public int width() {
    return decoders.length;
  }

  /** Reads the images of one event, each of which has every column. They keep its bytes. */
  public final class Images {
    private final BinlogBytes in;
    private final @Nullable PrintedJson[] lastDocuments = new PrintedJson[decoders.length];
    private final TextBuffer scratch;

    /** It leaves the buffer empty, unless it fails. */
    public Images(BinlogBytes in, TextBuffer scratch) {
      this.in = in;
      this.scratch = scratch;
      scratch.truncate(0);
    }

    /** Null for a former row of a system-versioned table. */
    public @Nullable Map<String, @Nullable Object> next() {
      int nulls = in.pass((types.size() + 7) / 8);
      ArrayRow row = columnIndex.newRow(in.data());
      boolean current = true;
      for (int i = 0; i < types.size(); i++) {
        if (i == rowEnd) {
          current = dialect.isCurrent(new BinlogBytes(in.data(), in.position()));
        }
        if (i < decoders.length) {
          read(row, i, in.bit(nulls, i));
        } else if (!in.bit(nulls, i)) {
          in.pass(hiddenSizes.get(i - decoders.length));
        }
      }
      return current ? row : null;
    }

    private void read(ArrayRow row, int column, boolean isNull) {
      CellDecoder decoder = decoders[column];
      if (isNull) {
        row.set(column, null);
      } else if (decoder != null) {
        decoder.read(in, row, column);
      } else {
        row.setLazily(column, document(column), 0);
      }
    }

    /** An update logs a document twice, though it most often leaves it alone. */
    private PrintedJson document(int column) {
      int length = (int) in.readLittleEndian(types.get(column).width());
      int start = in.pass(length);
      PrintedJson document = lastDocuments[column];
      if (document == null || !document.recursAt(start, length)) {
        document = new PrintedJson(in.data(), start, length, scratch);
        lastDocuments[column] = document;
      }
      return document;
    }
  }

  private static @Nullable CellDecoder cellDecoder(
      TableMapType logged, MySqlColumn column, CharsetDecoders charsets, LabelResolver blurred) {
    int width = logged.width();
    int scale = column.scale();
    int fraction = BinlogTemporals.fractionBytes(scale);
    return switch (column.type().family) {
      case INTEGER ->
          column.unsigned() && column.type().bytes == Long.BYTES
              ? eager(in -> MySqlValues.unsigned(in.readLittleEndian(Long.BYTES)))
              : CellDecoder.integer(column.type().bytes, column.unsigned());
      case DECIMAL ->
          printed(
              BinlogDecimals.size(column.length(), scale),
              (in, out) -> BinlogDecimals.print(in, column.length(), scale, out));
      case FLOAT ->
          eager(in -> MySqlValues.widen(Float.intBitsToFloat((int) in.readLittleEndian(4))));
      case DOUBLE -> eager(in -> Double.longBitsToDouble(in.readLittleEndian(8)));
      case BIT ->
          column.length() == 1
              ? eager(in -> in.readByte() != 0)
              : eager(in -> MySqlValues.unsigned(in.readBigEndian((column.length() + 7) / 8)));
      case YEAR -> eager(RowImageDecoder::year);
      case DATE -> printed(BinlogTemporals.DATE_BYTES, BinlogTemporals::date);
      case TIME ->
          printed(
              BinlogTemporals.TIME_BYTES + fraction,
              (in, out) -> BinlogTemporals.time(in, scale, out));
      case DATETIME ->
          printed(
              BinlogTemporals.DATETIME_BYTES + fraction,
              (in, out) -> BinlogTemporals.datetime(in, scale, out));
      case TIMESTAMP ->
          printed(
              BinlogTemporals.TIMESTAMP_BYTES + fraction,
              (in, out) -> BinlogTemporals.timestamp(in, scale, out));
      case ENUM -> eager(in -> member(column, (int) in.readLittleEndian(width), blurred));
      case SET -> eager(in -> members(column, in.readLittleEndian(width), blurred));
      case TEXT -> {
        CharsetDecoders.Decoder decoder = charsets.of(column.charset());
        yield CharsetDecoders.isUtf8(column.charset())
            ? CellDecoder.utf8(width, decoder)
            : eager(in -> decoder.read(in, (int) in.readLittleEndian(width)));
      }
      // The binlog leaves out the zeros that pad a BINARY.
      case BYTES ->
          column.type() == MySqlDataType.BINARY && logged.type() == MySqlDataType.CHAR
              ? eager(
                  in ->
                      MySqlValues.binary(
                          Arrays.copyOf(in.readBytes(in.readByte()), logged.length())))
              : eager(in -> MySqlValues.binary(in.readBytes((int) in.readLittleEndian(width))));
      case GEOMETRY ->
          eager(in -> MySqlValues.geometry(in.readBytes((int) in.readLittleEndian(width))));
      case JSON -> null;
      case PRINTED -> throw new IllegalStateException("MySQL has no " + column.type());
    };
  }

  private static Object year(BinlogBytes in) {
    long stored = in.readByte();
    return stored == 0 ? 0 : stored + 1900;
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
