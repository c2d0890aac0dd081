package dev.firn.warehouse.merge;

import dev.firn.config.TableMode;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.snowflake.sql.Sql;
import dev.firn.warehouse.layout.TableLayout;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What happens to all of a table's rows that meet a condition. A round runs it as a statement, and
 * a live view as a query.
 *
 * @param values null if the rows are deleted
 */
record BulkEffect(String condition, @Nullable Map<String, String> values) {

  /** Deletes, marks or closes the live rows that meet a further condition. */
  static BulkEffect removal(
      TableLayout layout, String condition, long seq, String op, String time) {
    return new BulkEffect(
        layout.liveRow("") + condition, ending(layout.mode(), Long.toString(seq), op, time));
  }

  /** The values that a row gets when it leaves the source; null where it is deleted. */
  static @Nullable Map<String, String> ending(TableMode mode, String seq, String op, String time) {
    return switch (mode) {
      case REPLICA, LOG -> null;
      case SOFT_DELETE -> MergeStatement.deleted(seq, op, time);
      case HISTORY -> MergeStatement.closed("_FIRN_VALID_FROM", time);
    };
  }

  String sql(QualifiedName table) {
    return values == null
        ? "DELETE FROM %s WHERE %s".formatted(table.sql(), condition)
        : "UPDATE %s %s WHERE %s".formatted(table.sql(), Sql.set(values), condition);
  }
}
