package dev.firn.source.postgres.slot;

import org.jspecify.annotations.Nullable;

/**
 * Where to go on reading.
 *
 * @param system the cluster's identifier, which a physical replica shares
 * @param lsn every transaction that committed before it has been delivered
 * @param last the last transaction of which any change was delivered
 */
public record WalOffset(String system, long lsn, @Nullable Transaction last) {

  public WalOffset advancedTo(long reached, @Nullable Transaction delivered) {
    return new WalOffset(system, Math.max(lsn, reached), delivered);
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
