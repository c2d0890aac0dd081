package dev.firn.change;

/**
 * A table's chunks up to one of them. Part of a stored format.
 *
 * @param seq of that chunk's last row
 * @param bytes of all of them together, compressed
 * @param offset of that chunk in the source's chunk topic
 */
public record ChunkTally(long seq, long bytes, long offset) {
  public static final ChunkTally NONE = new ChunkTally(0, 0, -1);

  /** What an earlier tally lacks of this one. One from before the epoch counted other chunks. */
  public long bytesAfter(ChunkTally earlier, long epoch) {
    return earlier.seq >= seq ? 0 : bytes - (earlier.seq < epoch ? 0 : earlier.bytes);
  }
}
