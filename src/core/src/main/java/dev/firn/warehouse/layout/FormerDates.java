package dev.firn.warehouse.layout;

import dev.firn.change.Column;
import dev.firn.change.TableSchema;
import dev.firn.change.ValueType;
import dev.firn.change.scalar.TemporalText;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * A date that is on no real day, like MySQL's {@code 0000-00-00}, is kept as its text. Once its
 * column has been converted to a timestamp, the source prints it with a time.
 */
public final class FormerDates {
  /** Of such a column. Its older cells in the change log are those of a date. */
  static final ValueType TYPE = new ValueType(ValueType.Kind.TIMESTAMP, 0, 0, true);

  private FormerDates() {}

  /** A lineage's schemas, oldest first, with such columns of {@link #TYPE}. */
  public static List<TableSchema> mark(List<TableSchema> lineage) {
    Set<Integer> dates = new HashSet<>();
    List<TableSchema> marked = new ArrayList<>();
    for (TableSchema schema : lineage) {
      List<Column> columns = new ArrayList<>();
      for (Column column : schema.columns()) {
        ValueType.Kind kind = column.type().kind();
        if (kind == ValueType.Kind.DATE) {
          dates.add(column.id());
        }
        columns.add(
            kind == TYPE.kind() && dates.contains(column.id())
                ? new Column(column.id(), column.name(), TYPE, column.sourceType())
                : column);
      }
      marked.add(schema.with(columns));
    }
    return marked;
  }

  static String cell(String cell) {
    String text = "GET(" + cell + ", 0)";
    return "IFF(IS_ARRAY(%s) AND %s, TO_VARIANT(ARRAY_CONSTRUCT(%s)), %1$s)"
        .formatted(cell, isDate(text), atMidnight(text));
  }

  /** Takes and gives a VARIANT. */
  static String overflow(String text) {
    return "IFF(%s, TO_VARIANT(%s), %s)".formatted(isDate(text), atMidnight(text), text);
  }

  private static String isDate(String variant) {
    return "LENGTH(CAST(%s AS VARCHAR)) = %s".formatted(variant, TemporalText.DATE_LENGTH);
  }

  private static String atMidnight(String variant) {
    return "CAST(%s AS VARCHAR) || ' 00:00:00'".formatted(variant);
  }
}
