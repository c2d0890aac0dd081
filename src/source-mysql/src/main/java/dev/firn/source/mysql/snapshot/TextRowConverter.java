package dev.firn.source.mysql.snapshot;

import com.fasterxml.jackson.core.io.NumberInput;
import dev.firn.change.RowSink;
import dev.firn.change.scalar.TemporalText;
import dev.firn.change.scalar.Utf8Text;
import dev.firn.source.mysql.catalog.MySqlColumn;
import dev.firn.source.mysql.catalog.MySqlDataType;
import dev.firn.source.mysql.connection.MySqlTableName;
import dev.firn.source.mysql.value.MySqlValues;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;

/** The way from the server's text to the values' forms. It leaves the row as it is. */
final class TextRowConverter {

  private final MySqlColumn[] columns;
  private final byte[] timestamp = new byte["2024-02-29T23:59:59.999999Z".length()];

  TextRowConverter(List<MySqlColumn> columns) {
    this.columns = columns.toArray(MySqlColumn[]::new);
  }

  /** What to select for a column. */
  static String expression(MySqlColumn column) {
    String name = MySqlTableName.quote(column.name());
    return switch (column.type().family) {
      // The server prints a FLOAT with six digits, which do not always tell it from the next.
      case FLOAT, DOUBLE -> name + " * 1e0";
      case BIT, YEAR ->
          column.isShortYear()
              ? "IF(YEAR(%1$s) = 1900, 0, YEAR(%1$s))".formatted(name)
              : "CAST(" + name + " AS UNSIGNED)";
      default -> name;
    };
  }

  void copy(TextRow row, RowSink sink) {
    for (int i = 0; i < columns.length; i++) {
      if (row.isNull(i)) {
        sink.value(null);
      } else {
        copy(row, i, sink);
      }
    }
    sink.endRow();
  }

  private void copy(TextRow row, int index, RowSink sink) {
    MySqlColumn column = columns[index];
    byte[] text = row.packet();
    int from = row.start(index);
    int to = row.end(index);
    switch (column.type().family) {
      case INTEGER, DECIMAL, YEAR -> from = afterZerofill(text, from, to);
      case DATE, PRINTED -> {}
      case TIME -> to = beforeFractionZeros(column, text, to);
      case DATETIME, TIMESTAMP -> {
        to = beforeFractionZeros(column, text, to);
        if (TemporalText.isRealDay(text, from)) {
          to = spellTimestamp(column, text, from, to);
          from = 0;
          text = timestamp;
        }
      }
      case TEXT, ENUM, SET, JSON -> {
        // MySQL lets surrogates into a text, and any bytes into a binary ENUM.
        if (!Utf8Text.isWellFormed(text, from, to)) {
          sink.value(row.text(index));
          return;
        }
      }
      case BYTES -> {
        ByteBuffer base64 = Base64.getEncoder().encode(ByteBuffer.wrap(text, from, to - from));
        text = base64.array();
        from = 0;
        to = base64.limit();
      }
      case BIT -> {
        if (column.length() == 1) {
          sink.value(text[from] == '1');
          return;
        }
      }
      case FLOAT -> {
        sink.value(MySqlValues.widen((float) NumberInput.parseDouble(row.text(index), true)));
        return;
      }
      case DOUBLE -> {
        sink.value(NumberInput.parseDouble(row.text(index), true));
        return;
      }
      case GEOMETRY -> {
        sink.value(MySqlValues.geometry(Arrays.copyOfRange(text, from, to)));
        return;
      }
    }
    sink.text(text, from, to);
  }

  private static int afterZerofill(byte[] text, int from, int to) {
    int start = from;
    while (start + 1 < to && text[start] == '0' && text[start + 1] != '.') {
      start++;
    }
    return start;
  }

  private static int beforeFractionZeros(MySqlColumn column, byte[] text, int to) {
    if (column.scale() == 0) {
      return to;
    }
    int end = to;
    while (text[end - 1] == '0') {
      end--;
    }
    return text[end - 1] == '.' ? end - 1 : end;
  }

  /** Returns its length. */
  private int spellTimestamp(MySqlColumn column, byte[] text, int from, int to) {
    int length = to - from;
    System.arraycopy(text, from, timestamp, 0, length);
    timestamp[TemporalText.DATE_LENGTH] = 'T';
    timestamp[length] = 'Z';
    return column.type() == MySqlDataType.TIMESTAMP ? length + 1 : length;
  }
}
