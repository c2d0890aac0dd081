package dev.firn.snowflake.streaming;

import dev.firn.snowflake.IngestException.Reason;
import dev.firn.snowflake.SnowflakeConfiguration;
import dev.firn.snowflake.channel.CallRetry;
import dev.firn.snowflake.channel.ChannelEventLoop;
import dev.firn.snowflake.channel.FlushPolicy;
import dev.firn.snowflake.channel.IngestChannel;
import dev.firn.snowflake.channel.RowSender;
import dev.firn.snowflake.channel.Rowset;
import dev.firn.snowflake.channel.TableChannels;
import dev.firn.snowflake.rest.SnowflakeRestClient;
import dev.firn.snowflake.sql.QualifiedName;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.LongConsumer;
import java.util.stream.Collectors;

/**
 * The channels of one table, whose commits it asks for in one call. Used only on the {@link
 * ChannelEventLoop}.
 */
public final class StreamingPipe extends TableChannels<StreamingChannel> {
  private static final Duration SHORTEST_POLL = Duration.ofMillis(100);
  private static final Duration LONGEST_POLL = Duration.ofSeconds(1);

  /** All tables together ask no more often than this, however many there are. */
  private static final Duration POLL_SPACING = Duration.ofMillis(5);

  private final QualifiedName table;
  private final IngestChannel.Context context;
  private final StreamingApi api;
  private final CallRetry retry = new CallRetry();
  private boolean polling;
  private long polledAt = System.nanoTime();

  private StreamingPipe(QualifiedName table, IngestChannel.Context context, StreamingApi api) {
    this.table = table;
    this.context = context;
    this.api = api;
  }

  public static RowSender newSender(
      SnowflakeRestClient rest, SnowflakeConfiguration options, LongConsumer streamedBytes) {
    StreamingApi api = new StreamingApi(rest, streamedBytes);
    int bytes = Math.min(options.getFlushBytes(), Rowset.SURELY_FITS);
    FlushPolicy flush = new FlushPolicy(options.getFlushRows(), bytes, options.getFlushInterval());
    return new RowSender(
        options, flush, (table, context) -> new StreamingPipe(table, context, api));
  }

  @Override
  protected StreamingChannel newChannel(String name) {
    return new StreamingChannel(
        table, name, context, api, share -> channel(share.channel()).takeOver(share));
  }

  @Override
  protected void drop(String channel) {
    api.drop(table, channel);
  }

  @Override
  protected void advance(int tables) {
    Duration shortestWait = null;
    // A channel that spreads its rows adds others.
    for (StreamingChannel channel : List.copyOf(channels())) {
      channel.advance();
      if (channel.awaitsCommit()
          && (shortestWait == null || channel.waited().compareTo(shortestWait) < 0)) {
        shortestWait = channel.waited();
      }
    }
    if (shortestWait == null) {
      polledAt = System.nanoTime();
      retry.succeeded();
    } else if (!polling
        && retry.isDue()
        && System.nanoTime() - polledAt >= pollInterval(shortestWait, tables)) {
      poll();
    }
  }

  /** The slower commits are, the less often they are asked for. */
  private static long pollInterval(Duration waited, int tables) {
    long alone =
        Math.min(LONGEST_POLL.toNanos(), Math.max(SHORTEST_POLL.toNanos(), waited.toNanos() / 4));
    return Math.max(alone, POLL_SPACING.toNanos() * tables);
  }

  private void poll() {
    Map<StreamingChannel, Integer> openings =
        channels().stream()
            .filter(StreamingChannel::awaitsCommit)
            .collect(Collectors.toMap(channel -> channel, StreamingChannel::openings));
    List<String> names = openings.keySet().stream().map(StreamingChannel::name).toList();
    long began = System.nanoTime();
    polledAt = began;
    polling = true;
    ChannelEventLoop loop = context.loop();
    loop.call(
        () -> api.statuses(table, names),
        statuses -> {
          polling = false;
          retry.succeeded();
          openings.forEach((channel, then) -> channel.observe(statuses.get(channel.name()), then));
        },
        cause -> {
          polling = false;
          retry.failed(began, cause);
          if (cause.isFinal()) {
            openings.keySet().forEach(channel -> channel.fail(cause));
          } else if (cause.reason() == Reason.CHANNEL_LOST
              || cause.reason() == Reason.PIPE_NOT_FOUND) {
            openings.forEach((channel, then) -> channel.observe(null, then));
          }
        });
  }

  @Override
  protected Optional<String> outage() {
    return Optional.ofNullable(retry.lastingFailure()).or(super::outage);
  }
}
