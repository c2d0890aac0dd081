package dev.firn.warehouse.changelog;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.util.ByteArrayBuilder;
import dev.firn.change.Column;
import dev.firn.change.Digests;
import dev.firn.change.TableSchema;
import dev.firn.change.ValueType;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Makes the {@code ROW_KEY} of one row after another: a text that is equal for equal keys. It is
 * part of a stored format. Not safe for several threads.
 */
public final class RowKeyBuilder {
  private static final int MAX_PLAIN_KEY = 31;
  private static final int NULL = -1;

  private final TableSchema schema;

  /** By id, so that a keyless row's hash outlives a rename or a new order of columns. */
  private final int[] keyColumns;

  private final boolean[] identifying;
  private final byte[][] cells;
  private final int[] lengths;
  private final ByteArrayBuilder text = new ByteArrayBuilder();

  public RowKeyBuilder(TableSchema schema) {
    List<Column> columns = schema.columns();
    this.schema = schema;
    this.keyColumns =
        IntStream.range(0, columns.size())
            .filter(index -> schema.keyless() || schema.key().contains(columns.get(index).name()))
            .boxed()
            .sorted(Comparator.comparingInt(index -> columns.get(index).id()))
            .mapToInt(Integer::intValue)
            .toArray();
    this.identifying = new boolean[columns.size()];
    this.cells = new byte[columns.size()][0];
    this.lengths = new int[columns.size()];
    Arrays.stream(keyColumns).forEach(index -> identifying[index] = true);
  }

  /** Of a row that has all columns of the key. */
  public String keyOf(Map<String, @Nullable Object> row) {
    for (int index : keyColumns) {
      Column column = schema.columns().get(index);
      Object value = row.get(column.name());
      if (value == null && !row.containsKey(column.name())) {
        requireUnneeded(index);
      }
      set(index, value == null ? null : ChangeLogCell.of(column.type(), value));
    }
    return build();
  }

  /** The places of the columns that the key is made of. Not to be changed. */
  int[] columns() {
    return keyColumns;
  }

  /** For a column that the row lacks. */
  void requireUnneeded(int index) {
    if (identifying[index]) {
      throw new IllegalArgumentException(
          "the change has no value for %s, which identifies its row"
              .formatted(schema.columns().get(index).name()));
    }
  }

  /** Takes any column's cell, or null for NULL. */
  public void set(int index, @Nullable ChangeLogCell cell) {
    if (cell == null) {
      lengths[index] = NULL;
    } else if (identifying[index]) {
      boolean isFloat = schema.columns().get(index).type().kind() == ValueType.Kind.FLOAT;
      byte[] utf8 = (isFloat ? asInteger(cell) : cell.text()).getBytes(UTF_8);
      set(index, utf8, 0, utf8.length);
    }
  }

  /** Takes the text of any column that is not a float. */
  public void set(int index, byte[] utf8, int from, int to) {
    if (identifying[index]) {
      lengths[index] = to - from;
      if (cells[index].length < to - from) {
        cells[index] = new byte[to - from];
      }
      System.arraycopy(utf8, from, cells[index], 0, to - from);
    }
  }

  /** Once each column of the key has been set. */
  public String build() {
    text.reset();
    int throughLastValue = 0;
    for (int index : keyColumns) {
      if (lengths[index] == NULL) {
        text.append('-');
      } else {
        appendDigits(characters(cells[index], lengths[index]));
        text.append(':');
        text.write(cells[index], 0, lengths[index]);
        throughLastValue = text.size();
      }
    }
    // An added column has the highest id, so it changes no hash while it is NULL.
    String key =
        new String(text.toByteArray(), 0, schema.keyless() ? throughLastValue : text.size(), UTF_8);
    return schema.keyless() || key.length() > MAX_PLAIN_KEY ? Digests.hex(key) : key;
  }

  private void appendDigits(int number) {
    if (number >= 10) {
      appendDigits(number / 10);
    }
    text.append('0' + number % 10);
  }

  /** As {@link String#length} counts them: two for a sequence of four bytes. */
  private static int characters(byte[] utf8, int length) {
    int count = 0;
    for (int i = 0; i < length; i++) {
      count += ((utf8[i] & 0xC0) == 0x80 ? 0 : 1) + ((utf8[i] & 0xF8) == 0xF0 ? 1 : 0);
    }
    return count;
  }

  /** A whole number is spelt as an integer, so that a key outlives its column's turning FLOAT. */
  private static String asInteger(ChangeLogCell cell) {
    if (!cell.fits() || !Character.isDigit(cell.text().charAt(cell.text().length() - 1))) {
      return cell.text();
    }
    double number = Double.parseDouble(cell.text());
    long whole = (long) number;
    return Double.compare(number, (double) whole) == 0 && Math.abs(number) < 1e15
        ? Long.toString(whole)
        : cell.text();
  }
}
