package dev.firn.verify;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.firn.change.ApproximateValue;
import dev.firn.change.ValueType;
import dev.firn.verify.ComparedTable.ComparedColumn;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.commons.codec.digest.DigestUtils;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/**
 * Sorts rows into ranges of their key's hash, and sums their own hashes in each: in SQL for the
 * target, and in Java for the source. Different rows never have the same text. Equal ones may now
 * and then be spelt differently, which only has their range fetched.
 */
final class RowDigest {

  /** A range's rows and the sum of their hashes, which may wrap. */
  record Sum(long rows, long hashes) {

    Sum plus(Sum other) {
      return new Sum(rows + other.rows, hashes + other.hashes);
    }
  }

  private static final String NULL = "\\N";
  private static final String OVERFLOW = "\\X";

  private static final int ROWS_PER_RANGE = 200;
  private static final int MOST_RANGES = 65_536;

  /** A whole number below this is the same in a double and in NUMBER, however it is converted. */
  private static final long CHUNK = 1L << 48;

  private final ComparedTable table;
  private final int ranges;
  private final List<Integer> rangeColumns;
  private final List<Integer> allColumns;
  private final MessageDigest md5 = DigestUtils.getMd5Digest();

  RowDigest(ComparedTable table, long rows) {
    this.table = table;
    this.ranges = (int) Math.max(1, Math.min(MOST_RANGES, rows / ROWS_PER_RANGE));
    this.rangeColumns =
        table.identity().stream()
            .filter(index -> CanonicalValues.isPlain(table.columns().get(index).type()))
            .toList();
    this.allColumns = IntStream.range(0, table.columns().size()).boxed().toList();
  }

  String rangeSql() {
    return "MOD(%s, %d)".formatted(hashSql(rangeColumns), ranges);
  }

  String hashSql() {
    return hashSql(allColumns);
  }

  int range(List<@Nullable Object> row) {
    return (int) Long.remainderUnsigned(hash(row, rangeColumns), ranges);
  }

  long hash(List<@Nullable Object> row) {
    return hash(row, allColumns);
  }

  /**
   * Each value ends with a bar, and its own bars and backslashes are escaped. NULL is \N, and \X
   * comes between a value and its overflow.
   */
  private String hashSql(List<Integer> indexes) {
    String text = indexes.stream().map(this::cellSql).collect(joining(", "));
    return "MD5_NUMBER_LOWER64(CONCAT(''" + (indexes.isEmpty() ? "" : ", ") + text + "))";
  }

  /**
   * Only of a decimal does Java know whether it overflows. Of others, NULL gives way to the text.
   */
  private String cellSql(int index) {
    ComparedColumn column = table.columns().get(index);
    String value = textSql(column);
    String overflow = column.overflowSql();
    if (column.type().kind() != ValueType.Kind.DECIMAL) {
      value = "COALESCE(%s, %s)".formatted(value, overflow);
      overflow = "IFF(%s IS NULL, NULL, %s)".formatted(column.targetSql(), overflow);
    }
    return "NVL(%s, '\\\\N') || NVL('\\\\X' || %s, '') || '|'"
        .formatted(escapedSql(value), escapedSql(overflow));
  }

  private static String escapedSql(String text) {
    return "REPLACE(REPLACE(%s, '\\\\', '\\\\\\\\'), '|', '\\\\|')".formatted(text);
  }

  private static String escaped(String text) {
    return text.replace("\\", "\\\\").replace("|", "\\|");
  }

  private static String cell(ValueType type, @Nullable Object value) {
    if (value == null) {
      return NULL;
    } else if (value instanceof ApproximateValue near) {
      return escaped(text(type, near.value())) + OVERFLOW + escaped(near.exact());
    } else if (type.kind() != ValueType.Kind.DECIMAL) {
      return escaped(text(type, value));
    }
    String exact = value.toString();
    BigDecimal rounded = type.rounded(exact);
    if (rounded == null) {
      return NULL + OVERFLOW + escaped(exact);
    }
    String held = rounded.toPlainString();
    return CanonicalValues.of(type, held).equals(CanonicalValues.of(type, exact))
        ? held
        : held + OVERFLOW + exact;
  }

  private long hash(List<@Nullable Object> row, List<Integer> indexes) {
    StringBuilder text = new StringBuilder();
    for (int index : indexes) {
      text.append(cell(table.columns().get(index).type(), row.get(index))).append('|');
    }
    return ByteBuffer.wrap(md5.digest(text.toString().getBytes(UTF_8))).getLong(Long.BYTES);
  }

  private static String textSql(ComparedColumn compared) {
    if (compared.type().kind() != ValueType.Kind.FLOAT) {
      return TargetTableReader.text(compared);
    }
    String column = compared.targetSql();
    // Snowflake prints a double with too few digits, so its bits are spelt as three whole numbers.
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

  private static String text(ValueType type, Object value) {
    if (value instanceof Double number) {
      double whole = Math.abs(number);
      double high = (whole - Math.floor(whole)) * CHUNK;
      double low = (high - Math.floor(high)) * CHUNK;
      // Where SQL can only say "?", the two must differ.
      return whole < CHUNK && low == Math.floor(low)
          ? (number < 0 ? "-" : "") + (long) whole + ":" + (long) high + ":" + (long) low
          : "!";
    }
    String text = value.toString();
    return switch (type.kind()) {
      case JSON -> CanonicalValues.of(type, value);
      case TIME, TIMESTAMP -> withMicroseconds(text);
      case INSTANT -> text.endsWith("Z") ? withMicroseconds(StringUtils.chop(text)) + "Z" : text;
      default -> text;
    };
  }

  /** An overflow may get zeros that the warehouse's text lacks. Its range is then fetched. */
  private static String withMicroseconds(String text) {
    String pointed = text.indexOf('.') < 0 ? text + "." : text;
    return StringUtils.rightPad(pointed, pointed.indexOf('.') + 1 + 6, '0');
  }
}
