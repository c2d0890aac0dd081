package dev.firn.snowflake.channel;

import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/**
 * The channels of one table. Used only on the {@link ChannelEventLoop}, unless a method says
 * otherwise.
 */
public abstract class TableChannels<C extends IngestChannel> {
  private final Map<String, C> channels = new HashMap<>();

  protected abstract C newChannel(String name);

  /** Deletes what Snowflake keeps for a channel that nobody will use again. Blocks, on a worker. */
  protected abstract void drop(String channel);

  /** Has {@link #keptFiles} cover earlier runs, also while the table gets no rows. */
  protected void watchKeptFiles() {}

  /** Rows that were refused earlier and wait for a person. Any thread may ask. */
  protected Optional<String> keptFiles() {
    return Optional.empty();
  }

  protected final C channel(String name) {
    return channels.computeIfAbsent(name, this::newChannel);
  }

  final void forget(String name) {
    channels.remove(name);
  }

  protected final Collection<C> channels() {
    return channels.values();
  }

  final boolean isBusy() {
    return channels().stream().anyMatch(IngestChannel::isBusy);
  }

  /** Starts whatever is due, as one of so many busy tables. */
  protected void advance(int tables) {
    channels().forEach(IngestChannel::advance);
  }

  protected Optional<String> outage() {
    return channels().stream().map(IngestChannel::outage).filter(Objects::nonNull).findFirst();
  }
}
