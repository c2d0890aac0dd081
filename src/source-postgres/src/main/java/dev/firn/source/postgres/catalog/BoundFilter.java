package dev.firn.source.postgres.catalog;

import dev.firn.change.RowFilter;
import dev.firn.source.RowFilters;
import dev.firn.source.postgres.catalog.PostgresTable.Column;
import dev.firn.source.postgres.value.PgType.Form;
import dev.firn.source.postgres.value.PostgresValues;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Makes a filter of a partition's bound. */
final class BoundFilter {
  private static final Pattern WORD = Pattern.compile("'(?:[^']++|'')*+'|[^\\s,()]+");

  /** A date or time in the years 1 to 9999, as the server prints it. */
  private static final Pattern FITS = Pattern.compile("'\\d{4}-[-+:. \\d]+'");

  private static final Set<Form> OVERFLOWING = Set.of(Form.DATE, Form.TIMESTAMP, Form.TIMESTAMPTZ);

  private enum Limit {
    MINVALUE,
    MAXVALUE
  }

  private BoundFilter() {}

  /**
   * Picks, among the parent's rows, exactly those that the bound admits. Empty for a default
   * partition, and where a value is one that the warehouse does not hold as it is.
   *
   * @param values as in {@link PartitionBound#values}
   */
  static Optional<RowFilter> of(List<Column> key, String values) {
    List<String> words = WORD.matcher(values).results().map(MatchResult::group).toList();
    if (words.size() < 4) {
      return Optional.empty();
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
        return Optional.empty();
      }
      from.add(low);
      to.add(high);
    }
    return Optional.of(range(key, from, to));
  }

  private static Optional<RowFilter> list(Column column, List<String> literals) {
    List<RowFilter> any = new ArrayList<>();
    for (String literal : literals) {
      if (literal.equals("NULL")) {
        any.add(new RowFilter.IsNull(column.name()));
      } else if (fits(column, literal)) {
        any.add(new RowFilter.Equals(column.name(), value(column, literal)));
      } else {
        return Optional.empty();
      }
    }
    return Optional.of(RowFilters.anyOf(any));
  }

  private static RowFilter range(List<Column> key, List<Object> from, List<Object> to) {
    Object low = from.get(0);
    Object high = to.get(0);
    if (key.size() == 1 && low != Limit.MAXVALUE && high != Limit.MINVALUE) {
      return new RowFilter.Range(
          key.get(0).name(),
          low instanceof Limit ? null : low,
          high instanceof Limit ? null : high);
    }
    if (key.size() > 1 && low.equals(high) && !(low instanceof Limit)) {
      return RowFilters.allOf(
          List.of(
              new RowFilter.Equals(key.get(0).name(), low),
              range(tail(key), tail(from), tail(to))));
    }
    List<RowFilter> all = new ArrayList<>();
    key.forEach(column -> all.add(RowFilters.not(new RowFilter.IsNull(column.name()))));
    all.add(atLeast(key, from));
    all.add(RowFilters.not(atLeast(key, to)));
    return RowFilters.allOf(all);
  }

  /** Compares column by column, as a row does. */
  private static RowFilter atLeast(List<Column> key, List<Object> bound) {
    if (key.isEmpty() || bound.get(0) == Limit.MINVALUE) {
      return RowFilter.all();
    } else if (bound.get(0) == Limit.MAXVALUE) {
      return RowFilters.NONE;
    }
    String column = key.get(0).name();
    RowFilter decided = RowFilters.not(new RowFilter.Equals(column, bound.get(0)));
    return RowFilters.allOf(
        List.of(
            new RowFilter.Range(column, bound.get(0), null),
            RowFilters.anyOf(List.of(decided, atLeast(tail(key), tail(bound))))));
  }

  /** Null for a value that overflows. */
  private static @Nullable Object limit(Column column, String literal) {
    if (literal.matches("M(IN|AX)VALUE")) {
      return Limit.valueOf(literal);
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
    return !OVERFLOWING.contains(column.type().form()) || FITS.matcher(literal).matches();
  }

  private static <T> List<T> tail(List<T> list) {
    return list.subList(1, list.size());
  }
}
