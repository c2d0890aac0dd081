package dev.firn.snowflake;

/** Sends rows through Snowpipe Streaming. */
record StreamingLoader(StreamingApi api, Flush flush) implements Loader {
  StreamingLoader(IngestSession rest, SnowflakeConfiguration options) {
    this(
        new StreamingApi(rest),
        new Flush(
            options.getFlushRows(),
            Math.min(options.getFlushBytes(), Packet.SURELY_FITS),
            options.getFlushInterval()));
  }

  @Override
  public Destination<?> destination(TableName table, Channel.Shared shared) {
    return new Pipe(table, shared, api);
  }

  @Override
  public void drop(TableName table, String channel) {
    api.drop(table, channel);
  }
}
