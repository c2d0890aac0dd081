package dev.firn.warehouse.chunk;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.MappingIterator;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectReader;
import com.fasterxml.jackson.dataformat.csv.CsvMapper;
import com.fasterxml.jackson.dataformat.csv.CsvParser;
import dev.firn.change.ArrayRow;
import dev.firn.change.Column;
import dev.firn.change.TableSchema;
import dev.firn.warehouse.changelog.ChangeLog;
import dev.firn.warehouse.changelog.ChangeLogCell;
import java.io.ByteArrayInputStream;
import java.io.InputStreamReader;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.apache.commons.io.function.Uncheck;
import org.jspecify.annotations.Nullable;

/** The rows of a {@link Chunk}, with their values in the forms of {@link ValueType.Kind}. */
public final class ChunkRows implements Iterator<Map<String, @Nullable Object>> {
  static final ObjectMapper JSON = new ObjectMapper();

  private static final ObjectReader CSV =
      CsvMapper.builder()
          .enable(CsvParser.Feature.EMPTY_UNQUOTED_STRING_AS_NULL)
          .enable(CsvParser.Feature.WRAP_AS_ARRAY)
          .build()
          .readerFor(String[].class);

  /** The key, the number of overflows, and their cells. */
  private static final int FIELDS_AFTER_CELLS = 3;

  private final List<Column> columns;
  private final ArrayRow.ColumnIndex names;
  private final MappingIterator<@Nullable String[]> lines;

  ChunkRows(TableSchema schema, byte[] csv, int length) {
    this.columns = schema.columns();
    this.names = ArrayRow.ColumnIndex.of(schema);
    this.lines = lines(csv, 0, length);
  }

  public static ChunkRows of(TableSchema schema, byte[] file) {
    byte[] csv = Chunk.decompress(file);
    return new ChunkRows(schema, csv, csv.length);
  }

  static @Nullable String keyOf(byte[] csv, int from, int to) {
    @Nullable String[] fields = lines(csv, from, to).next();
    return fields[fields.length - FIELDS_AFTER_CELLS];
  }

  /** As characters, since from bytes the parser would guess at their encoding. */
  private static MappingIterator<@Nullable String[]> lines(byte[] csv, int from, int to) {
    return Uncheck.get(
        () ->
            CSV.readValues(
                new InputStreamReader(new ByteArrayInputStream(csv, from, to - from), UTF_8)));
  }

  @Override
  public boolean hasNext() {
    return lines.hasNext();
  }

  @Override
  public Map<String, @Nullable Object> next() {
    @Nullable String[] fields = lines.next();
    String json = fields[fields.length - 1];
    JsonNode overflows = json == null ? null : Uncheck.get(() -> JSON.readTree(json));
    ArrayRow row = names.newRow();
    for (int i = 0; i < columns.size(); i++) {
      Column column = columns.get(i);
      String text = fields[i];
      JsonNode overflow = overflows == null ? null : overflows.get(ChangeLog.cellName(column.id()));
      if (overflow != null) {
        row.set(i, new ChangeLogCell(overflow.get(0).asText(), false, text).value(column.type()));
      } else {
        row.set(i, text == null ? null : new ChangeLogCell(text, true, null).value(column.type()));
      }
    }
    return row;
  }
}
