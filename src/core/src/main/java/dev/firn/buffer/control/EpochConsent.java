package dev.firn.buffer.control;

import java.time.Instant;
import java.time.temporal.ChronoUnit;

/**
 * A person's consent for a new epoch of capture to follow what an earlier one has left in the
 * warehouse. It is a {@code seq}, and so also a time in nanoseconds: it covers all changes below
 * it.
 */
public final class EpochConsent {

  /** In the journal, by source, since a teardown removes the source's own control topic. */
  private static final ControlEntry<Long> TORN_DOWN = new ControlEntry<>("torn-down", Long.class);

  private static final String LAST = "last";

  private EpochConsent() {}

  public static void give(ControlTopic controlTopic, long epoch) {
    controlTopic.post(ControlEntry.EPOCH_CONSENT, LAST, epoch);
  }

  public static void giveByTeardown(ControlTopic journal, String source) {
    journal.post(TORN_DOWN, source, ChronoUnit.NANOS.between(Instant.EPOCH, Instant.now()));
  }

  public static boolean wasTornDown(ControlTopic journal, String source) {
    return journal.get(TORN_DOWN, source) != null;
  }

  /** For when capture starts without state. */
  public static void takeFromTeardown(
      ControlTopic journal, String source, ControlTopic controlTopic) {
    Long tornDown = journal.read(TORN_DOWN).get(source);
    if (tornDown != null) {
      give(controlTopic, tornDown);
    }
  }

  /**
   * The {@code seq} below which the epoch may follow; its own once it has reached the warehouse.
   */
  public static long coveredSeq(ControlTopic controlTopic, long epoch) {
    boolean hasBegun =
        controlTopic.read(ControlEntry.LANDED).values().stream()
                .anyMatch(landed -> landed.seq() > epoch)
            || controlTopic.read(ControlEntry.APPLIED_TABLES).values().stream()
                .anyMatch(applied -> applied.watermark() > epoch);
    return hasBegun ? epoch : controlTopic.read(ControlEntry.EPOCH_CONSENT).getOrDefault(LAST, 0L);
  }
}
