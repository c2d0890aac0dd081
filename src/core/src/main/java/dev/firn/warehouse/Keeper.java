package dev.firn.warehouse;

import dev.firn.change.TableId;
import java.util.List;
import java.util.Optional;

/**
 * The pipeline and source table that a warehouse table belongs to. It is written in the comment of
 * {@code _FIRN_SEQ}, so it comes and goes with the table, and every source and pipeline sees it.
 */
public record Keeper(String name) {

  private static final String PREFIX = "Firn keeps this table for ";

  public static Keeper of(String pipelineName, TableId table) {
    return new Keeper(table.key() + " in the pipeline " + pipelineName);
  }

  /** Of a table that any of the pipeline's tables may ask to share. */
  public static Keeper ofShards(String pipelineName) {
    return new Keeper("the shards of the pipeline " + pipelineName);
  }

  public static Optional<Keeper> of(List<ExistingColumn> columns) {
    return ExistingColumn.commentOf(OwnColumn.SEQ.sql(), columns)
        .filter(comment -> comment.startsWith(PREFIX))
        .map(comment -> new Keeper(comment.substring(PREFIX.length())));
  }

  String comment() {
    return PREFIX + name;
  }
}
