package dev.firn.warehouse.changelog;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.io.NumberInput;
import dev.firn.change.Op;
import dev.firn.change.TableSchema;
import dev.firn.change.TextBuffer;
import dev.firn.change.ValueType;
import dev.firn.change.scalar.DecimalText;
import dev.firn.warehouse.changelog.ScannedChange.Spans;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * Writes the row that {@link ChangeLogRow} would, by copying a change's bytes. It takes only a
 * plain change: one of a single row, with its key, whose values all fit. Not safe for several
 * threads.
 */
public final class PlainRowWriter {
  /** Twice this, for a delete that keeps its row before, is sure to fit in a request. */
  private static final int LARGEST_CHANGE = 1_500_000;

  private static final int MICROS_A_SECOND = 1_000_000;
  private static final byte[] SEQ = ascii("{\"SEQ\":");
  private static final byte[] OP = ascii(",\"OP\":\"");
  private static final byte[] TX = ascii(",\"TX\":");
  private static final byte[] POSITION = ascii(",\"POSITION\":");
  private static final byte[] DATA = ascii(",\"DATA\":");
  private static final byte[] BEFORE = ascii(",\"BEFORE\":");
  private static final byte[] WHOLE = ascii(",\"PARTIAL\":false,\"OVERFLOWS\":0}");
  private static final byte[] PARTIAL = ascii(",\"PARTIAL\":true,\"OVERFLOWS\":0}");

  private final ValueType[] types;
  private final byte[][] cellNames;
  private final byte[] versionAndKeyName;
  private final boolean keepsBefore;
  private final boolean isProjection;
  private final RowKeyBuilder key;
  private final TextBuffer out = new TextBuffer();
  private byte[] unescaped = {};

  // The last change's time, up to its fraction.
  private long second = Long.MIN_VALUE;
  private byte[] changedAt = {};

  /**
   * @param keepsBefore whether the table's change log has the row before each change
   */
  public PlainRowWriter(TableSchema schema, boolean keepsBefore) {
    this.keepsBefore = keepsBefore;
    isProjection = schema.lacksColumns();
    types = new ValueType[schema.columns().size()];
    cellNames = new byte[types.length][];
    for (int i = 0; i < types.length; i++) {
      types[i] = schema.columns().get(i).type();
      cellNames[i] = ascii('"' + ChangeLog.cellName(schema.columns().get(i).id()) + "\":");
    }
    versionAndKeyName = ascii(",\"SCHEMA_VERSION\":" + schema.tableVersion() + ",\"ROW_KEY\":");
    key = new RowKeyBuilder(schema);
  }

  /** Null if the change is not plain. */
  public byte @Nullable [] write(ScannedChange change, long seq) {
    Op op = change.op;
    Spans data = op == Op.DELETE ? change.before : change.after;
    int present = data.count();
    boolean lacksColumns = present < types.length;
    if (op == Op.TRUNCATE
        || op == Op.BULK
        || present == 0
        || (lacksColumns && op != Op.UPDATE && op != Op.DELETE)
        || change.json.length > LARGEST_CHANGE) {
      return null;
    }
    out.truncate(0);
    out.write(SEQ);
    out.writeNumber(seq);
    out.write(OP);
    out.writeAscii(op.letter());
    writeTime(change.micros);
    writeOrigin(TX, change, ScannedChange.TRANSACTION);
    writeOrigin(POSITION, change, ScannedChange.POSITION);
    out.write(versionAndKeyName);
    if (!writeKey(change.json, data)
        || !writeCells(DATA, change.json, data)
        || (keepsBefore
            && change.before.count() > 0
            && !writeCells(BEFORE, change.json, change.before))) {
      return null;
    }
    out.write(isProjection || (lacksColumns && op == Op.UPDATE) ? PARTIAL : WHOLE);
    return out.take();
  }

  /** As {@link Instant#toString} does, which costs more than all the rest of a row. */
  private void writeTime(long micros) {
    if (Math.floorDiv(micros, MICROS_A_SECOND) != second) {
      second = Math.floorDiv(micros, MICROS_A_SECOND);
      changedAt = ascii("\",\"CHANGED_AT\":\"" + Instant.ofEpochSecond(second));
    }
    out.write(changedAt, 0, changedAt.length - "Z".length());
    int fraction = Math.floorMod(micros, MICROS_A_SECOND);
    if (fraction > 0) {
      boolean wholeMillis = fraction % 1000 == 0;
      out.write('.');
      out.writePadded(wholeMillis ? fraction / 1000 : fraction, wholeMillis ? 3 : 6);
    }
    out.write('Z');
    out.write('"');
  }

  private void writeOrigin(byte[] name, ScannedChange change, int part) {
    if (change.origin.has(part)) {
      int from = change.origin.from(part);
      out.write(name);
      out.write(change.json, from, change.origin.to(part) - from);
    }
  }

  /** A value of another type gives a key that is never used, since its cell does not fit. */
  private boolean writeKey(byte[] json, Spans row) {
    for (int index : key.columns()) {
      int from = row.from(index);
      int to = row.to(index);
      if (!row.has(index)) {
        return false;
      } else if (json[from] == 'n') {
        key.set(index, null);
      } else if (json[from] == '"') {
        int length = unescape(json, from, to);
        key.set(index, unescaped, 0, length);
      } else if (types[index].kind() == ValueType.Kind.FLOAT && isNumber(json[from])) {
        key.set(index, floatCell(types[index], json, from, to));
      } else {
        key.set(index, json, from, to);
      }
    }
    byte[] text = key.build().getBytes(UTF_8);
    return out.tryWriteJsonString(text, 0, text.length);
  }

  private boolean writeCells(byte[] name, byte[] json, Spans row) {
    out.write(name);
    char separator = '{';
    for (int i = 0; i < types.length; i++) {
      if (row.has(i)) {
        out.write(separator);
        out.write(cellNames[i]);
        separator = ',';
        if (!writeCell(types[i], json, row.from(i), row.to(i))) {
          return false;
        }
      }
    }
    out.write('}');
    return true;
  }

  private boolean writeCell(ValueType type, byte[] json, int from, int to) {
    if (json[from] == '"' || json[from] == 'n') {
      out.write(json, from, to - from);
      return json[from] == 'n' || stringFits(type, json, from, to);
    }
    boolean fits =
        switch (type.kind()) {
          case BOOLEAN -> !isNumber(json[from]);
          case INTEGER ->
              type.natural() == null
                  ? isInteger(json, from, to)
                  : CellFormats.fits(type, json, from, to);
          case FLOAT -> isNumber(json[from]);
          case DECIMAL, TEXT, BINARY, DATE, TIME, TIMESTAMP, INSTANT, JSON -> false;
        };
    out.write('"');
    if (fits
        && type.kind() == ValueType.Kind.FLOAT
        && !DecimalText.isAsJavaPrints(json, from, to)) {
      out.writeAscii(floatCell(type, json, from, to).text());
    } else {
      out.write(json, from, to - from);
    }
    out.write('"');
    return fits;
  }

  private boolean stringFits(ValueType type, byte[] json, int from, int to) {
    if (type.kind() != ValueType.Kind.JSON) {
      // Text fits whatever it holds, and no other type's form has a backslash.
      return CellFormats.fits(type, json, from + 1, to - 1);
    }
    int length = unescape(json, from, to);
    return CellFormats.fits(type, unescaped, 0, length);
  }

  private int unescape(byte[] json, int from, int to) {
    if (unescaped.length < to - from) {
      unescaped = new byte[2 * (to - from)];
    }
    return JsonBytes.unescape(json, from + 1, to - 1, unescaped);
  }

  private static boolean isNumber(byte first) {
    return first <= '9';
  }

  /** Minus zero would lose its sign on its way through a Java integer. */
  private static boolean isInteger(byte[] json, int from, int to) {
    return to - from <= ValueType.MOST_DIGITS
        && JsonBytes.endOfInteger(json, from, to) == to
        && !(json[from] == '-' && json[from + 1] == '0');
  }

  private static ChangeLogCell floatCell(ValueType type, byte[] json, int from, int to) {
    String digits = new String(json, from, to - from, US_ASCII);
    // Without a fraction it is read as an integer, which has no minus zero.
    return ChangeLogCell.of(type, digits.equals("-0") ? 0 : NumberInput.parseDouble(digits, true));
  }

  private static byte[] ascii(String text) {
    return text.getBytes(US_ASCII);
  }
}
