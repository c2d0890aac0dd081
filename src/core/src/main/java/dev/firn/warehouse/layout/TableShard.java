package dev.firn.warehouse.layout;

import dev.firn.change.TableId;
import dev.firn.snowflake.sql.Sql;
import dev.firn.snowflake.sql.TableColumn;
import java.util.List;
import java.util.UUID;

/**
 * One source table's part of a table that several share. Part of a stored format.
 *
 * @param origin what its rows have in {@code _FIRN_ORIGIN}
 * @param mark the comment of that column. It differs each time the table is made, so that a shard
 *     can tell that its rows are gone when another has made the table again
 */
public record TableShard(String origin, String mark) {

  /** Of the table that has these columns, or of a new one if there are none. */
  public static TableShard of(TableId table, List<TableColumn> columns) {
    return new TableShard(
        table.key(),
        TableColumn.commentOf(MetadataColumn.ORIGIN.sql(), columns)
            .orElseGet(
                () -> "The row's source table. Firn knows this table as " + UUID.randomUUID()));
  }

  /** Holds for a source table's rows. The prefix is an alias and a dot, or nothing. */
  public static String rowsOf(String origin, String prefix) {
    return prefix + MetadataColumn.ORIGIN.sql() + " = " + Sql.text(origin);
  }
}
