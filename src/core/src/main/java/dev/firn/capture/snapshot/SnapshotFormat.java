package dev.firn.capture.snapshot;

/** How the rows of a read go to Kafka. */
enum SnapshotFormat {
  ROWS,

  /** Its readers write them. */
  CHUNKS,

  /** Steps get each row as a map, so chunks can only be made of what those leave. */
  CHUNKS_AFTER_STEPS
}
