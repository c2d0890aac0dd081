package dev.firn.warehouse.changelog;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.io.SerializedString;
import com.fasterxml.jackson.core.util.ByteArrayBuilder;
import dev.firn.change.BulkChange;
import dev.firn.change.Change;
import dev.firn.change.ChangeOrigin;
import dev.firn.change.Column;
import dev.firn.change.MissingValue;
import dev.firn.change.TableSchema;
import dev.firn.change.ValueType;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A change as a row of its {@link ChangeLog}, with each value checked against its column's type.
 */
public final class ChangeLogRow {

  /** Beside a row's cells, if it has any: how many of its overflows leave no NULL. */
  public static final String APPROXIMATIONS = "approximations";

  private static final JsonFactory JSON = new JsonFactory();

  /** The characters that a VARCHAR column holds by default. */
  private static final int DEFAULT_TEXT = 16 * 1024 * 1024;

  /** The bytes that a BINARY column holds by default. */
  private static final int DEFAULT_BINARY = 8 * 1024 * 1024;

  private static final ChangeLogCell NULL = new ChangeLogCell("null", true);

  /** The names of the first cells, encoded once. */
  private static final SerializedString[] CELL_NAMES =
      IntStream.range(0, 1024)
          .mapToObj(id -> new SerializedString(ChangeLog.cellName(id)))
          .toArray(SerializedString[]::new);

  private record Printed(Instant time, String text) {}

  /** The changes of a range or a transaction share their time, and printing it is slow. */
  private static volatile Printed lastTime = new Printed(Instant.EPOCH, Instant.EPOCH.toString());

  private final ChangeLogEntry entry;
  private final Change change;
  private final List<Column> columns;
  private final @Nullable ChangeLogCell[] data;
  private final @Nullable ChangeLogCell[] before;
  private final String key;
  private final BulkChange.@Nullable Cascade cascade;
  private boolean shortened;

  public ChangeLogRow(ChangeLogEntry entry) {
    this.entry = entry;
    this.change = entry.change();
    this.columns = change.schema().columns();
    this.data = cells(entry.data());
    this.before = cells(entry.before());
    BulkChange bulk = change.bulk();
    this.cascade = bulk == null ? null : bulk.cascade();
    if (bulk == null) {
      this.key = entry.hasRowKey() ? key() : "";
    } else if (cascade != null) {
      this.key = CascadeRows.text(cascade.rule());
    } else {
      this.key = BulkShape.of(bulk, change.schema()).text();
    }
  }

  /** The row that stands for a record which was filtered out or set aside. */
  public static byte[] stub(long seq) {
    return withoutContents(seq, ChangeLog.STUB);
  }

  public static byte[] withoutContents(long seq, String op) {
    return "{\"SEQ\":%s,\"OP\":\"%s\"}".formatted(seq, op).getBytes(UTF_8);
  }

  /** The row as JSON, without as many of its largest values as keep it from landing. */
  public byte[] json(Predicate<byte[]> canLand) {
    byte[] json = write();
    while (json.length > ValueType.MOST_BYTES || !canLand.test(json)) {
      dropLargestValue();
      json = write();
    }
    return json;
  }

  /** Whether one of its values has overflowed and leaves a NULL. */
  public boolean hasNullOverflow() {
    for (ChangeLogCell cell : data) {
      if (cell != null && !cell.fits() && cell.approximation() == null) {
        return true;
      }
    }
    return false;
  }

  /** Whether a value was left out for its size. */
  public boolean shortened() {
    return shortened;
  }

  private @Nullable ChangeLogCell[] cells(Map<String, @Nullable Object> row) {
    @Nullable ChangeLogCell[] cells = new ChangeLogCell[row.isEmpty() ? 0 : columns.size()];
    for (int i = 0; i < cells.length; i++) {
      Column column = columns.get(i);
      Object value = row.get(column.name());
      if (value == null) {
        cells[i] = row.containsKey(column.name()) ? NULL : null;
        continue;
      }
      ChangeLogCell cell = ChangeLogCell.of(column.type(), value);
      boolean tooLong =
          column.type().kind() == ValueType.Kind.BINARY
              && binaryLength(cell.text()) > column.type().lengthened().precision();
      cells[i] = tooLong ? new ChangeLogCell(cell.text(), false) : cell;
    }
    return cells;
  }

  /** The ids of the columns whose values need more than the default length. */
  public List<Integer> longColumns() {
    return IntStream.range(0, data.length)
        .filter(i -> isLong(columns.get(i).type(), data[i]))
        .mapToObj(i -> columns.get(i).id())
        .toList();
  }

  private static boolean isLong(ValueType type, @Nullable ChangeLogCell cell) {
    String text = cell == null ? null : cell.fits() ? cell.text() : cell.approximation();
    if (text == null) {
      return false;
    }
    return switch (type.kind()) {
      // By its bytes, since a column from before Snowflake raised its limits may count those.
      case TEXT -> text.length() > DEFAULT_TEXT / 3 && text.getBytes(UTF_8).length > DEFAULT_TEXT;
      case BINARY -> binaryLength(text) > DEFAULT_BINARY;
      default -> false;
    };
  }

  private static int binaryLength(String base64) {
    return base64.length() / 4 * 3 - (base64.endsWith("==") ? 2 : base64.endsWith("=") ? 1 : 0);
  }

  private String key() {
    TableSchema schema = change.schema();
    RowKeyBuilder builder = new RowKeyBuilder(schema);
    for (int i = 0; i < columns.size(); i++) {
      ChangeLogCell cell = i < data.length ? data[i] : null;
      builder.set(i, cell == null || isNull(cell) ? null : cell);
      if (cell == null) {
        builder.requireUnneeded(i);
      }
    }
    return builder.build();
  }

  private void dropLargestValue() {
    @Nullable ChangeLogCell[] row = data;
    int place = -1;
    ChangeLogCell largest = null;
    for (@Nullable ChangeLogCell[] cells : List.of(data, before)) {
      for (int i = 0; i < cells.length; i++) {
        ChangeLogCell cell = cells[i];
        if (cell != null && (largest == null || cell.text().length() > largest.text().length())) {
          row = cells;
          place = i;
          largest = cell;
        }
      }
    }
    if (largest == null || (MissingValue.isText(largest.text()) && !largest.fits())) {
      throw new IllegalArgumentException("the row is too large to load even without its values");
    }
    row[place] = leftOut(largest);
  }

  private ChangeLogCell leftOut(ChangeLogCell cell) {
    shortened = true;
    return new ChangeLogCell(
        MissingValue.tooLarge(cell.text().length(), "Snowflake; the dead letters have the change")
            .text(),
        false);
  }

  private byte[] write() {
    ByteArrayBuilder bytes = new ByteArrayBuilder(512);
    try (JsonGenerator out = JSON.createGenerator(bytes)) {
      ChangeOrigin origin = change.origin();
      out.writeStartObject();
      out.writeNumberField("SEQ", change.seq());
      out.writeStringField("OP", cascade == null ? change.op().letter() : CascadeRows.RECORD);
      out.writeStringField("CHANGED_AT", text(origin.time()));
      if (origin.transaction() != null) {
        out.writeStringField("TX", origin.transaction());
      }
      if (origin.position() != null) {
        out.writeStringField("POSITION", origin.position());
      }
      out.writeNumberField("SCHEMA_VERSION", change.schema().tableVersion());
      out.writeStringField("ROW_KEY", key);
      writeCells(out, "DATA", data);
      writeCells(out, "BEFORE", before);
      if (change.bulk() != null) {
        writeOperands(out, change.bulk());
      }
      int overflows = 0;
      boolean lacksColumns = false;
      for (ChangeLogCell cell : data) {
        lacksColumns |= cell == null;
        overflows += cell != null && !cell.fits() ? 1 : 0;
      }
      out.writeBooleanField(
          "PARTIAL",
          change.schema().lacksColumns() || (entry.keepsAbsentColumns() && lacksColumns));
      out.writeNumberField("OVERFLOWS", entry.setsValues() ? overflows : 0);
      out.writeEndObject();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes.toByteArray();
  }

  private static String text(Instant time) {
    Printed last = lastTime;
    if (!last.time().equals(time)) {
      last = new Printed(time, time.truncatedTo(ChronoUnit.MICROS).toString());
      lastTime = last;
    }
    return last.text();
  }

  /** Each column's array is inside another, as an overflow's text is, so that no view casts it. */
  private void writeOperands(JsonGenerator out, BulkChange bulk) throws IOException {
    out.writeObjectFieldStart("BEFORE");
    for (var column : BulkShape.operands(bulk, change.schema()).entrySet()) {
      out.writeArrayFieldStart(ChangeLog.cellName(column.getKey()));
      out.writeArray(column.getValue().toArray(String[]::new), 0, column.getValue().size());
      out.writeEndArray();
    }
    if (cascade != null) {
      out.writeNumberField(CascadeRows.CASCADE, cascade.id());
      out.writeNumberField(CascadeRows.EFFECT, cascade.effect());
      out.writeNumberField(CascadeRows.CAUSE, cascade.cause());
      out.writeNumberField(CascadeRows.SINCE, cascade.since());
    }
    out.writeEndObject();
  }

  private void writeCells(JsonGenerator out, String field, @Nullable ChangeLogCell[] cells)
      throws IOException {
    if (cells.length == 0) {
      return;
    }
    out.writeObjectFieldStart(field);
    int approximations = 0;
    for (int i = 0; i < cells.length; i++) {
      ChangeLogCell cell = cells[i];
      if (cell == null) {
        continue;
      }
      int id = columns.get(i).id();
      out.writeFieldName(
          id < CELL_NAMES.length ? CELL_NAMES[id] : new SerializedString(ChangeLog.cellName(id)));
      if (isNull(cell)) {
        out.writeNull();
      } else if (cell.fits()) {
        out.writeString(cell.text());
      } else if (cell.approximation() == null) {
        out.writeArray(new String[] {cell.text()}, 0, 1);
      } else {
        out.writeArray(new String[] {cell.text(), cell.approximation()}, 0, 2);
        approximations++;
      }
    }
    if (approximations > 0) {
      out.writeNumberField(APPROXIMATIONS, approximations);
    }
    out.writeEndObject();
  }

  @SuppressWarnings("ReferenceEquality") // The text "null" is a value.
  private static boolean isNull(ChangeLogCell cell) {
    return cell == NULL;
  }
}
