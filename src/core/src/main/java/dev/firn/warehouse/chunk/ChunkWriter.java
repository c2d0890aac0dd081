package dev.firn.warehouse.chunk;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.firn.change.Column;
import dev.firn.change.RowSink;
import dev.firn.change.TableSchema;
import dev.firn.change.ValueType;
import dev.firn.warehouse.changelog.CellFormats;
import dev.firn.warehouse.changelog.ChangeLog;
import dev.firn.warehouse.changelog.ChangeLogCell;
import dev.firn.warehouse.changelog.ChangeLogRow;
import dev.firn.warehouse.changelog.RowKeyBuilder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Checks rows as the change log would, and writes them into chunks. A row that no chunk can carry
 * is kept apart, to go as a record. Not safe for several threads.
 */
public final class ChunkWriter implements RowSink, AutoCloseable {
  private static final int MAX_ROW_BYTES = 1024 * 1024;

  private final TableSchema schema;
  private final ValueType[] types;
  private final int chunkBytes;
  private final int maxRowBytes;
  private final RowKeyBuilder key;
  private final CsvLine line = new CsvLine();

  /** Of the row in hand, by cell name, as the change log has them. */
  private final Map<String, Object> overflows = new LinkedHashMap<>();

  /** Of the row in hand, by column name. Each is too large, or would not be read back the same. */
  private final Map<String, Object> unwritten = new HashMap<>();

  private final List<Chunk> chunks = new ArrayList<>();
  private final List<Map<String, @Nullable Object>> rowsApart = new ArrayList<>();
  private @Nullable ChunkCompressor open;
  private int column;
  private int approximations;
  private long bytes;

  /**
   * @param chunkBytes the most that a chunk holds, before compression
   */
  public ChunkWriter(TableSchema schema, int chunkBytes) {
    this.schema = schema;
    this.types = schema.columns().stream().map(Column::type).toArray(ValueType[]::new);
    this.chunkBytes = chunkBytes;
    this.maxRowBytes = Math.min(MAX_ROW_BYTES, chunkBytes / 4);
    this.key = new RowKeyBuilder(schema);
  }

  @Override
  public void text(byte[] utf8, int from, int to) {
    ValueType type = types[column];
    if (to - from > maxRowBytes || !CellFormats.fits(type, utf8, from, to)) {
      String text = new String(utf8, from, to - from, UTF_8);
      // An integer that is no boolean is still an integer.
      value(type.natural() == null ? text : new ChangeLogCell(text, false, null).value(type));
      return;
    }
    key.set(column++, utf8, from, to);
    switch (type.kind()) {
      case TEXT, JSON, BINARY -> line.add(utf8, from, to);
      default -> line.addPlain(utf8, from, to);
    }
  }

  @Override
  public void value(@Nullable Object value) {
    int index = column++;
    if (value == null) {
      key.set(index, null);
      line.addNull();
      return;
    }
    ChangeLogCell cell = ChangeLogCell.of(types[index], value);
    if (cell.text().length() > maxRowBytes
        || (!cell.fits() && !cell.value(types[index]).equals(value))) {
      unwritten.put(schema.columns().get(index).name(), value);
      bytes += cell.text().length();
      key.set(index, null);
      line.addNull();
      return;
    }
    key.set(index, cell);
    line.add(cell.fits() ? cell.text() : cell.approximation());
    if (!cell.fits()) {
      String approximation = cell.approximation();
      approximations += approximation == null ? 0 : 1;
      overflows.put(
          ChangeLog.cellName(schema.columns().get(index).id()),
          approximation == null ? List.of(cell.text()) : List.of(cell.text(), approximation));
    }
  }

  @Override
  public void endRow() {
    String rowKey = key.build();
    boolean leavesNull = overflows.size() > approximations;
    line.add(rowKey);
    addOverflows();
    line.end();
    bytes += line.length();
    if (unwritten.isEmpty() && line.length() <= maxRowBytes) {
      chunkWithRoom().add(line.bytes(), 0, line.length(), rowKey.hashCode(), leavesNull);
    } else {
      Map<String, @Nullable Object> row = new ChunkRows(schema, line.bytes(), line.length()).next();
      row.putAll(unwritten);
      rowsApart.add(row);
    }
    clearRow();
  }

  private void addOverflows() {
    if (overflows.isEmpty()) {
      line.addNull();
      line.addNull();
      return;
    }
    line.add(Integer.toString(overflows.size()));
    if (approximations > 0) {
      overflows.put(ChangeLogRow.APPROXIMATIONS, approximations);
    }
    line.add(ChunkRows.JSON.valueToTree(overflows).toString());
  }

  private ChunkCompressor chunkWithRoom() {
    if (open != null && open.bytes() + line.length() > chunkBytes) {
      endChunk();
    }
    if (open == null) {
      open = new ChunkCompressor();
    }
    return open;
  }

  private void endChunk() {
    if (open != null) {
      chunks.add(open.finish());
      open = null;
    }
  }

  @Override
  public long bytes() {
    return bytes;
  }

  /** The chunks since the last call. The next row begins another. */
  public List<Chunk> takeChunks() {
    endChunk();
    List<Chunk> taken = List.copyOf(chunks);
    chunks.clear();
    return taken;
  }

  /** The rows since the last call that are in no chunk. */
  public List<Map<String, @Nullable Object>> takeRowsApart() {
    List<Map<String, @Nullable Object>> taken = List.copyOf(rowsApart);
    rowsApart.clear();
    return taken;
  }

  @Override
  public void clear() {
    close();
    chunks.clear();
    rowsApart.clear();
    bytes = 0;
    clearRow();
  }

  private void clearRow() {
    line.clear();
    overflows.clear();
    unwritten.clear();
    approximations = 0;
    column = 0;
  }

  @Override
  public void close() {
    if (open != null) {
      open.close();
      open = null;
    }
  }
}
