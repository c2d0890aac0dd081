package dev.firn.capture.snapshot;

/**
 * How much one read of a table asks for. Under a cap on the rate, reads are small so that the load
 * on the source is even. But each chunk is a file to upload, so it gets about a second's rows.
 */
final class ReadSize {
  /** Of rows as maps. Each read costs a look at the catalog and a Kafka transaction. */
  private static final int RANGE_BYTES =
      (int) Math.min(4 * 1024 * 1024, Runtime.getRuntime().maxMemory() / 100);

  private static final int THROTTLED_BYTES = 64 * 1024;

  private final long rowsPerSecond;
  private final int most;
  private final boolean adapts;
  private volatile int bytes;

  /**
   * @param rowsPerSecond 0 for no cap
   */
  ReadSize(SnapshotFormat format, int chunkBytes, long rowsPerSecond) {
    this.rowsPerSecond = rowsPerSecond;
    // A read that is somewhat too long would leave a second, small chunk.
    this.most = format == SnapshotFormat.CHUNKS ? chunkBytes / 8 * 7 : RANGE_BYTES;
    this.adapts = rowsPerSecond > 0 && format != SnapshotFormat.ROWS;
    this.bytes = rowsPerSecond > 0 ? THROTTLED_BYTES : most;
  }

  int bytes() {
    return bytes;
  }

  /** After a read of {@link #bytes} that the end of its part did not cut short. */
  void adaptTo(int rows) {
    if (adapts && rows > 0) {
      double perSecond = (double) bytes / rows * rowsPerSecond;
      bytes = (int) Math.max(THROTTLED_BYTES, Math.min(most, perSecond));
    }
  }
}
