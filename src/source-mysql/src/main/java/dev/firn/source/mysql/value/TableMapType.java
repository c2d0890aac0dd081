package dev.firn.source.mysql.value;

import com.github.shyiko.mysql.binlog.event.deserialization.ColumnType;
import dev.firn.source.mysql.catalog.MySqlColumn;
import dev.firn.source.mysql.catalog.MySqlDataType;
import dev.firn.source.mysql.catalog.MySqlDataType.Family;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A column's type, as far as every TABLE_MAP event tells it. It takes bytes for text.
 *
 * @param length of a text, in bytes
 * @param width the bytes of the length before a value, or of an ENUM or SET
 * @param foreign whether only the {@link RowDialect} can read the values
 */
public record TableMapType(MySqlDataType type, int length, int scale, int width, boolean foreign) {

  private static final Set<Family> LENGTH_PREFIXED =
      EnumSet.of(Family.TEXT, Family.BYTES, Family.JSON, Family.GEOMETRY);
  private static final List<MySqlDataType> TEXTS =
      List.copyOf(EnumSet.range(MySqlDataType.TINYTEXT, MySqlDataType.LONGTEXT));

  private TableMapType(MySqlDataType type, int length, int scale, int width) {
    this(type, length, scale, width, false);
  }

  /** The same type, stored in the dialect's own way. */
  public TableMapType asForeign() {
    return new TableMapType(type, length, scale, width, true);
  }

  /**
   * Empty if a type is not known here.
   *
   * @param map the event, at its count of columns
   */
  public static List<TableMapType> readAll(BinlogBytes map, RowDialect dialect) {
    byte[] codes = map.readBytes((int) map.readPackedInteger());
    BinlogBytes sizes = new BinlogBytes(map.readBytes((int) map.readPackedInteger()));
    List<TableMapType> types = new ArrayList<>();
    for (byte code : codes) {
      ColumnType known = ColumnType.byCode(code & 0xFF);
      TableMapType type = known == null ? null : read(known, sizes);
      type = type == null ? dialect.type(code & 0xFF, sizes) : type;
      if (type == null) {
        return List.of();
      }
      types.add(type);
    }
    return types;
  }

  private static @Nullable TableMapType read(ColumnType code, BinlogBytes sizes) {
    return switch (code) {
      case TINY -> of(MySqlDataType.TINYINT, 0);
      case SHORT -> of(MySqlDataType.SMALLINT, 0);
      case INT24 -> of(MySqlDataType.MEDIUMINT, 0);
      case LONG -> of(MySqlDataType.INT, 0);
      case LONGLONG -> of(MySqlDataType.BIGINT, 0);
      case YEAR, DATE -> of(MySqlDataType.named(code.name()), 0);
      case FLOAT, DOUBLE, JSON, GEOMETRY, VECTOR ->
          of(MySqlDataType.named(code.name()), sizes.readByte());
      case NEWDECIMAL ->
          new TableMapType(MySqlDataType.DECIMAL, sizes.readByte(), sizes.readByte(), 0);
      case BIT ->
          new TableMapType(MySqlDataType.BIT, sizes.readByte() + 8 * sizes.readByte(), 0, 0);
      case TIME_V2 -> new TableMapType(MySqlDataType.TIME, 0, sizes.readByte(), 0);
      case DATETIME_V2 -> new TableMapType(MySqlDataType.DATETIME, 0, sizes.readByte(), 0);
      case TIMESTAMP_V2 -> new TableMapType(MySqlDataType.TIMESTAMP, 0, sizes.readByte(), 0);
      case VARCHAR -> text(MySqlDataType.VARCHAR, (int) sizes.readLittleEndian(2));
      case STRING -> fixed(sizes.readByte(), sizes.readByte());
      case BLOB -> large(sizes.readByte());
      default -> null;
    };
  }

  /** CHAR, BINARY, ENUM and SET share a code. Two bits of the real one hold a long CHAR's size. */
  private static TableMapType fixed(int realType, int size) {
    if (realType == ColumnType.ENUM.getCode() || realType == ColumnType.SET.getCode()) {
      return of(
          realType == ColumnType.ENUM.getCode() ? MySqlDataType.ENUM : MySqlDataType.SET, size);
    }
    return text(MySqlDataType.CHAR, ((~realType & 0x30) << 4) + size);
  }

  public static TableMapType large(int width) {
    return of(TEXTS.get(width - 1), width);
  }

  public static TableMapType text(MySqlDataType type, int length) {
    return new TableMapType(type, length, 0, length < 256 ? 1 : 2);
  }

  public static TableMapType of(MySqlDataType type, int width) {
    return new TableMapType(type, 0, 0, width);
  }

  /** Whether a column that is so defined has values that are stored in this way. */
  boolean fits(MySqlColumn column) {
    return switch (column.type().family) {
      case TEXT, BYTES, JSON, GEOMETRY -> LENGTH_PREFIXED.contains(type.family);
      case DECIMAL, BIT, TIME, DATETIME, TIMESTAMP ->
          type == column.type()
              && (foreign || (length == column.length() && scale == column.scale()));
      case PRINTED -> type == MySqlDataType.CHAR;
      case INTEGER, FLOAT, DOUBLE, YEAR, DATE, ENUM, SET -> type == column.type();
    };
  }
}
