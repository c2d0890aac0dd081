package dev.firn.warehouse.changelog;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.firn.change.BulkChange;
import dev.firn.change.Column;
import dev.firn.change.RowFilter;
import dev.firn.change.TableSchema;
import dev.firn.change.ValueType;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import org.apache.commons.io.function.Uncheck;
import org.jspecify.annotations.Nullable;

/**
 * A {@link BulkChange} without its values, which stay in the cells of its row in the change log. It
 * is that row's {@code ROW_KEY}, as JSON. Part of a stored format.
 *
 * @param filter with ids for the columns' names, and for each operand its place in the array that
 *     {@code BEFORE} has for the column
 * @param tested the kind that each column of the filter had, by its id
 * @param set the ids of the columns whose cells are in {@code DATA}
 */
public record BulkShape(
    BulkChange.Kind kind,
    RowFilter filter,
    Map<Integer, ValueType.Kind> tested,
    List<Integer> set) {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final int MAX_OUTLINE = 4000;

  /** Short enough for capture's state, which is written with each batch. */
  public static BulkChange.Outline outline(BulkChange change, TableSchema schema, long seq) {
    BulkChange.Cascade cascade = change.cascade();
    if (cascade != null) {
      boolean repeatable = change.values().values().stream().allMatch(Objects::isNull);
      return new BulkChange.Outline(seq, null, cascade.rule(), repeatable);
    }
    String text = of(change, schema).text();
    return new BulkChange.Outline(seq, text.length() > MAX_OUTLINE ? null : text, null, false);
  }

  static BulkShape of(BulkChange change, TableSchema schema) {
    Map<Integer, ValueType.Kind> tested = new TreeMap<>();
    for (String name : change.testedColumns()) {
      Column column = schema.column(name).orElseThrow();
      tested.put(column.id(), column.type().kind());
    }
    List<Integer> set =
        schema.columns().stream()
            .filter(column -> change.values().containsKey(column.name()))
            .map(Column::id)
            .toList();
    RowFilter filter = withoutValues(change.filter(), schema, operands(change, schema));
    return new BulkShape(change.kind(), filter, tested, set);
  }

  /** Null for any other text. */
  public static @Nullable BulkShape parse(@Nullable String text) {
    try {
      return text == null ? null : JSON.readValue(text, BulkShape.class);
    } catch (JsonProcessingException e) {
      return null;
    }
  }

  /** The cells that the filter compares each column with, by the column's id. */
  static Map<Integer, List<String>> operands(BulkChange change, TableSchema schema) {
    Map<Integer, List<String>> operands = new TreeMap<>();
    for (RowFilter.OnColumn test : change.filter().tests()) {
      Column column = schema.column(test.column()).orElseThrow();
      List<String> cells = operands.computeIfAbsent(column.id(), first -> new ArrayList<>());
      test.operands().forEach(value -> cells.add(ChangeLogCell.of(column.type(), value).text()));
    }
    return operands;
  }

  private static RowFilter withoutValues(
      RowFilter filter, TableSchema schema, Map<Integer, List<String>> operands) {
    List<RowFilter> parts =
        filter.parts().stream().map(part -> withoutValues(part, schema, operands)).toList();
    if (filter instanceof RowFilter.And) {
      return new RowFilter.And(parts);
    } else if (filter instanceof RowFilter.Or) {
      return new RowFilter.Or(parts);
    } else if (filter instanceof RowFilter.Not) {
      return new RowFilter.Not(parts.get(0));
    } else if (filter instanceof RowFilter.OnColumn test) {
      Column column = schema.column(test.column()).orElseThrow();
      List<String> cells = requireNonNull(operands.get(column.id()));
      return withPlaces(
          test,
          Integer.toString(column.id()),
          value -> cells.indexOf(ChangeLogCell.of(column.type(), value).text()));
    }
    return filter;
  }

  private static RowFilter withPlaces(
      RowFilter.OnColumn test, String id, UnaryOperator<Object> place) {
    if (test instanceof RowFilter.Equals equals) {
      return new RowFilter.Equals(id, place.apply(equals.value()));
    } else if (test instanceof RowFilter.Range range) {
      return new RowFilter.Range(
          id,
          range.from() == null ? null : place.apply(range.from()),
          range.below() == null ? null : place.apply(range.below()));
    } else if (test instanceof RowFilter.OverflowContains contains) {
      return new RowFilter.OverflowContains(id, contains.text());
    }
    return new RowFilter.IsNull(id);
  }

  String text() {
    return Uncheck.get(() -> JSON.writeValueAsString(this));
  }
}
