package dev.firn.capture.state;

import dev.firn.change.TableId;
import dev.firn.config.SourceSettings;
import dev.firn.config.TableRules;
import dev.firn.kafka.SourceTopics;
import dev.firn.snowflake.channel.RowCompression;
import dev.firn.source.Source;
import dev.firn.transform.TransformHooks;

/**
 * What stays the same for one source from session to session.
 *
 * @param partitions how many a new table's topic gets
 * @param maxRecordBytes the most that Kafka takes in one record
 * @param hasOwnRoute whether the route is the user's, whose steps may need to see each row
 */
public record CaptureContext(
    SourceSettings settings,
    TableRules rules,
    Source source,
    TransformHooks hooks,
    OtherSources otherSources,
    SourceTopics topics,
    int partitions,
    int maxRecordBytes,
    boolean hasOwnRoute) {

  /**
   * Each is a file on the stage, and Snowflake loads few large files faster than many small ones.
   */
  private static final int MAX_CHUNK_BYTES = 16 * 1024 * 1024;

  /** Whether the source has only its log, so that nothing can be read again. */
  public boolean isLogOnly() {
    return !source.hasTables();
  }

  /** Whether a large snapshot of the table goes in chunks. They need zstd, a native library. */
  public boolean allowsChunks(TableId table) {
    return settings.snapshots().allowsChunks(rules.ruleFor(table))
        && RowCompression.FASTEST == RowCompression.ZSTD;
  }

  /** The most that a chunk holds before compression, which may gain nothing. */
  public int chunkBytes() {
    return (int)
        Math.min(
            Math.min(MAX_CHUNK_BYTES, maxRecordBytes * 3L / 4),
            Runtime.getRuntime().maxMemory() / 30);
  }
}
