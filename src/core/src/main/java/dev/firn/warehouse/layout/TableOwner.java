package dev.firn.warehouse.layout;

import dev.firn.change.TableId;
import dev.firn.snowflake.sql.TableColumn;
import java.util.List;
import java.util.Optional;

/**
 * The pipeline and source table that a warehouse table belongs to. It is written in the comment of
 * {@code _FIRN_SEQ}, so it comes and goes with the table, and every source and pipeline sees it.
 */
public record TableOwner(String name) {

  private static final String PREFIX = "Firn keeps this table for ";

  public static TableOwner of(String pipelineName, TableId table) {
    return new TableOwner(table.key() + " in the pipeline " + pipelineName);
  }

  /** Of a table that any of the pipeline's tables may ask to share. */
  public static TableOwner ofShards(String pipelineName) {
    return new TableOwner("the shards of the pipeline " + pipelineName);
  }

  public static Optional<TableOwner> of(List<TableColumn> columns) {
    return TableColumn.commentOf(MetadataColumn.SEQ.sql(), columns)
        .filter(comment -> comment.startsWith(PREFIX))
        .map(comment -> new TableOwner(comment.substring(PREFIX.length())));
  }

  /** Whether the table with these columns says that it is this owner's. */
  public boolean owns(List<TableColumn> columns) {
    return of(columns).equals(Optional.of(this));
  }

  String comment() {
    return PREFIX + name;
  }
}
