package dev.firn.verify;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.util.stream.Collectors.joining;

import dev.firn.buffer.format.RecordFormat;
import dev.firn.change.Digests;
import dev.firn.change.MissingValue;
import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.commons.io.FileUtils;
import org.jspecify.annotations.Nullable;

/**
 * Rows of the source and the target in temporary files, sorted into parts by key so that each part
 * fits in memory. A row is kept as its key and a hash of each value.
 */
final class ComparisonSpool implements AutoCloseable {

  /** Where a row is from. A pending one has only its key, which a change on its way has too. */
  enum Side {
    SOURCE,
    TARGET,
    PENDING
  }

  /** Its key is JSON. */
  record Row(Side side, String identity, String key, List<Long> cells) {}

  /** Stands for a value that was too large to land, and equals any. */
  static final long LEFT_OUT = 1;

  private static final long NULL = 0;
  private static final int ROWS_PER_PART = 50_000;
  private static final int MOST_PARTS = 4_000;
  private static final int BUFFERED_BYTES = 16 * 1024 * 1024;
  private static final int LONGEST_EXCERPT = 40;
  private static final int EXCERPT_COLUMNS = 5;

  private final ComparedTable compared;
  private final Path dir;
  private final ByteArrayOutputStream[] parts;
  private long buffered;

  ComparisonSpool(ComparedTable compared, long rows) throws IOException {
    this.compared = compared;
    this.dir = Files.createTempDirectory("firn-verify");
    long weight = rows * Math.max(10, compared.columns().size()) / 10;
    this.parts = new ByteArrayOutputStream[(int) Math.min(MOST_PARTS, 1 + weight / ROWS_PER_PART)];
    Arrays.setAll(parts, part -> new ByteArrayOutputStream());
  }

  /** The source and the target each add their rows on a thread of their own. */
  synchronized void add(Side side, List<@Nullable Object> row) {
    long[] cells = new long[row.size()];
    Arrays.setAll(cells, index -> hash(index, row.get(index)));
    String identity =
        compared.identity().stream()
            .map(i -> compared.keyless() ? cells[i] : hash(i, compared.identifying(row, i)))
            .map(Long::toHexString)
            .collect(joining(" "));
    ByteArrayOutputStream part = parts[Math.floorMod(identity.hashCode(), parts.length)];
    buffered -= part.size();
    try {
      DataOutputStream out = new DataOutputStream(part);
      out.writeUTF(side.name());
      out.writeUTF(compared.keyless() ? Digests.hex(identity) : identity);
      byte[] key =
          RecordFormat.JSON.writeValueAsBytes(
              compared.keyless() ? excerpt(row) : compared.keyOf(row));
      out.writeInt(key.length);
      out.write(key);
      for (long cell : cells) {
        out.writeLong(cell);
      }
      buffered += part.size();
      if (buffered > BUFFERED_BYTES) {
        flush();
      }
    } catch (IOException e) {
      throw new UncheckedIOException("verify cannot write to " + dir + ": " + e.getMessage(), e);
    }
  }

  /** Hands over the rows of each key together. */
  void forEachKey(Consumer<List<Row>> action) throws IOException {
    flush();
    for (int part = 0; part < parts.length; part++) {
      Map<String, List<Row>> byKey = new LinkedHashMap<>();
      try (DataInputStream in =
          new DataInputStream(new BufferedInputStream(Files.newInputStream(file(part))))) {
        while (in.available() > 0) {
          Row row = read(in);
          byKey.computeIfAbsent(row.identity(), first -> new ArrayList<>(2)).add(row);
        }
      }
      byKey.values().forEach(action);
    }
  }

  private Row read(DataInputStream in) throws IOException {
    Side side = Side.valueOf(in.readUTF());
    String identity = in.readUTF();
    String key = new String(in.readNBytes(in.readInt()), UTF_8);
    List<Long> cells = new ArrayList<>(compared.columns().size());
    while (cells.size() < compared.columns().size()) {
      cells.add(in.readLong());
    }
    return new Row(side, identity, key, cells);
  }

  private long hash(int index, @Nullable Object value) {
    if (value == null || (value instanceof MissingValue missing && missing.isTooLarge())) {
      return value == null ? NULL : LEFT_OUT;
    }
    return HexFormat.fromHexDigitsToLong(
        Digests.hex(CanonicalValues.of(compared.columns().get(index).type(), value)), 0, 16);
  }

  private Map<String, @Nullable Object> excerpt(List<@Nullable Object> row) {
    Map<String, @Nullable Object> start = new LinkedHashMap<>();
    for (int i = 0; i < Math.min(EXCERPT_COLUMNS, row.size()); i++) {
      start.put(
          compared.columns().get(i).name(),
          row.get(i) instanceof String text && text.length() > LONGEST_EXCERPT
              ? text.substring(0, text.offsetByCodePoints(0, LONGEST_EXCERPT / 2)) + "…"
              : row.get(i));
    }
    return start;
  }

  private void flush() throws IOException {
    for (int part = 0; part < parts.length; part++) {
      Files.write(file(part), parts[part].toByteArray(), CREATE, APPEND);
      parts[part] = new ByteArrayOutputStream();
    }
    buffered = 0;
  }

  private Path file(int part) {
    return dir.resolve(Integer.toString(part));
  }

  @Override
  public void close() throws IOException {
    FileUtils.deleteDirectory(dir.toFile());
  }
}
