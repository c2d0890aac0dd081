package dev.firn.source.mysql.catalog;

import dev.firn.source.mysql.connection.MySqlSession;
import dev.firn.source.mysql.connection.MySqlSqlText;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A table's RANGE or LIST partitions, in the words of {@code information_schema}. A statement may
 * give bounds as expressions, so those newer than the last look at the server can be missing.
 *
 * @param expression or the list of columns
 * @param complete whether none is missing
 */
public record Partitioning(
    String method, String expression, List<Partition> partitions, boolean complete) {

  /**
   * A partition with its own bounds, which hold whatever is known of the others.
   *
   * @param from the {@code values} of the range before; null for the first, and for a list
   * @param values its list, or the end of its range
   */
  public record Partition(String name, @Nullable String from, String values) {
    Partition startingAt(@Nullable String other) {
      return new Partition(name, other, values);
    }
  }

  /** Asks for no sizes, which take long where there are many partitions. */
  private static final String PARTITIONS =
      """
      SELECT TABLE_NAME, PARTITION_METHOD, PARTITION_EXPRESSION, PARTITION_NAME, PARTITION_DESCRIPTION
      FROM information_schema.PARTITIONS WHERE TABLE_SCHEMA = ? %s AND PARTITION_METHOD RLIKE '^(RANGE|LIST)'
        AND COALESCE(SUBPARTITION_ORDINAL_POSITION, 1) = 1 ORDER BY PARTITION_ORDINAL_POSITION""";

  private static final Pattern COLUMN = Pattern.compile("`(?:[^`]|``)+`");

  private static final Pattern NUMBER = Pattern.compile("\\d{1,18}");
  private static final Pattern DATE =
      Pattern.compile("'\\d{4}-\\d\\d-\\d\\d( \\d\\d:\\d\\d:\\d\\d)?'");

  /** By the table's name, as they are now; of all the database's tables, or of one. */
  public static Map<String, Partitioning> read(
      MySqlSession session, String database, @Nullable String table) {
    Map<String, Partitioning> tables = new HashMap<>();
    session.query(
        PARTITIONS.formatted(table == null ? "" : "AND TABLE_NAME = ?"),
        row -> {
          Partitioning first =
              new Partitioning(row.getString(2), row.getString(3), new ArrayList<>(), true);
          List<Partition> own = tables.computeIfAbsent(row.getString(1), name -> first).partitions;
          String from = first.isRange() && !own.isEmpty() ? own.get(own.size() - 1).values() : null;
          String shown = Objects.toString(row.getString(5), "");
          String values = first.isRange() ? shown : session.dialect().catalog().listedValues(shown);
          return own.add(new Partition(row.getString(4), from, values));
        },
        table == null ? new Object[] {database} : new Object[] {database, table});
    return tables;
  }

  /** Whether every partition that was known is there, with its bounds. */
  public static boolean holds(@Nullable Partitioning known, @Nullable Partitioning live) {
    return known == null
        || (live != null
            && known.method.equals(live.method)
            && known.expression.equals(live.expression)
            && new HashSet<>(live.partitions).containsAll(known.partitions));
  }

  boolean isRange() {
    return method.startsWith("RANGE");
  }

  public List<String> columns() {
    return COLUMN
        .matcher(expression)
        .results()
        .map(name -> MySqlSqlText.unquote(name.group()))
        .toList();
  }

  /** Just these partitions; empty unless all are known. */
  public Optional<Partitioning> only(List<String> names) {
    List<Partition> named = partitions.stream().filter(each -> isAmong(each, names)).toList();
    return named.size() == names.size() ? Optional.of(with(named, false)) : Optional.empty();
  }

  /** When these are reorganized, the others keep their bounds. */
  public Partitioning without(List<String> names) {
    return with(partitions.stream().filter(each -> !isAmong(each, names)).toList(), false);
  }

  /**
   * A range is added after the last one.
   *
   * @param ends of the new ranges; none unless each is a plain number
   */
  public Partitioning afterAdding(List<String> names, List<String> ends) {
    if (!complete || !method.equals("RANGE") || ends.isEmpty()) {
      return with(partitions, false);
    }
    List<Partition> all = new ArrayList<>(partitions);
    for (int i = 0; i < ends.size(); i++) {
      all.add(new Partition(names.get(i), all.get(all.size() - 1).values(), ends.get(i)));
    }
    return with(all, true);
  }

  /** The range after a dropped one takes its place. Null if it is not known which that is. */
  public @Nullable Partitioning afterDropping(List<String> names) {
    if (only(names).isEmpty()) {
      return null;
    }
    List<Partition> left = new ArrayList<>(partitions);
    for (String name : names) {
      Partition dropped =
          left.stream()
              .filter(each -> each.name().equalsIgnoreCase(name))
              .findFirst()
              .orElseThrow();
      left.remove(dropped);
      left.replaceAll(
          each -> dropped.values().equals(each.from()) ? each.startingAt(dropped.from()) : each);
    }
    return with(left, complete);
  }

  /** With further partitions of the same table, in no order. */
  public Partitioning and(Partitioning others) {
    return with(Stream.concat(partitions.stream(), others.partitions.stream()).toList(), false);
  }

  /** The names of the partitions that may have a place in common with one of the others. */
  public List<String> overlapping(Partitioning others) {
    boolean alike = method.equals(others.method) && expression.equals(others.expression);
    return partitions.stream()
        .filter(
            each -> !alike || !others.partitions.stream().allMatch(other -> areApart(each, other)))
        .map(Partition::name)
        .toList();
  }

  private boolean areApart(Partition one, Partition other) {
    if (isRange()) {
      return isAtMost(one.values, other.from) || isAtMost(other.values, one.from);
    }
    List<String> ours = List.of(one.values.split(",", -1));
    List<String> theirs = List.of(other.values.split(",", -1));
    return Stream.concat(ours.stream(), theirs.stream()).allMatch(NUMBER.asMatchPredicate())
        && Collections.disjoint(ours, new HashSet<>(theirs));
  }

  /** False where the server might compare otherwise. */
  private static boolean isAtMost(String bound, @Nullable String other) {
    if (other == null) {
      return false;
    } else if (NUMBER.matcher(bound).matches() && NUMBER.matcher(other).matches()) {
      return Long.parseLong(bound) <= Long.parseLong(other);
    }
    return bound.equals(other)
        || (DATE.matcher(bound).matches()
            && DATE.matcher(other).matches()
            && bound.compareTo(other) < 0);
  }

  private Partitioning with(List<Partition> others, boolean areAll) {
    return new Partitioning(method, expression, others, areAll);
  }

  private static boolean isAmong(Partition partition, List<String> names) {
    return names.stream().anyMatch(partition.name()::equalsIgnoreCase);
  }
}
