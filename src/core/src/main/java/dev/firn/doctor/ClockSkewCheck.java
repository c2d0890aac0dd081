package dev.firn.doctor;

import dev.firn.source.CheckupFinding;
import java.time.Duration;
import java.util.Optional;

/** Compares a server's clock with this machine's. */
public final class ClockSkewCheck {
  /** Half of the minute for which a login's token is good. */
  private static final Duration TOLERATED = Duration.ofSeconds(30);

  private ClockSkewCheck() {}

  /** Says what a difference does, if there is one that matters. */
  public static Optional<CheckupFinding> compare(
      String server, Duration ahead, String consequence) {
    if (ahead.abs().compareTo(TOLERATED) <= 0) {
      return Optional.empty();
    }
    return Optional.of(
        CheckupFinding.warning(
            "This machine's clock is %d seconds %s %s, so %s. Synchronise the one that is wrong; with systemd:"
                .formatted(
                    ahead.abs().toSeconds(),
                    ahead.isNegative() ? "ahead of" : "behind",
                    server,
                    consequence),
            "timedatectl set-ntp true"));
  }
}
