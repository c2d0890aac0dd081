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
public record StepEffects(Set<String> columns, boolean rows) {
  public static final StepEffects NOTHING = new StepEffects(Set.of(), false);
  public static final StepEffects ROWS = new StepEffects(Set.of(), true);

  /** The columns of the second row that the first lacks, or has another value in. */
  public static StepEffects between(
      Map<String, @Nullable Object> expected, Map<String, @Nullable Object> actual) {
    Set<String> columns = new TreeSet<>(actual.keySet());
    columns.removeIf(
        name -> expected.containsKey(name) && Objects.equals(expected.get(name), actual.get(name)));
    return new StepEffects(columns, false);
  }

  public boolean covers(StepEffects other) {
    return (rows || !other.rows) && columns.containsAll(other.columns);
  }

  public StepEffects and(StepEffects other) {
    Set<String> both = new TreeSet<>(columns);
    both.addAll(other.columns);
    return new StepEffects(both, rows || other.rows);
  }
}
