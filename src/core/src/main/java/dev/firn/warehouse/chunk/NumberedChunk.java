package dev.firn.warehouse.chunk;

import dev.firn.change.TableSchema;
import java.time.Instant;

/**
 * A chunk in its place among a source's changes.
 *
 * @param firstSeq that of its first row. The others follow without gaps
 * @param time when its rows were read, by the source's clock
 */
public record NumberedChunk(TableSchema schema, long firstSeq, Instant time, Chunk chunk) {
  public long lastSeq() {
    return firstSeq + chunk.rows() - 1;
  }
}
