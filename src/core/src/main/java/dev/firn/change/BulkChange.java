package dev.firn.change;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Sets columns in, or removes, all the rows that match as of its {@code seq}.
 *
 * @param values by column name, in the forms of {@link ValueType.Kind}; none for a removal
 */
public record BulkChange(Kind kind, RowFilter filter, Map<String, @Nullable Object> values) {
  /** What happened to the rows. */
  public enum Kind {
    /** They left the source, as if each was deleted. */
    REMOVE,
    /** They changed at the source, as if each was updated: a history gets new versions. */
    UPDATE,
    /**
     * Only their definition changed. The values are set in place, with no new version, and a row
     * counts as no more touched than before.
     */
    REDEFINE
  }

  public BulkChange {
    values = Collections.unmodifiableMap(new LinkedHashMap<>(values));
  }

  public static BulkChange remove(RowFilter filter) {
    return new BulkChange(Kind.REMOVE, filter, Map.of());
  }

  public static BulkChange update(RowFilter filter, Map<String, @Nullable Object> values) {
    return new BulkChange(Kind.UPDATE, filter, values);
  }

  public static BulkChange redefine(RowFilter filter, Map<String, @Nullable Object> values) {
    return new BulkChange(Kind.REDEFINE, filter, values);
  }

  public BulkChange with(Map<String, @Nullable Object> others) {
    return new BulkChange(kind, filter, others);
  }

  /** The names of the columns that its filter tests. */
  public Set<String> testedColumns() {
    Set<String> columns = new LinkedHashSet<>();
    filter.tests().forEach(test -> columns.add(test.column()));
    return columns;
  }

  /** Leaves the values out, so that they cannot reach a log. */
  @Override
  public String toString() {
    return kind + " by " + testedColumns();
  }
}
