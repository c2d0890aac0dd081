package dev.firn.source.postgres.snapshot;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.firn.change.ArrayRow;
import dev.firn.change.RowSink;
import dev.firn.change.scalar.Utf8Text;
import dev.firn.source.postgres.catalog.PostgresTable;
import dev.firn.source.postgres.connection.ServerEncoding;
import dev.firn.source.postgres.value.PgType;
import dev.firn.source.postgres.value.PostgresTimestamps;
import dev.firn.source.postgres.value.PostgresValues;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Turns COPY's lines into the values of {@link PostgresValues}, as objects or as their bytes. */
final class CopyDecoder {
  private final PgType[] types;
  private final ArrayRow.ColumnIndex columnIndex;
  private final ServerEncoding encoding;

  CopyDecoder(List<PostgresTable.Column> columns, ServerEncoding encoding) {
    this.types = columns.stream().map(PostgresTable.Column::type).toArray(PgType[]::new);
    this.columnIndex =
        new ArrayRow.ColumnIndex(columns.stream().map(PostgresTable.Column::name).toList());
    this.encoding = encoding;
  }

  int columns() {
    return types.length;
  }

  /** For any thread. The line stays as it is. */
  Map<String, @Nullable Object> toMap(byte[] original) {
    byte[] line = original.clone();
    CopyLine field = new CopyLine(line);
    ArrayRow row = columnIndex.newRow();
    for (int i = 0; i < types.length; i++) {
      field.nextField();
      row.set(i, field.isNull() ? null : parse(types[i], line, field.from(), field.to()));
    }
    return row;
  }

  /** For one thread. It overwrites the columns' part of the line. */
  void write(byte[] line, RowSink sink) {
    CopyLine field = new CopyLine(line);
    for (PgType type : types) {
      field.nextField();
      int from = field.from();
      int to = field.to();
      if (field.isNull()) {
        sink.value(null);
      } else if (field.isAscii() || isUtf8(line, from, to)) {
        write(type, line, from, to, sink);
      } else {
        sink.value(parse(type, line, from, to));
      }
    }
    sink.endRow();
  }

  private void write(PgType type, byte[] line, int from, int to, RowSink sink) {
    int end =
        switch (type.form()) {
          case INTEGER, NUMERIC, DATE, TIME, JSON, VECTOR, TEXT -> to;
          case TIMESTAMP, TIMESTAMPTZ -> PostgresTimestamps.toIso(type.form(), line, from, to);
          case BYTEA -> hexToBase64(line, from, to);
          case FLOAT, BOOLEAN, MONEY, HSTORE, GEOMETRY, ARRAY, COMPOSITE -> -1;
        };
    if (end >= 0) {
      sink.text(line, from, end);
    } else if (type.form() == PgType.Form.BOOLEAN) {
      sink.value(line[from] == 't');
    } else {
      sink.value(parse(type, line, from, to));
    }
  }

  private Object parse(PgType type, byte[] line, int from, int to) {
    return encoding.isUtf8()
        ? PostgresValues.parse(type, new String(line, from, to - from, UTF_8))
        : PostgresValues.parse(type, Arrays.copyOfRange(line, from, to), encoding);
  }

  /** The server does not check what it has stored, and one bad byte would fail a whole file. */
  private boolean isUtf8(byte[] line, int from, int to) {
    return encoding.isUtf8() && Utf8Text.isWellFormed(line, from, to);
  }

  /** Returns its new end, which is no further than the old. */
  private static int hexToBase64(byte[] line, int from, int to) {
    int end = from;
    for (int i = from + "\\x".length(); i < to; i += 2) {
      line[end++] =
          (byte) (HexFormat.fromHexDigit(line[i]) << 4 | HexFormat.fromHexDigit(line[i + 1]));
    }
    ByteBuffer base64 = Base64.getEncoder().encode(ByteBuffer.wrap(line, from, end - from));
    int length = base64.remaining();
    base64.get(line, from, length);
    return from + length;
  }
}
