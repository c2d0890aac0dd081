package dev.firn.snowflake.channel;

import com.github.luben.zstd.RecyclingBufferPool;
import com.github.luben.zstd.ZstdInputStreamNoFinalizer;
import com.github.luben.zstd.ZstdOutputStreamNoFinalizer;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Locale;
import java.util.zip.Deflater;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;

/** The two compressions that Snowflake takes rows in, each at its fastest level. */
public enum RowCompression {
  GZIP,
  ZSTD;

  /**
   * zstd takes a fifth of gzip's time, but needs a native library, which not every system loads.
   */
  public static final RowCompression FASTEST = zstdLoads() ? ZSTD : GZIP;

  private static final int BUFFER_BYTES = 64 * 1024;

  public String contentEncoding() {
    return name().toLowerCase(Locale.ROOT);
  }

  OutputStream compressing(OutputStream out) throws IOException {
    return new BufferedOutputStream(
        this == GZIP
            ? new FastGzip(out)
            : new ZstdOutputStreamNoFinalizer(out, RecyclingBufferPool.INSTANCE, 1),
        BUFFER_BYTES);
  }

  InputStream decompressing(InputStream in) throws IOException {
    return this == GZIP
        ? new GZIPInputStream(in, BUFFER_BYTES)
        : new ZstdInputStreamNoFinalizer(in);
  }

  private static boolean zstdLoads() {
    try {
      com.github.luben.zstd.util.Native.load();
      return true;
    } catch (LinkageError e) {
      return false;
    }
  }

  private static final class FastGzip extends GZIPOutputStream {
    FastGzip(OutputStream out) throws IOException {
      super(out, BUFFER_BYTES);
      def.setLevel(Deflater.BEST_SPEED);
    }
  }
}
