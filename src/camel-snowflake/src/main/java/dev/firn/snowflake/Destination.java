package dev.firn.snowflake;

import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;

/** The channels of one table. Used only on the {@link Loop}. */
class Destination<C extends Channel> {
  private final Map<String, C> channels = new HashMap<>();
  private final Function<String, C> newChannel;

  Destination(Function<String, C> newChannel) {
    this.newChannel = newChannel;
  }

  final C channel(String name) {
    return channels.computeIfAbsent(name, newChannel);
  }

  final void forget(String name) {
    channels.remove(name);
  }

  final Collection<C> channels() {
    return channels.values();
  }

  final boolean isBusy() {
    return channels().stream().anyMatch(Channel::isBusy);
  }

  /** Starts whatever is due, as one of so many busy tables. */
  void advance(int tables) {
    channels().forEach(Channel::advance);
  }

  Optional<String> outage() {
    return channels().stream().map(Channel::outage).filter(Objects::nonNull).findFirst();
  }
}
