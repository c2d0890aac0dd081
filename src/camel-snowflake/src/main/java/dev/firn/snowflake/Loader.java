package dev.firn.snowflake;

import org.jspecify.annotations.Nullable;

/** A way for rows to reach tables. */
interface Loader {
  static Loader of(SnowflakeConfiguration options, IngestSession rest, SqlSessions sql) {
    if (!options.loads("streaming")) {
      return new FileLoader(sql, new SnowpipeApi(rest), options);
    }
    return new StreamingLoader(
        new StreamingApi(rest),
        new Flush(
            options.getFlushRows(),
            Math.min(options.getFlushBytes(), Packet.SURELY_FITS),
            options.getFlushInterval()));
  }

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
