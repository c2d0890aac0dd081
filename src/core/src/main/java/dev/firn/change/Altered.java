package dev.firn.change;

import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * What a user's own steps have been seen to do to a table, and so what cannot be told from its
 * source.
 *
 * @param rows whether they have decided which rows it has
 */
public record Altered(Set<String> columns, boolean rows) {
  public static final Altered NOTHING = new Altered(Set.of(), false);
  public static final Altered ROWS = new Altered(Set.of(), true);

  /** The columns of the second row that the first lacks, or has another value in. */
  public static Altered between(
      Map<String, @Nullable Object> expected, Map<String, @Nullable Object> actual) {
    Set<String> columns = new TreeSet<>(actual.keySet());
    columns.removeIf(
        name -> expected.containsKey(name) && Objects.equals(expected.get(name), actual.get(name)));
    return new Altered(columns, false);
  }

  public boolean covers(Altered other) {
    return (rows || !other.rows) && columns.containsAll(other.columns);
  }

  public Altered and(Altered other) {
    Set<String> both = new TreeSet<>(columns);
    both.addAll(other.columns);
    return new Altered(both, rows || other.rows);
  }
}
