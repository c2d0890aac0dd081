package dev.firn.snowflake;

import org.jspecify.annotations.Nullable;

/** How rows reach tables: streamed, or as files. */
interface Loader {

  Flush flush();

  Destination<?> destination(TableName table, Channel.Shared shared);

  /** Deletes what Snowflake keeps for a channel that nobody will use again. Blocks. */
  void drop(TableName table, String channel);

  /** Has {@link #problem} cover a table that has a destination, also while it gets no rows. */
  default void watch(TableName table) {}

  /** Rows that were refused earlier and wait for a person. */
  default @Nullable String problem() {
    return null;
  }
}
