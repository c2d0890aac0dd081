package dev.firn.source.postgres.log;

/**
 * Tells a replication connection that hangs from one that is quiet or busy. Firn asks for a
 * keepalive twice a second. A walsender that is decoding answers within half of wal_sender_timeout,
 * or else shows its work by waiting now for the disk and now for nothing.
 *
 * <p>It counts checks instead of time, so that a pause of this process is no hang.
 */
public final class ReplicationStallDetector {

  private final int usualLimit;
  private long limit;
  private long silentChecks;
  private long lastActivityCount;
  private String eventBefore = "";
  private long furthest;
  private long stalledAt;

  /**
   * @param limit how many checks in a row without a sign of life make a hang
   */
  public ReplicationStallDetector(int limit) {
    this.usualLimit = limit;
    this.limit = limit;
  }

  /** For a new connection. */
  synchronized void restart() {
    silentChecks = 0;
  }

  /**
   * @param activityCount differs if the server has sent anything since the last check
   * @param received how far the log has come
   * @param event what the walsender is waiting for
   */
  synchronized boolean isStalled(long activityCount, long received, String event) {
    furthest = Math.max(furthest, received);
    if (furthest > stalledAt) {
      limit = usualLimit;
    }
    boolean working = isWork(event) && isWork(eventBefore) && !event.equals(eventBefore);
    silentChecks = working || activityCount != lastActivityCount ? 0 : silentChecks + 1;
    lastActivityCount = activityCount;
    eventBefore = event;
    if (silentChecks < limit) {
      return false;
    }
    // If this place in the log just takes that long, some later connection must get past it.
    limit *= 2;
    stalledAt = furthest;
    return true;
  }

  private static boolean isWork(String event) {
    return !event.startsWith("WalSender") && !event.startsWith("Client");
  }
}
