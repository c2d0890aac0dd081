package dev.firn.apply.live;

import dev.firn.apply.round.Round;
import dev.firn.apply.schedule.LandingWait.Status;
import dev.firn.apply.state.TargetResolver;
import dev.firn.snowflake.Backoff;
import java.time.Duration;
import java.time.Instant;

/** What the live views ask of the rounds' timing. The live route reports, and rounds ask. */
public final class LiveRoundTiming {
  /** Each early round wakes the warehouse, so those that keep coming are spaced out. */
  private static final Backoff FIRST =
      Backoff.doubling(Duration.ofSeconds(5), Duration.ofMinutes(5));

  private static final Duration FORGOTTEN_AFTER = Duration.ofMinutes(10);
  private static final Duration LONGEST_WAIT = Duration.ofMinutes(1);

  private final TargetResolver resolver;

  private volatile boolean wantsRound;
  private volatile long committedSeq;

  private Backoff spacing = FIRST;
  private Instant nextEarlyRound = Instant.EPOCH;
  private Instant lastEarlyRound = Instant.MIN;
  private boolean movesAllGroups;

  public LiveRoundTiming(TargetResolver resolver) {
    this.resolver = resolver;
  }

  void report(boolean wanted) {
    wantsRound = wanted;
  }

  void committed(long seq) {
    committedSeq = seq;
  }

  /** Whether all groups are to move now, whatever their intervals. */
  public boolean isRoundDue(Instant now) {
    return movesAllGroups || (wantsRound && !now.isBefore(nextEarlyRound));
  }

  /** For a round that began while {@link #isRoundDue}. */
  public void earlyRoundBegan(Instant now) {
    spacing = now.isAfter(nextEarlyRound.plus(FORGOTTEN_AFTER)) ? FIRST : spacing.next();
    nextEarlyRound = now.plus(spacing.delay());
    movesAllGroups = false;
    lastEarlyRound = now;
  }

  /**
   * One group must not overtake the views of another, or a join would see two states. So its round
   * waits for them, or, where they are held back, gives way to a round of all groups.
   */
  public Status admit(Round round, Instant now) {
    if (round.moving().isEmpty()
        || !round.schedule().begun().isAfter(lastEarlyRound)
        || !overtakesViews(round)
        || groups(round) < 2) {
      return Status.LANDED;
    } else if (!wantsRound && now.isBefore(round.schedule().begun().plus(LONGEST_WAIT))) {
      return Status.WAITING;
    }
    movesAllGroups = !round.schedule().behind().isEmpty();
    return movesAllGroups ? Status.FUTILE : Status.LANDED;
  }

  /** Whether a table that the round moves will be further than the live views of the others. */
  public boolean overtakesViews(Round round) {
    return resolver.hasLiveViews()
        && committedSeq < round.checkpoint().seq()
        && round.checkpoint().tables().keySet().stream().anyMatch(id -> resolver.rule(id).live());
  }

  private long groups(Round round) {
    return round.checkpoint().tables().keySet().stream().map(resolver::group).distinct().count();
  }
}
