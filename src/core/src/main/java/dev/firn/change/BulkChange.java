package dev.firn.change;

import com.fasterxml.jackson.annotation.JsonInclude;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Sets columns in, or removes, all the rows that match as of its {@code seq}.
 *
 * @param values by column name, in the forms of {@link ValueType.Kind}; none for a removal
 * @param cascade what it is a part of, if a foreign key has made it
 */
public record BulkChange(
    Kind kind,
    RowFilter filter,
    Map<String, @Nullable Object> values,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Cascade cascade) {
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

  /**
   * Its place among the records that one row's delete or update has in the tables below.
   *
   * @param id the same for all of them, and below their {@code seq}s
   * @param effect the number by which other records name the rows that it changes; 0 if none does
   * @param cause the effect in the rule's parent whose rows its own refer to; 0 if the filter says
   *     which they are
   * @param since it leaves alone the rows that were last written before this {@code seq}
   */
  public record Cascade(CascadeRule rule, long id, int effect, int cause, long since) {
    public Cascade since(long seq) {
      return new Cascade(rule, id, effect, cause, seq);
    }
  }

  /**
   * What the records of one foreign key have in common. Columns are given by their ids.
   *
   * @param columns the foreign key's
   * @param set those that get new values; none if rows are removed
   * @param passed those that the records which follow from it refer to
   * @param parent the table that has the cause, if there is one
   */
  public record CascadeRule(
      List<Integer> columns,
      List<Integer> set,
      List<Integer> passed,
      @Nullable TableId parent,
      List<Integer> parentColumns) {}

  /**
   * One without its values, which is all that a statement needs to follow it.
   *
   * @param shape as the change log has it; null for a cascade's, and for one that is too long
   * @param repeatable whether it is a cascade's that deletes or sets NULL. Any number of those with
   *     one rule change a row at most once
   */
  public record Outline(
      long seq, @Nullable String shape, @Nullable CascadeRule rule, boolean repeatable) {
    /** The same for all that one statement can follow together. */
    public Outline generalized() {
      return repeatable ? new Outline(0, shape, rule, true) : this;
    }
  }

  public BulkChange {
    values = Collections.unmodifiableMap(new LinkedHashMap<>(values));
  }

  public static BulkChange remove(RowFilter filter) {
    return new BulkChange(Kind.REMOVE, filter, Map.of(), null);
  }

  public static BulkChange update(RowFilter filter, Map<String, @Nullable Object> values) {
    return new BulkChange(Kind.UPDATE, filter, values, null);
  }

  public static BulkChange redefine(RowFilter filter, Map<String, @Nullable Object> values) {
    return new BulkChange(Kind.REDEFINE, filter, values, null);
  }

  public BulkChange with(Map<String, @Nullable Object> others) {
    return new BulkChange(kind, filter, others, cascade);
  }

  /** A cascade's record again, for the rows that were written from this {@code seq} on. */
  public BulkChange repeatedSince(long seq) {
    return new BulkChange(kind, filter, values, Objects.requireNonNull(cascade).since(seq));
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
