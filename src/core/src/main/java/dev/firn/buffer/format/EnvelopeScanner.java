package dev.firn.buffer.format;

import static dev.firn.warehouse.changelog.JsonBytes.INVALID;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import dev.firn.change.Op;
import dev.firn.change.TableId;
import dev.firn.change.TableSchema;
import dev.firn.warehouse.changelog.JsonBytes;
import dev.firn.warehouse.changelog.ScannedChange;
import dev.firn.warehouse.changelog.ScannedChange.Spans;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Finds the values in one table's envelopes without decoding them. It knows only the very layout
 * that capture writes, and leaves any other to {@link EnvelopeReader}. Not safe for several
 * threads.
 */
public final class EnvelopeScanner {
  private static final byte[] BEFORE = utf8("{\"before\":");
  private static final byte[] AFTER = utf8(",\"after\":");
  private static final byte[] NULL = utf8("null");
  private static final byte[] MICROS = utf8(",\"ts_us\":");
  private static final byte[] TRANSACTION = utf8(",\"transaction\":");
  private static final byte[] POSITION = utf8(",\"position\":");
  private static final byte[] OP = utf8("},\"op\":\"");
  private static final byte[] MILLIS = utf8("\",\"ts_ms\":");
  private static final Op[] OPS = Op.values();

  /** Far below the length at which a parser refuses one. */
  private static final int LONGEST_NUMBER = 100;

  private final TableSchema schema;
  private final byte[][] columnNames;
  private final byte[] sourceUpToMillis;
  private final ScannedChange change;
  private @Nullable AvroEnvelopeScanner avro;
  private byte[] json = {};
  private int at;

  public EnvelopeScanner(TableSchema schema) {
    this.schema = schema;
    columnNames = new byte[schema.columns().size()][];
    Arrays.setAll(columnNames, i -> utf8(quoted(schema.columns().get(i).name()) + ":"));
    TableId table = schema.table();
    sourceUpToMillis =
        utf8(
            (",\"source\":{\"name\":" + quoted(table.source()))
                + (",\"schema\":" + quoted(table.schema()))
                + (",\"table\":" + quoted(table.table()))
                + ",\"ts_ms\":");
    change = new ScannedChange(columnNames.length);
  }

  /** Takes Avro too. Null for another layout; otherwise valid until the next call. */
  public @Nullable ScannedChange scan(byte[] value) {
    if (RegistryFraming.isFramed(value)) {
      avro = avro == null ? new AvroEnvelopeScanner(schema) : avro;
      return avro.scan(value, change) ? change : null;
    }
    json = value;
    at = 0;
    change.json = value;
    boolean known =
        take(BEFORE)
            && takeRow(change.before)
            && take(AFTER)
            && takeRow(change.after)
            && takeSource()
            && take(OP)
            && takeOp()
            && take(MILLIS)
            && takeNumber() != INVALID
            && take('}');
    return known ? change : null;
  }

  private boolean takeRow(Spans row) {
    row.clear();
    if (!take('{')) {
      return take(NULL);
    }
    for (int column = 0; column < columnNames.length; column++) {
      if (take(columnNames[column])) {
        int end = JsonBytes.endOfScalar(json, at, json.length);
        if (end == INVALID || (end - at > LONGEST_NUMBER && json[at] != '"')) {
          return false;
        }
        row.set(column, at, end);
        at = end;
        if (!take(',')) {
          return take('}');
        }
      }
    }
    return false;
  }

  private boolean takeSource() {
    if (!take(sourceUpToMillis) || takeNumber() == INVALID || !take(MICROS)) {
      return false;
    }
    change.micros = takeNumber();
    return change.micros != INVALID
        && takeOptional(TRANSACTION, ScannedChange.TRANSACTION)
        && takeOptional(POSITION, ScannedChange.POSITION);
  }

  private boolean takeOptional(byte[] name, int part) {
    if (!take(name)) {
      change.origin.remove(part);
      return true;
    }
    int from = at;
    at = JsonBytes.endOfString(json, from, json.length);
    change.origin.set(part, from, at);
    return at != INVALID;
  }

  private boolean takeOp() {
    for (Op op : OPS) {
      if (take(op.letter().charAt(0))) {
        change.op = op;
        return true;
      }
    }
    return false;
  }

  /** Only one above zero that is sure to fit a long. */
  private long takeNumber() {
    int from = at;
    long number = 0;
    for (; at < json.length && json[at] >= '0' && json[at] <= '9'; at++) {
      number = 10 * number + json[at] - '0';
    }
    return at > from && at - from <= 18 && json[from] != '0' ? number : INVALID;
  }

  private boolean take(char expected) {
    boolean found = at < json.length && json[at] == expected;
    at += found ? 1 : 0;
    return found;
  }

  private boolean take(byte[] expected) {
    int end = at + expected.length;
    boolean found =
        end <= json.length && Arrays.equals(json, at, end, expected, 0, expected.length);
    at = found ? end : at;
    return found;
  }

  private static String quoted(String text) {
    return '"' + new String(JsonStringEncoder.getInstance().quoteAsString(text)) + '"';
  }

  private static byte[] utf8(String text) {
    return text.getBytes(UTF_8);
  }
}
