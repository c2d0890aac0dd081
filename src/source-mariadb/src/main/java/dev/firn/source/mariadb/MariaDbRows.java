package dev.firn.source.mariadb;

import dev.firn.source.mysql.catalog.MySqlColumn;
import dev.firn.source.mysql.catalog.MySqlDataType;
import dev.firn.source.mysql.catalog.MySqlTable;
import dev.firn.source.mysql.value.BinlogBytes;
import dev.firn.source.mysql.value.CellDecoder;
import dev.firn.source.mysql.value.CharsetDecoders;
import dev.firn.source.mysql.value.MySqlValues;
import dev.firn.source.mysql.value.RowDialect;
import dev.firn.source.mysql.value.TableMapType;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** MariaDB's types in row images, and the hidden columns that follow a table's own. */
final class MariaDbRows implements RowDialect {

  private static final int OLD_TIMESTAMP = 7;
  private static final int OLD_TIME = 11;
  private static final int OLD_DATETIME = 12;
  private static final int COMPRESSED_BLOB = 140;
  private static final int COMPRESSED_VARCHAR = 141;
  private static final int TIMESTAMP_BYTES = 7;

  /** The last TIMESTAMP(6) before 11.5 and from then on, and the last transaction's id. */
  private static final Set<Long> NO_END =
      Set.of(0x7FFFFFFF_0F423FL, 0xFFFFFFFF_0F423FL, 0xFFFFFFFF_FFFFFFL);

  /** Under binlog_row_metadata, a UUID looks like a BINARY and JSON like any text. */
  @Override
  public boolean logsDefinitions() {
    return false;
  }

  @Override
  public boolean hasSystemVersioning() {
    return true;
  }

  @Override
  public @Nullable TableMapType type(int code, BinlogBytes sizes) {
    return switch (code) {
      case OLD_TIMESTAMP -> TableMapType.of(MySqlDataType.TIMESTAMP, 0).asForeign();
      case OLD_TIME -> TableMapType.of(MySqlDataType.TIME, 0).asForeign();
      case OLD_DATETIME -> TableMapType.of(MySqlDataType.DATETIME, 0).asForeign();
      case COMPRESSED_BLOB -> TableMapType.large(sizes.readByte()).asForeign();
      case COMPRESSED_VARCHAR ->
          TableMapType.text(MySqlDataType.VARCHAR, (int) sizes.readLittleEndian(2)).asForeign();
      default -> null;
    };
  }

  @Override
  public @Nullable CellDecoder decoder(
      TableMapType logged, MySqlColumn column, CharsetDecoders charsets) {
    return switch (column.type()) {
      case UUID -> padded(logged, MariaDbRows::uuid);
      case INET4 -> padded(logged, InetAddresses::inet4);
      case INET6 -> padded(logged, InetAddresses::inet6);
      default -> {
        if (logged.foreign()) {
          yield foreign(logged, column, charsets);
        }
        boolean isUtf8mb3 =
            column.type().family == MySqlDataType.Family.TEXT && column.charset().equals("utf8mb3");
        yield isUtf8mb3 ? CellDecoder.utf8(logged.width(), text(column, charsets)) : null;
      }
    };
  }

  private static CellDecoder foreign(
      TableMapType logged, MySqlColumn column, CharsetDecoders charsets) {
    return switch (column.type().family) {
      case TIME -> OldTemporals.time(column.scale());
      case DATETIME -> OldTemporals.datetime(column.scale());
      case TIMESTAMP -> OldTemporals.timestamp(column.scale());
      case TEXT -> {
        CharsetDecoders.Decoder text = text(column, charsets);
        yield compressed(logged, bytes -> text.read(new BinlogBytes(bytes), bytes.length));
      }
      default -> compressed(logged, MySqlValues::binary);
    };
  }

  /** Unlike MySQL, it shows a surrogate in utf8mb3 as it does one in utf8mb4. */
  private static CharsetDecoders.Decoder text(MySqlColumn column, CharsetDecoders charsets) {
    return charsets.of(column.charset().replace("utf8mb3", "utf8mb4"));
  }

  private static CellDecoder compressed(TableMapType logged, Function<byte[], String> printer) {
    return CellDecoder.eager(
        in -> printer.apply(CompressedBytes.read(in, (int) in.readLittleEndian(logged.width()))));
  }

  /** The binlog leaves out the zeros at the end. */
  private static CellDecoder padded(TableMapType logged, Function<byte[], String> printer) {
    return CellDecoder.eager(
        in -> printer.apply(Arrays.copyOf(in.readBytes(in.readByte()), logged.length())));
  }

  private static String uuid(byte[] bytes) {
    ByteBuffer in = ByteBuffer.wrap(bytes);
    return new UUID(in.getLong(), in.getLong()).toString();
  }

  /**
   * A versioned row's start and end, unless the table names them; then a hash for each long key.
   */
  @Override
  public @Nullable List<Integer> hiddenSizes(MySqlTable table, List<TableMapType> further) {
    String rowEnd = table.rowEnd();
    int times = "".equals(rowEnd) ? 2 : 0;
    if (further.size() < times
        || (rowEnd != null && times == 0 && table.column(rowEnd).isEmpty())) {
      return null;
    }
    List<Integer> sizes = new ArrayList<>();
    for (TableMapType each : further) {
      boolean isTime = sizes.size() < times;
      if (each.type() != (isTime ? MySqlDataType.TIMESTAMP : MySqlDataType.BIGINT)) {
        return null;
      }
      sizes.add(isTime ? TIMESTAMP_BYTES : Long.BYTES);
    }
    return sizes;
  }

  @Override
  public boolean isCurrent(BinlogBytes rowEnd) {
    return NO_END.contains(rowEnd.readBigEndian(TIMESTAMP_BYTES));
  }
}
