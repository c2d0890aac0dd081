package dev.firn.source.postgres.snapshot;

import dev.firn.change.RowSink;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Where the lines of one read go. */
interface CopyTarget {
  void add(CopyDecoder decoder, byte[] line);

  long bytes();

  void clear();

  /** Passes each on at once. */
  record Sink(RowSink sink) implements CopyTarget {
    @Override
    public void add(CopyDecoder decoder, byte[] line) {
      decoder.write(line, sink);
    }

    @Override
    public long bytes() {
      return sink.bytes();
    }

    @Override
    public void clear() {
      sink.clear();
    }
  }

  /**
   * Parses each when it is got: rows wait for their turn, and as text they take a third of the
   * memory and none of the collector's time.
   */
  final class Maps extends AbstractList<Map<String, @Nullable Object>> implements CopyTarget {
    /** Beside its text, a value in a map costs about this much memory. */
    private static final int BYTES_PER_VALUE = 8;

    private final List<byte[]> lines = new ArrayList<>();
    private @Nullable CopyDecoder decoder;
    private long bytes;

    @Override
    public void add(CopyDecoder decoder, byte[] line) {
      this.decoder = decoder;
      lines.add(line);
      bytes += line.length + (long) BYTES_PER_VALUE * decoder.columns();
    }

    @Override
    public long bytes() {
      return bytes;
    }

    @Override
    public void clear() {
      lines.clear();
      bytes = 0;
    }

    @Override
    public Map<String, @Nullable Object> get(int index) {
      byte[] line = lines.get(index);
      return Objects.requireNonNull(decoder).toMap(line);
    }

    @Override
    public int size() {
      return lines.size();
    }
  }
}
