package dev.firn.config;

import static java.util.Objects.requireNonNullElse;

import dev.firn.config.properties.SettingKey;
import dev.firn.config.properties.SettingValues;

/**
 * How a source's tables are read.
 *
 * @param records for the tables whose rules do not say
 * @param bulkRecords whether those tables may have one record for a change to many rows
 * @param chunksFrom a table with fewer rows goes as rows
 * @param readers the most connections that read one table
 * @param bufferBytes how much of the chunks may wait in Kafka and on the stage
 * @param rowsPerSecond 0 for no cap
 */
public record SnapshotSettings(
    SnapshotRecords records,
    boolean bulkRecords,
    int chunksFrom,
    int readers,
    int bufferBytes,
    int rowsPerSecond) {
  public static final int MAX_BUFFER_BYTES = 1_000_000_000;

  /** Of a source that has no tables to read. */
  public static final SnapshotSettings NONE =
      new SnapshotSettings(SnapshotRecords.ROWS, false, 0, 1, MAX_BUFFER_BYTES, 0);

  private static final int MAX_READERS = 8;

  /**
   * Firn cannot know who reads the topics of an outside cluster, and needs a record for each row.
   */
  static SnapshotSettings read(SettingValues block, SettingValues pipeline) {
    SnapshotRecords chosen =
        block.parse(
            SettingKey.SOURCE_SNAPSHOT_RECORDS, value -> value.oneOf(SnapshotRecords.values()));
    SnapshotRecords records =
        requireNonNullElse(
            chosen,
            KafkaSettings.isEmbedded(pipeline) ? SnapshotRecords.CHUNKS : SnapshotRecords.ROWS);
    boolean permitted = pipeline.is(SettingKey.KAFKA_BULK_RECORDS, "true");
    return new SnapshotSettings(
        records,
        records == SnapshotRecords.CHUNKS || (chosen == null && permitted),
        block.get(SettingKey.SOURCE_SNAPSHOT_CHUNKS_FROM).integer(0, Integer.MAX_VALUE),
        block.get(SettingKey.SOURCE_SNAPSHOT_READERS).integer(1, MAX_READERS),
        block.get(SettingKey.SOURCE_SNAPSHOT_BUFFER_BYTES).integer(1, MAX_BUFFER_BYTES),
        block.get(SettingKey.SOURCE_SNAPSHOT_RATE).integer(0, Integer.MAX_VALUE));
  }

  /** Whether a table with this rule goes in chunks, once it is large enough. */
  public boolean allowsChunks(TableRule rule) {
    return requireNonNullElse(rule.snapshotRecords(), records) == SnapshotRecords.CHUNKS;
  }

  /** Whether a table with this rule may have one record for a change to many rows. */
  public boolean allowsBulkRecords(TableRule rule) {
    return rule.snapshotRecords() == null ? bulkRecords : allowsChunks(rule);
  }
}
