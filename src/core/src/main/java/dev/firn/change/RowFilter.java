package dev.firn.change;

import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Which of a table's rows a {@link BulkChange} is about. Values are in the forms of {@link
 * ValueType.Kind}, and compare as the warehouse does: text by its code points, with no collation or
 * padding. Every filter is true or false of a row, never unknown. Part of a stored format.
 */
@JsonTypeInfo(use = JsonTypeInfo.Id.SIMPLE_NAME, property = "is")
@JsonSubTypes({
  @JsonSubTypes.Type(RowFilter.Equals.class),
  @JsonSubTypes.Type(RowFilter.Range.class),
  @JsonSubTypes.Type(RowFilter.IsNull.class),
  @JsonSubTypes.Type(RowFilter.OverflowContains.class),
  @JsonSubTypes.Type(RowFilter.UntouchedSince.class),
  @JsonSubTypes.Type(RowFilter.And.class),
  @JsonSubTypes.Type(RowFilter.Or.class),
  @JsonSubTypes.Type(RowFilter.Not.class)
})
public sealed interface RowFilter {
  static RowFilter all() {
    return new And(List.of());
  }

  /** The filters that it is made of. */
  default List<RowFilter> parts() {
    return List.of();
  }

  /** Itself, and its parts at any depth. */
  default Stream<RowFilter> flatten() {
    return Stream.concat(Stream.of(this), parts().stream().flatMap(RowFilter::flatten));
  }

  /** Its tests of columns, from left to right. */
  default List<OnColumn> tests() {
    return flatten().filter(OnColumn.class::isInstance).map(OnColumn.class::cast).toList();
  }

  /** JSON gives a small number back as an {@code Integer}. */
  private static Object inItsForm(Object value) {
    return value instanceof Integer number ? (Object) number.longValue() : value;
  }

  /** A test of one column. */
  sealed interface OnColumn extends RowFilter {
    String column();

    /** What it compares the column with. */
    default List<Object> operands() {
      return List.of();
    }
  }

  /** False of a NULL. */
  record Equals(String column, Object value) implements OnColumn {
    public Equals {
      value = inItsForm(value);
    }

    @Override
    public List<Object> operands() {
      return List.of(value);
    }
  }

  /**
   * False of a NULL. A date or time that overflowed has the place that PostgreSQL gives it, and an
   * invalid date sorts by its text.
   *
   * @param from the least value that matches; null for no such bound
   * @param below the least value above those that match; null for no such bound
   */
  record Range(String column, @Nullable Object from, @Nullable Object below) implements OnColumn {
    public Range {
      from = from == null ? null : inItsForm(from);
      below = below == null ? null : inItsForm(below);
    }

    @Override
    public List<Object> operands() {
      return Stream.of(from, below).filter(Objects::nonNull).toList();
    }
  }

  /** NULL at the source, so false of a value that overflowed. */
  record IsNull(String column) implements OnColumn {}

  /**
   * The value overflowed, and its exact text has this in it.
   *
   * @param text no value of a row's, since it stands in the statement
   */
  record OverflowContains(String column, String text) implements OnColumn {}

  /** No record with this {@code seq} or a later one has written the row. */
  record UntouchedSince(long seq) implements RowFilter {}

  /** True if it has no parts. */
  record And(@Override List<RowFilter> parts) implements RowFilter {}

  /** False if it has no parts. */
  record Or(@Override List<RowFilter> parts) implements RowFilter {}

  /** True of exactly the rows of which its part is false. */
  record Not(RowFilter part) implements RowFilter {
    @Override
    public List<RowFilter> parts() {
      return List.of(part);
    }
  }
}
