package dev.firn.config;

/** What a snapshot's rows are in Kafka. */
public enum SnapshotRecords {
  /** Compressed files of many rows, which Snowflake loads from a stage. */
  CHUNKS,
  /** A record each, in the table's topic. */
  ROWS
}
