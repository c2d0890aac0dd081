package dev.firn.source.postgres.slot;

import org.jspecify.annotations.Nullable;

/**
 * Where to go on reading.
 *
 * @param system the cluster's identifier, which a physical replica shares
 * @param timeline null as release 0.1.0 stored it
 * @param lsn every transaction that committed before it has been delivered
 * @param last the last transaction of which any change was delivered
 * @param used nothing that was delivered rests on the log after this LSN
 */
public record WalOffset(
    String system, @Nullable Timeline timeline, long lsn, @Nullable Transaction last, long used) {

  public WalOffset advancedTo(long reached, @Nullable Transaction delivered) {
    long through = delivered == null ? used : Math.max(used, delivered.commit() + 1);
    return new WalOffset(system, timeline, Math.max(lsn, reached), delivered, through);
  }

  /** For rows or definitions that were read beside the log, when that ended at this LSN. */
  public WalOffset using(long read) {
    return new WalOffset(system, timeline, lsn, last, Math.max(used, read));
  }

  /**
   * Each promotion begins one. Two standbys that are both promoted can choose the same id.
   *
   * @param begin the LSN at which it left its parent; 0 if there is none, or that is not known
   */
  public record Timeline(long id, long begin) {
    boolean mayBe(Timeline other) {
      return id == other.id && (begin == other.begin || begin == 0 || other.begin == 0);
    }
  }

  /**
   * COPY gives many rows one LSN, so a place within a transaction is a count instead. The server
   * sends the same changes in the same order each time.
   *
   * @param commit the LSN at which its commit record starts
   * @param micros its commit time
   * @param delivered how many of its changes have been
   */
  public record Transaction(long commit, long xid, long micros, long delivered) {

    public Transaction after(long changes) {
      return new Transaction(commit, xid, micros, changes);
    }
  }
}
