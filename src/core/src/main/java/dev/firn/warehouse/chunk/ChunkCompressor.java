package dev.firn.warehouse.chunk;

import com.fasterxml.jackson.core.util.ByteArrayBuilder;
import com.github.luben.zstd.ZstdOutputStreamNoFinalizer;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.stream.IntStream;
import org.apache.commons.io.function.Uncheck;

/** Compresses rows of CSV into one {@link Chunk}. It holds native memory until it is closed. */
final class ChunkCompressor implements AutoCloseable {
  private static final int LEVEL = 1;
  private static final int BUFFER_BYTES = 128 * 1024;

  private final ByteArrayBuilder file = new ByteArrayBuilder();
  private final OutputStream out =
      new BufferedOutputStream(
          Uncheck.get(() -> new ZstdOutputStreamNoFinalizer(file, LEVEL)), BUFFER_BYTES);
  private final IntStream.Builder rowEnds = IntStream.builder();
  private final IntStream.Builder keyHashes = IntStream.builder();
  private int bytes;
  private boolean hasNullOverflow;

  void add(byte[] csv, int from, int to, int keyHash, boolean nullOverflow) {
    try {
      out.write(csv, from, to - from);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    bytes += to - from;
    rowEnds.add(bytes);
    keyHashes.add(keyHash);
    hasNullOverflow |= nullOverflow;
  }

  /** Before compression. */
  int bytes() {
    return bytes;
  }

  Chunk finish() {
    close();
    return new Chunk(
        file.toByteArray(),
        rowEnds.build().toArray(),
        keyHashes.build().toArray(),
        hasNullOverflow);
  }

  @Override
  public void close() {
    Uncheck.run(out::close);
  }
}
