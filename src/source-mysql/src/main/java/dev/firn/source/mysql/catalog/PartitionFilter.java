package dev.firn.source.mysql.catalog;

import static dev.firn.source.RowFilters.allOf;
import static dev.firn.source.RowFilters.anyOf;
import static dev.firn.source.RowFilters.not;

import dev.firn.change.RowFilter;
import dev.firn.source.RowFilters;
import dev.firn.source.mysql.catalog.MySqlDataType.Family;
import dev.firn.source.mysql.catalog.Partitioning.Partition;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Picks exactly the rows of some partitions, also those with a zero or invalid date. */
public final class PartitionFilter {
  private static final Pattern VALUE = Pattern.compile("'[^']*'|[^\\s,()]+");

  /** TO_DAYS('1970-01-01'). */
  private static final long EPOCH_DAY = 719_528;

  private final List<MySqlColumn> columns;

  /** The expression with a question mark for each column. */
  private final String form;

  private PartitionFilter(List<MySqlColumn> columns, String form) {
    this.columns = columns;
    this.form = form;
  }

  /**
   * Empty where Snowflake might not compare as the server does, as for text, and for a long list.
   */
  public static Optional<RowFilter> of(Partitioning some, MySqlTable table) {
    List<MySqlColumn> columns =
        some.columns().stream().flatMap(name -> table.column(name).stream()).toList();
    if (columns.isEmpty() || columns.size() < some.columns().size()) {
      return Optional.empty();
    }
    String form = some.expression().replaceAll("`(?:[^`]|``)+`", "?").toLowerCase(Locale.ROOT);
    PartitionFilter filter = new PartitionFilter(columns, form.replaceAll("^\\?(,\\?)+$", "?"));
    try {
      return Optional.of(
              some.isRange() ? filter.ranges(some.partitions()) : filter.lists(some.partitions()))
          .filter(RowFilters::isShort);
    } catch (IllegalArgumentException | DateTimeException | ArithmeticException unknown) {
      return Optional.empty();
    }
  }

  private RowFilter lists(List<Partition> partitions) {
    require(form.equals("?"));
    List<RowFilter> any = new ArrayList<>();
    for (Partition partition : partitions) {
      List<String> values = values(partition.values());
      for (int row = 0; row < values.size(); row += columns.size()) {
        List<RowFilter> all = new ArrayList<>();
        for (int i = 0; i < columns.size(); i++) {
          all.add(equalTo(columns.get(i), values.get(row + i)));
        }
        any.add(allOf(all));
      }
    }
    return anyOf(any);
  }

  private RowFilter ranges(List<Partition> partitions) {
    List<RowFilter> any = new ArrayList<>();
    for (int i = 0; i < partitions.size(); i++) {
      String from = partitions.get(i).from();
      while (i + 1 < partitions.size()
          && partitions.get(i).values().equals(partitions.get(i + 1).from())) {
        i++;
      }
      RowFilter earlier = from == null ? RowFilters.NONE : below(values(from), 0);
      any.add(allOf(List.of(below(values(partitions.get(i).values()), 0), not(earlier))));
    }
    return anyOf(any);
  }

  private List<String> values(String text) {
    List<String> values = VALUE.matcher(text).results().map(MatchResult::group).toList();
    require(!values.isEmpty() && values.size() % columns.size() == 0);
    return values;
  }

  /** Compares column by column from this one on. NULL is below every value. */
  private RowFilter below(List<String> bound, int index) {
    if (bound.get(index).equals("MAXVALUE")) {
      return RowFilter.all();
    }
    MySqlColumn column = columns.get(index);
    List<RowFilter> any = new ArrayList<>(List.of(lessThan(column, bound.get(index))));
    if (column.nullable()) {
      any.add(new RowFilter.IsNull(column.name()));
    }
    if (index + 1 < columns.size()) {
      any.add(allOf(List.of(equalTo(column, bound.get(index)), below(bound, index + 1))));
    }
    return anyOf(any);
  }

  private RowFilter lessThan(MySqlColumn column, String bound) {
    return switch (form) {
      case "?" -> new RowFilter.Range(column.name(), null, value(column, bound));
      case "year(?)" -> before(column, LocalDate.of(Integer.parseInt(bound), 1, 1), List.of("-00"));
      case "to_days(?)" -> fewerDaysThan(column, Long.parseLong(bound));
      case "unix_timestamp(?)", "floor(unix_timestamp(?))" -> {
        Instant end = Instant.ofEpochSecond(Long.parseLong(bound));
        require(column.type() == MySqlDataType.TIMESTAMP && end.isAfter(Instant.EPOCH));
        require(end.toString().matches("\\d{4}-.*"));
        yield new RowFilter.Range(column.name(), null, end.toString());
      }
      default -> throw new IllegalArgumentException("another expression");
    };
  }

  /** TO_DAYS is NULL for a zero month or day, and counts February 30 as a day of March. */
  private static RowFilter fewerDaysThan(MySqlColumn column, long days) {
    require(isDate(column));
    RowFilter zeroPart = new RowFilter.OverflowContains(column.name(), "-00");
    if (days <= 1) {
      return zeroPart;
    }
    LocalDate end = LocalDate.ofEpochDay(days - EPOCH_DAY);
    LocalDate monthBefore = end.minusMonths(1);
    List<String> later =
        IntStream.rangeClosed(monthBefore.lengthOfMonth() + end.getDayOfMonth(), 31)
            .mapToObj(
                day -> String.format(Locale.ROOT, "-%02d-%d", monthBefore.getMonthValue(), day))
            .toList();
    return anyOf(List.of(before(column, end, later), zeroPart));
  }

  /**
   * @param later parts of the invalid dates that sort into the last weeks, yet count as later
   */
  private static RowFilter before(MySqlColumn column, LocalDate end, List<String> later) {
    String name = column.name();
    RowFilter lastWeeks =
        new RowFilter.Range(name, dateValue(column, end.minusWeeks(2).atStartOfDay()), null);
    RowFilter invalid =
        anyOf(
            later.stream()
                .<RowFilter>map(part -> new RowFilter.OverflowContains(name, part))
                .toList());
    return allOf(
        List.of(
            new RowFilter.Range(name, null, dateValue(column, end.atStartOfDay())),
            not(allOf(List.of(lastWeeks, invalid)))));
  }

  private static RowFilter equalTo(MySqlColumn column, String value) {
    if (value.equals("NULL")) {
      return new RowFilter.IsNull(column.name());
    }
    return new RowFilter.Equals(column.name(), value(column, value));
  }

  private static Object value(MySqlColumn column, String text) {
    if (isDate(column)) {
      return dateValue(column, dateTime(text));
    }
    require(column.type().family == Family.INTEGER || column.type().family == Family.YEAR);
    long value = Long.parseLong(text);
    require(value >= 0 || !column.unsigned());
    return value;
  }

  private static LocalDateTime dateTime(String literal) {
    String text = literal.replace("'", "").replace(' ', 'T');
    return text.contains("T") ? LocalDateTime.parse(text) : LocalDate.parse(text).atStartOfDay();
  }

  /** The server would round a bound that is finer than its column. */
  private static String dateValue(MySqlColumn column, LocalDateTime value) {
    require(
        isDate(column)
            && value.getYear() >= 1
            && value.getYear() <= 9999
            && value.equals(value.withNano(0)));
    if (column.type() == MySqlDataType.DATETIME) {
      return DateTimeFormatter.ISO_LOCAL_DATE_TIME.format(value);
    }
    require(value.equals(value.toLocalDate().atStartOfDay()));
    return value.toLocalDate().toString();
  }

  private static boolean isDate(MySqlColumn column) {
    return column.type() == MySqlDataType.DATE || column.type() == MySqlDataType.DATETIME;
  }

  private static void require(boolean known) {
    if (!known) {
      throw new IllegalArgumentException("a bound that Snowflake cannot test");
    }
  }
}
