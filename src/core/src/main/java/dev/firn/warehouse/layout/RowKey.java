package dev.firn.warehouse.layout;

import dev.firn.change.Column;
import dev.firn.change.TableSchema;
import java.util.Collections;
import java.util.List;

/**
 * What tells a table's rows apart. Part of a stored format.
 *
 * @param ids its columns' ids, in ascending order
 * @param wholeRow the source table has no key, so a hash of all columns and a copy number serve
 * @param nullable whether the source allows null in its columns
 * @param since the {@code seq} at which it replaced another key, or 0
 */
public record RowKey(List<Integer> ids, boolean wholeRow, boolean nullable, long since) {

  /** Of rows that someone else wrote. */
  public static final RowKey NONE = new RowKey(List.of(), false, true, 0);

  /**
   * The key that a schema calls for.
   *
   * @param chosen whether a table rule named the key, so that no constraint stands behind it
   */
  public static RowKey of(TableSchema schema, boolean chosen) {
    List<Column> columns = schema.keyless() ? schema.columns() : schema.keyColumns();
    return new RowKey(
        columns.stream().map(Column::id).sorted().toList(),
        schema.keyless(),
        chosen || !schema.primaryKey().containsAll(schema.key()),
        0);
  }

  public boolean sameAs(RowKey other) {
    return ids.equals(other.ids) && wholeRow == other.wholeRow;
  }

  /** Whether rows keep their identity under the later key, as long as added columns are NULL. */
  public boolean carriesOverTo(RowKey later) {
    return sameAs(later)
        || (wholeRow && later.wholeRow && Collections.indexOfSubList(later.ids, ids) == 0);
  }

  public RowKey since(long seq) {
    return new RowKey(ids, wholeRow, nullable, seq);
  }
}
