package dev.firn.warehouse.chunk;

import com.github.luben.zstd.ZstdInputStreamNoFinalizer;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Set;

/**
 * Rows of one table as a compressed file that Snowflake loads: CSV by RFC 4180, in one zstd frame.
 * Each row has its cells, then its {@code ROW_KEY}, the number of its overflows, and their cells as
 * JSON. An empty field without quotes is NULL. Part of a stored format.
 */
public final class Chunk {
  private static final int HASH_MASK = (1 << 24) - 1;

  private final byte[] file;
  private final int[] rowEnds;
  private final int[] keyHashes;
  private final boolean hasNullOverflow;

  Chunk(byte[] file, int[] rowEnds, int[] keyHashes, boolean hasNullOverflow) {
    this.file = file;
    this.rowEnds = rowEnds;
    this.keyHashes = keyHashes;
    this.hasNullOverflow = hasNullOverflow;
  }

  /** Not a copy. */
  public byte[] file() {
    return file;
  }

  public int rows() {
    return rowEnds.length;
  }

  /** Before compression. */
  public int textBytes() {
    return rows() == 0 ? 0 : rowEnds[rows() - 1];
  }

  /** Whether a value may have overflowed and left a NULL. */
  public boolean hasNullOverflow() {
    return hasNullOverflow;
  }

  /** Without the rows that have these keys, and so perhaps with none. */
  public Chunk without(Set<String> keys) {
    if (keys.isEmpty()) {
      return this;
    }
    BitSet hashes = new BitSet();
    keys.forEach(key -> hashes.set(key.hashCode() & HASH_MASK));
    if (Arrays.stream(keyHashes).noneMatch(hash -> hashes.get(hash & HASH_MASK))) {
      return this;
    }
    byte[] csv = decompress(file);
    try (ChunkCompressor kept = new ChunkCompressor()) {
      for (int row = 0; row < rows(); row++) {
        int start = row == 0 ? 0 : rowEnds[row - 1];
        boolean mayGo = hashes.get(keyHashes[row] & HASH_MASK);
        if (!mayGo || !keys.contains(ChunkRows.keyOf(csv, start, rowEnds[row]))) {
          kept.add(csv, start, rowEnds[row], keyHashes[row], hasNullOverflow);
        }
      }
      return kept.finish();
    }
  }

  static byte[] decompress(byte[] file) {
    try (InputStream in = new ZstdInputStreamNoFinalizer(new ByteArrayInputStream(file))) {
      return in.readAllBytes();
    } catch (IOException e) {
      throw new UncheckedIOException("a chunk cannot be read", e);
    }
  }
}
