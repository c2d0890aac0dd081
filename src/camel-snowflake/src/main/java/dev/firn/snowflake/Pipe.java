package dev.firn.snowflake;

import dev.firn.snowflake.IngestException.Reason;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/**
 * The channels of one table, whose commits it asks for in one call. Used only on the {@link Loop}.
 */
final class Pipe extends Destination<StreamingChannel> {
  private static final Duration SHORTEST_POLL = Duration.ofMillis(100);
  private static final Duration LONGEST_POLL = Duration.ofSeconds(1);

  /** All tables together ask no more often than this, however many there are. */
  private static final Duration POLL_SPACING = Duration.ofMillis(5);

  private final TableName table;
  private final Channel.Shared shared;
  private final StreamingApi api;
  private final CallRetry retry = new CallRetry();
  private boolean polling;
  private long polledAt = System.nanoTime();

  Pipe(TableName table, Channel.Shared shared, StreamingApi api) {
    super(name -> new StreamingChannel(table, name, shared, api));
    this.table = table;
    this.shared = shared;
    this.api = api;
  }

  @Override
  void advance(int tables) {
    Duration shortestWait = null;
    for (StreamingChannel channel : channels()) {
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

  private record Asked(StreamingChannel channel, int openings) {}

  private void poll() {
    Map<String, Asked> asked = new HashMap<>();
    for (StreamingChannel channel : channels()) {
      if (channel.awaitsCommit()) {
        asked.put(channel.name(), new Asked(channel, channel.openings()));
      }
    }
    long began = System.nanoTime();
    polledAt = began;
    polling = true;
    shared
        .loop()
        .call(
            () -> api.statuses(table, asked.keySet()),
            statuses -> {
              polling = false;
              retry.succeeded();
              asked.forEach(
                  (name, each) -> each.channel().observe(statuses.get(name), each.openings()));
            },
            cause -> {
              polling = false;
              retry.failed(began, cause);
              if (cause.isFinal()) {
                asked.values().forEach(each -> each.channel().fail(cause));
              } else if (cause.reason() == Reason.CHANNEL_LOST
                  || cause.reason() == Reason.PIPE_NOT_FOUND) {
                asked.values().forEach(each -> each.channel().observe(null, each.openings()));
              }
            });
  }

  @Override
  Optional<String> outage() {
    return Optional.ofNullable(retry.lastingFailure()).or(super::outage);
  }
}
