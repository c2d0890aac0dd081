package dev.firn.source.postgres.catalog;

import dev.firn.change.RowFilter;
import dev.firn.change.ValueType;
import dev.firn.source.RowFilters;
import dev.firn.source.postgres.catalog.PostgresTable.Column;
import dev.firn.source.postgres.value.PgType.Form;
import dev.firn.source.postgres.value.PostgresValues;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A partition's bound as the warehouse can test it.
 *
 * @param filter picks, among the parent's rows, none that the bound excludes
 * @param isComplete whether it also picks all that the bound admits. It picks no value that
 *     overflows, like {@code infinity}
 */
record BoundFilter(RowFilter filter, boolean isComplete) {
  static final BoundFilter UNKNOWN = new BoundFilter(RowFilters.NONE, false);

  private static final Pattern WORD = Pattern.compile("'(?:[^']++|'')*+'|[^\\s,()]+");

  /** A number, or a date or time in the years 1 to 9999, as the server prints it. */
  private static final Pattern FITS = Pattern.compile("'?-?[\\d.]+'?|'\\d{4}-[-+:. \\d]+'");

  private static final Set<Form> OVERFLOWING =
      Set.of(Form.NUMERIC, Form.DATE, Form.TIMESTAMP, Form.TIMESTAMPTZ);

  /** Below or above every value that fits. */
  private enum Limit {
    MIN,
    MAX
  }

  /**
   * @param values as in {@link PartitionBound#values}
   */
  static BoundFilter of(List<Column> key, String values) {
    List<String> words = WORD.matcher(values).results().map(MatchResult::group).toList();
    if (words.size() < 4 || key.stream().anyMatch(BoundFilter::isRounded)) {
      return UNKNOWN;
    }
    List<String> rest = words.subList(3, words.size());
    if (words.get(2).equals("IN")) {
      return list(key.get(0), rest);
    }
    List<Object> from = new ArrayList<>();
    List<Object> to = new ArrayList<>();
    for (int i = 0; i < key.size(); i++) {
      Object low = limit(key.get(i), rest.get(i));
      Object high = limit(key.get(i), rest.get(key.size() + 1 + i));
      if (low == null || high == null) {
        return UNKNOWN;
      }
      from.add(low);
      to.add(high);
    }
    return range(key, from, to);
  }

  private static BoundFilter list(Column column, List<String> literals) {
    List<RowFilter> any = new ArrayList<>();
    for (String literal : literals) {
      if (literal.equals("NULL")) {
        any.add(new RowFilter.IsNull(column.name()));
      } else if (fits(column, literal)) {
        any.add(new RowFilter.Equals(column.name(), value(column, literal)));
      }
    }
    return new BoundFilter(RowFilters.anyOf(any), any.size() == literals.size());
  }

  private static BoundFilter range(List<Column> key, List<Object> from, List<Object> to) {
    Column first = key.get(0);
    if (key.size() == 1) {
      Object low = from.get(0);
      Object high = to.get(0);
      if (low == Limit.MAX || high == Limit.MIN) {
        return UNKNOWN;
      }
      return new BoundFilter(
          new RowFilter.Range(
              first.name(), low == Limit.MIN ? null : low, high == Limit.MAX ? null : high),
          !canOverflow(first) || (low != Limit.MIN && high != Limit.MAX));
    }
    if (from.get(0).equals(to.get(0)) && !(from.get(0) instanceof Limit)) {
      BoundFilter inner = range(tail(key), tail(from), tail(to));
      return new BoundFilter(
          RowFilters.allOf(List.of(new RowFilter.Equals(first.name(), from.get(0)), inner.filter)),
          inner.isComplete);
    }
    List<RowFilter> all = new ArrayList<>();
    key.forEach(column -> all.add(new RowFilter.Range(column.name(), null, null)));
    all.add(atLeast(key, from));
    all.add(RowFilters.not(atLeast(key, to)));
    return new BoundFilter(RowFilters.allOf(all), key.stream().noneMatch(BoundFilter::canOverflow));
  }

  /** Compares column by column, as a row does. */
  private static RowFilter atLeast(List<Column> key, List<Object> bound) {
    if (key.isEmpty() || bound.get(0) == Limit.MIN) {
      return RowFilter.all();
    } else if (bound.get(0) == Limit.MAX) {
      return RowFilters.NONE;
    }
    String column = key.get(0).name();
    RowFilter decided = RowFilters.not(new RowFilter.Equals(column, bound.get(0)));
    return RowFilters.allOf(
        List.of(
            new RowFilter.Range(column, bound.get(0), null),
            RowFilters.anyOf(List.of(decided, atLeast(tail(key), tail(bound))))));
  }

  /** Null for a value that overflows, and is not infinite. */
  private static @Nullable Object limit(Column column, String literal) {
    if (literal.equals("MINVALUE") || (canOverflow(column) && literal.equals("'-infinity'"))) {
      return Limit.MIN;
    } else if (literal.equals("MAXVALUE")
        || (canOverflow(column) && literal.equals("'infinity'"))) {
      return Limit.MAX;
    }
    return fits(column, literal) ? value(column, literal) : null;
  }

  private static Object value(Column column, String literal) {
    if (column.type().form() == Form.BOOLEAN) {
      return Boolean.valueOf(literal);
    }
    return PostgresValues.parse(
        column.type(),
        literal.startsWith("'")
            ? literal.substring(1, literal.length() - 1).replace("''", "'")
            : literal);
  }

  private static boolean fits(Column column, String literal) {
    return !canOverflow(column) || FITS.matcher(literal).matches();
  }

  private static boolean canOverflow(Column column) {
    return OVERFLOWING.contains(column.type().form());
  }

  private static boolean isRounded(Column column) {
    ValueType type = column.type().valueType(null);
    return column.type().form() == Form.NUMERIC
        && (type.kind() != ValueType.Kind.DECIMAL || type.defaulted());
  }

  private static <T> List<T> tail(List<T> list) {
    return list.subList(1, list.size());
  }
}
