package dev.firn.change;

/**
 * A table's chunks up to one of them. Part of a stored format.
 *
 * @param seq of that chunk's last row
 * @param rows of all of them together
 * @param bytes the same, compressed
 * @param offset of that chunk in the source's chunk topic
 */
public record ChunkTally(long seq, long rows, long bytes, long offset) {
  public static final ChunkTally NONE = new ChunkTally(0, 0, 0, -1);

  /** With one more chunk. */
  public ChunkTally plus(long lastSeq, int moreRows, int moreBytes, long at) {
    return new ChunkTally(lastSeq, rows + moreRows, bytes + moreBytes, at);
  }

  public long bytesAfter(ChunkTally earlier, long epoch) {
    return bytes - countedIn(earlier, epoch).bytes;
  }

  public long rowsAfter(ChunkTally earlier, long epoch) {
    return rows - countedIn(earlier, epoch).rows;
  }

  /**
   * The part of this tally that another has too. One from before the epoch counted other chunks.
   */
  private ChunkTally countedIn(ChunkTally other, long epoch) {
    if (other.seq >= seq) {
      return this;
    }
    return other.seq < epoch ? NONE : other;
  }
}
