package dev.firn.change;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One change to one table. Rows map column names to values in the forms of {@link ValueType.Kind}.
 * A column that is absent from an update is unchanged, which differs from null.
 *
 * <p>An update never changes a key, and a table without a key has no updates: both are a delete and
 * a create.
 *
 * @param seq its place in the order of all the source's changes
 * @param before the row before, as far as the source sends it; a delete has at least the key
 * @param bulk only with {@link Op#BULK}, which has no rows
 */
public record Change(
    TableSchema schema,
    long seq,
    Op op,
    ChangeOrigin origin,
    @Nullable Map<String, @Nullable Object> before,
    @Nullable Map<String, @Nullable Object> after,
    @Nullable BulkChange bulk) {
  public Change(
      TableSchema schema,
      long seq,
      Op op,
      ChangeOrigin origin,
      @Nullable Map<String, @Nullable Object> before,
      @Nullable Map<String, @Nullable Object> after) {
    this(schema, seq, op, origin, before, after, null);
  }

  public static Change of(TableSchema schema, long seq, ChangeOrigin origin, BulkChange bulk) {
    return new Change(schema, seq, Op.BULK, origin, null, null, bulk);
  }

  /** Whether it is about many rows, which have no records of their own. */
  public boolean isOfManyRows() {
    return op == Op.TRUNCATE || op == Op.BULK;
  }

  /** The row that the change is about: what a delete removed, or what anything else left. */
  public Map<String, @Nullable Object> row() {
    Map<String, @Nullable Object> row = op == Op.DELETE ? before : after;
    return row == null ? Map.of() : row;
  }

  /** Leaves the values out, so that they cannot reach a log. */
  @Override
  public String toString() {
    return op + " " + schema.table() + " at " + seq;
  }
}
