package dev.firn.capture.snapshot;

import java.util.concurrent.Semaphore;

/**
 * What all reads of one source share.
 *
 * @param memory one permit for each read whose rows are in memory
 * @param furtherReaders one permit for each connection beside the tables' first
 */
record SnapshotLimits(Semaphore memory, Semaphore furtherReaders, ChunkBacklog backlog) {
  private static final int READS_IN_MEMORY = 4;

  static SnapshotLimits of(int readers, ChunkBacklog backlog) {
    return new SnapshotLimits(
        new Semaphore(Math.max(READS_IN_MEMORY, readers + 1), true),
        new Semaphore(readers - 1),
        backlog);
  }

  SnapshotLimits withOneReader() {
    return new SnapshotLimits(memory, new Semaphore(0), backlog);
  }
}
