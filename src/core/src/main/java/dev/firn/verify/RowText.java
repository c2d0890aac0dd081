package dev.firn.verify;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.firn.change.ApproximateValue;
import dev.firn.change.TextBuffer;
import dev.firn.change.ValueType;
import dev.firn.change.ValueType.Kind;
import dev.firn.source.InspectedRow;
import dev.firn.verify.ComparedTable.ComparedColumn;
import dev.firn.warehouse.layout.MetadataColumn;
import java.math.BigDecimal;
import java.util.List;
import java.util.function.Function;
import org.apache.commons.lang3.ArrayUtils;
import org.jspecify.annotations.Nullable;

/**
 * Spells some of a row's columns as one text: in SQL for the target, and in Java for the source.
 * Each value ends with a bar, and its own bars and backslashes are escaped. NULL is \N, and \X
 * comes between a value and its overflow. So different rows never have the same text, though equal
 * ones may now and then be spelt differently. For one thread.
 */
final class RowText {

  private static final String NULL = "\\N";
  private static final String OVERFLOW = "\\X";
  private static final int MICROSECOND_DIGITS = 6;
  private static final int DATE_LENGTH = "2024-02-29".length();

  /** A whole number below this is the same in a double and in NUMBER, however it is converted. */
  private static final long CHUNK = 1L << 48;

  private final List<ComparedColumn> columns;
  private final int[] indexes;
  private final ValueType[] types;
  private final TextBuffer out = new TextBuffer();
  private final JsonNormalizer json = new JsonNormalizer();

  RowText(ComparedTable table, List<Integer> indexes) {
    this.columns = indexes.stream().map(table.columns()::get).toList();
    this.indexes = indexes.stream().mapToInt(Integer::intValue).toArray();
    this.types = columns.stream().map(ComparedColumn::type).toArray(ValueType[]::new);
  }

  /** Few rows have an overflow, and the others are spared a search in it for each column. */
  String sql() {
    return columns.isEmpty()
        ? "''"
        : "CASE WHEN %s IS NULL THEN %s ELSE %s END"
            .formatted(
                MetadataColumn.OVERFLOW.sql(),
                concatSql(RowText::cellSql),
                concatSql(RowText::cellWithOverflowSql));
  }

  private String concatSql(Function<ComparedColumn, String> cell) {
    return columns.stream().map(cell).collect(joining(", '|', ", "CONCAT(", ", '|')"));
  }

  private static String cellSql(ComparedColumn column) {
    return "NVL(%s, '\\\\N')".formatted(valueSql(column));
  }

  /**
   * Only of a decimal does Java know whether it overflows. Of others, NULL gives way to the text,
   * except of a vector, whose column may have had to hold the nearest value.
   */
  private static String cellWithOverflowSql(ComparedColumn column) {
    String overflow = escapedSql(column.overflowSql());
    String suffix = "NVL('\\\\X' || %s, '')".formatted(overflow);
    return column.type().kind() == Kind.DECIMAL
            || column.type().natural() == ValueType.Natural.VECTOR
        ? cellSql(column) + ", " + suffix
        : "COALESCE(%s || %s, %s, '\\\\N')".formatted(valueSql(column), suffix, overflow);
  }

  private static String valueSql(ComparedColumn column) {
    return switch (column.type().kind()) {
      case FLOAT -> floatSql(column.targetSql());
      case TEXT, JSON -> escapedSql(TargetTableReader.text(column));
      case INTEGER, DECIMAL, BOOLEAN, BINARY, DATE, TIME, TIMESTAMP, INSTANT ->
          TargetTableReader.text(column);
    };
  }

  private static String escapedSql(String text) {
    return "REPLACE(REPLACE(%s, '\\\\', '\\\\\\\\'), '|', '\\\\|')".formatted(text);
  }

  /**
   * Snowflake prints a double with too few digits, so its bits are spelt as three whole numbers.
   */
  private static String floatSql(String column) {
    String whole = "ABS(" + column + ")";
    String high = fractionSql(whole);
    String low = fractionSql(high);
    return "CASE WHEN %1$s IS NULL THEN NULL WHEN %2$s < %5$d THEN IFF(%4$s = FLOOR(%4$s), CONCAT(IFF(%1$s < 0, '-', ''), %6$s, ':', %7$s, ':', %8$s), '?') ELSE '?' END"
        .formatted(column, whole, high, low, CHUNK, wholeSql(whole), wholeSql(high), wholeSql(low));
  }

  private static String fractionSql(String number) {
    return "((%1$s - FLOOR(%1$s)) * %2$d)".formatted(number, CHUNK);
  }

  private static String wholeSql(String number) {
    return "TO_VARCHAR(CAST(FLOOR(%s) AS NUMBER(38,0)))".formatted(number);
  }

  /** The result lasts until the next call. */
  TextBuffer of(List<@Nullable Object> row) {
    out.truncate(0);
    for (int i = 0; i < indexes.length; i++) {
      appendCell(
          types[i],
          types[i].kind() != Kind.FLOAT && row instanceof InspectedRow inspected
              ? inspected.cell(indexes[i])
              : row.get(indexes[i]));
      out.write('|');
    }
    return out;
  }

  private void appendCell(ValueType type, @Nullable Object cell) {
    if (cell instanceof byte[] text) {
      appendValue(type, text);
    } else if (cell == null) {
      out.writeAscii(NULL);
    } else if (cell instanceof Double number) {
      appendFloat(number);
    } else {
      appendValue(type, cell.toString().getBytes(UTF_8));
      if (cell instanceof ApproximateValue near) {
        appendOverflow(near.exact());
      }
    }
  }

  private void appendValue(ValueType type, byte[] text) {
    // Both ends spell a shape alike.
    switch (type.isShape() ? Kind.TEXT : type.kind()) {
      case DECIMAL -> appendDecimal(type, text);
      case TIME -> appendTime(text, text.length);
      case TIMESTAMP, INSTANT -> appendTimestamp(text);
      case JSON -> {
        TextBuffer document = json.normalize(text);
        appendEscaped(document.array(), document.size());
      }
      case INTEGER, FLOAT, BOOLEAN, TEXT, BINARY, DATE -> appendEscaped(text, text.length);
    }
  }

  private void appendFloat(double number) {
    double whole = Math.abs(number);
    double high = (whole - Math.floor(whole)) * CHUNK;
    double low = (high - Math.floor(high)) * CHUNK;
    if (!(whole < CHUNK && low == Math.floor(low))) {
      // Where SQL can only say "?", the two must differ.
      out.write('!');
      return;
    } else if (number < 0) {
      out.write('-');
    }
    out.writeNumber((long) whole);
    out.write(':');
    out.writeNumber((long) high);
    out.write(':');
    out.writeNumber((long) low);
  }

  private void appendDecimal(ValueType type, byte[] text) {
    int start = text.length > 0 && text[0] == '-' ? 1 : 0;
    int point = digitsEnd(text, start);
    boolean hasPoint = point < text.length && text[point] == '.';
    int scale = hasPoint ? digitsEnd(text, point + 1) - point - 1 : 0;
    boolean isPlain = point > start && text.length == (scale > 0 ? point + 1 + scale : point);
    if (isPlain && scale <= type.scale() && point - start <= type.precision() - type.scale()) {
      out.write(text);
      if (scale == 0 && type.scale() > 0) {
        out.write('.');
      }
      appendZeros(type.scale() - scale);
    } else {
      appendRounded(type, new String(text, UTF_8));
    }
  }

  private static int digitsEnd(byte[] text, int start) {
    int end = start;
    while (end < text.length && text[end] >= '0' && text[end] <= '9') {
      end++;
    }
    return end;
  }

  private void appendRounded(ValueType type, String exact) {
    BigDecimal rounded = type.rounded(exact);
    String held = rounded == null ? NULL : rounded.toPlainString();
    out.writeAscii(held);
    if (rounded == null
        || !CanonicalValues.of(type, held).equals(CanonicalValues.of(type, exact))) {
      appendOverflow(exact);
    }
  }

  /** One without a T, such as infinity, is an overflow, and so has the source's own text. */
  private void appendTimestamp(byte[] text) {
    if (text.length <= DATE_LENGTH || text[DATE_LENGTH] != 'T') {
      appendEscaped(text, text.length);
    } else if (text[text.length - 1] == 'Z') {
      appendTime(text, text.length - 1);
      out.write('Z');
    } else {
      appendTime(text, text.length);
    }
  }

  /** An overflow may get zeros that the warehouse's text lacks. */
  private void appendTime(byte[] text, int length) {
    appendEscaped(text, length);
    int point = ArrayUtils.lastIndexOf(text, (byte) '.');
    if (point < 0) {
      out.write('.');
    }
    appendZeros(MICROSECOND_DIGITS - (point < 0 ? 0 : length - point - 1));
  }

  private void appendZeros(int count) {
    for (int i = 0; i < count; i++) {
      out.write('0');
    }
  }

  private void appendOverflow(String exact) {
    byte[] text = exact.getBytes(UTF_8);
    out.writeAscii(OVERFLOW);
    appendEscaped(text, text.length);
  }

  private void appendEscaped(byte[] text, int length) {
    int copied = 0;
    for (int at = 0; at < length; at++) {
      if (text[at] == '|' || text[at] == '\\') {
        out.write(text, copied, at - copied);
        out.write('\\');
        copied = at;
      }
    }
    out.write(text, copied, length - copied);
  }
}
