package dev.firn.source.mysql;

import com.github.shyiko.mysql.binlog.event.deserialization.ColumnType;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A column's type, as far as every TABLE_MAP event tells it. It takes bytes for text.
 *
 * @param length of a text, in bytes
 * @param width the bytes of the length before a value, or of an ENUM or SET
 */
record TableMapType(DataType type, int length, int scale, int width) {

  private static final List<DataType> TEXTS =
      List.of(DataType.TINYTEXT, DataType.TEXT, DataType.MEDIUMTEXT, DataType.LONGTEXT);

  /**
   * Empty if a type is not known here.
   *
   * @param map the event, at its count of columns
   */
  static List<TableMapType> readAll(Bytes map) {
    byte[] codes = map.take((int) map.packed());
    Bytes sizes = new Bytes(map.take((int) map.packed()));
    List<TableMapType> types = new ArrayList<>();
    for (byte code : codes) {
      ColumnType known = ColumnType.byCode(code & 0xFF);
      TableMapType type = known == null ? null : read(known, sizes);
      if (type == null) {
        return List.of();
      }
      types.add(type);
    }
    return types;
  }

  private static @Nullable TableMapType read(ColumnType code, Bytes sizes) {
    return switch (code) {
      case TINY -> of(DataType.TINYINT, 0);
      case SHORT -> of(DataType.SMALLINT, 0);
      case INT24 -> of(DataType.MEDIUMINT, 0);
      case LONG -> of(DataType.INT, 0);
      case LONGLONG -> of(DataType.BIGINT, 0);
      case YEAR, DATE -> of(DataType.named(code.name()), 0);
      case FLOAT, DOUBLE, JSON, GEOMETRY, VECTOR -> of(DataType.named(code.name()), sizes.next());
      case NEWDECIMAL -> new TableMapType(DataType.DECIMAL, sizes.next(), sizes.next(), 0);
      case BIT -> new TableMapType(DataType.BIT, sizes.next() + 8 * sizes.next(), 0, 0);
      case TIME_V2 -> new TableMapType(DataType.TIME, 0, sizes.next(), 0);
      case DATETIME_V2 -> new TableMapType(DataType.DATETIME, 0, sizes.next(), 0);
      case TIMESTAMP_V2 -> new TableMapType(DataType.TIMESTAMP, 0, sizes.next(), 0);
      case VARCHAR -> text(DataType.VARCHAR, (int) sizes.littleEndian(2));
      case STRING -> fixed(sizes.next(), sizes.next());
      case BLOB -> {
        int width = sizes.next();
        yield of(TEXTS.get(width - 1), width);
      }
      default -> null;
    };
  }

  /** CHAR, BINARY, ENUM and SET share a code. Two bits of the real one hold a long CHAR's size. */
  private static TableMapType fixed(int realType, int size) {
    if (realType == ColumnType.ENUM.getCode() || realType == ColumnType.SET.getCode()) {
      return of(realType == ColumnType.ENUM.getCode() ? DataType.ENUM : DataType.SET, size);
    }
    return text(DataType.CHAR, ((~realType & 0x30) << 4) + size);
  }

  private static TableMapType text(DataType type, int length) {
    return new TableMapType(type, length, 0, length < 256 ? 1 : 2);
  }

  private static TableMapType of(DataType type, int width) {
    return new TableMapType(type, 0, 0, width);
  }

  /** Whether a column that is so defined has values that are stored in this way. */
  boolean fits(ColumnDefinition column) {
    return switch (column.type().family) {
      case TEXT, BYTES, JSON, GEOMETRY -> isLengthPrefixed();
      case DECIMAL, BIT, TIME, DATETIME, TIMESTAMP ->
          type == column.type() && length == column.length() && scale == column.scale();
      case INTEGER, FLOAT, DOUBLE, YEAR, DATE, ENUM, SET -> type == column.type();
    };
  }

  private boolean isLengthPrefixed() {
    return switch (type.family) {
      case TEXT, BYTES, JSON, GEOMETRY -> true;
      default -> false;
    };
  }
}
