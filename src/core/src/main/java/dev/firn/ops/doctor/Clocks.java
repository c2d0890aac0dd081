package dev.firn.ops.doctor;

import dev.firn.source.Concern;
import java.time.Duration;
import java.util.Optional;

/** Compares a server's clock with this machine's. */
public final class Clocks {
  /** Half of the minute for which a login's token is good. */
  private static final Duration TOLERATED = Duration.ofSeconds(30);

  private Clocks() {}

  /** Says what a difference does, if there is one that matters. */
  public static Optional<Concern> compare(String server, Duration ahead, String consequence) {
    if (ahead.abs().compareTo(TOLERATED) <= 0) {
      return Optional.empty();
    }
    return Optional.of(
        Concern.warning(
            "This machine's clock is %d seconds %s %s, so %s. Synchronise the one that is wrong; with systemd:"
                .formatted(
                    ahead.abs().toSeconds(),
                    ahead.isNegative() ? "ahead of" : "behind",
                    server,
                    consequence),
            "timedatectl set-ntp true"));
  }
}
