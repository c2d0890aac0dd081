package dev.firn.buffer.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import com.fasterxml.jackson.core.io.NumberOutput;
import dev.firn.change.ArrayRow;
import dev.firn.change.Op;
import dev.firn.change.TableSchema;
import dev.firn.change.TextBuffer;
import dev.firn.change.ValueType;
import dev.firn.warehouse.changelog.JsonBytes;
import dev.firn.warehouse.changelog.ScannedChange;
import dev.firn.warehouse.changelog.ScannedChange.Spans;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.util.Base64;
import org.apache.avro.AvroRuntimeException;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.DecoderFactory;

/** Writes the values of an {@link AvroEnvelope} as JSON, one after another and with no tree. */
final class AvroEnvelopeScanner {
  private static final long MICROS_A_DAY = 86_400_000_000L;

  private final TableSchema schema;
  private final ArrayRow.ColumnIndex columns;
  private final TextBuffer out = new TextBuffer();
  private BinaryDecoder in = DecoderFactory.get().binaryDecoder(new byte[0], null);
  private int recordBytes;

  AvroEnvelopeScanner(TableSchema schema) {
    this.schema = schema;
    this.columns = ArrayRow.ColumnIndex.of(schema);
  }

  /** False if it is left to {@link EnvelopeReader}. */
  boolean scan(byte[] value, ScannedChange change) {
    int start = RegistryFraming.HEADER_BYTES;
    in = DecoderFactory.get().binaryDecoder(value, start, value.length - start, in);
    recordBytes = value.length;
    out.truncate(0);
    try {
      boolean hasBefore = readRow(change.before);
      boolean hasAfter = readRow(change.after);
      readSource(change);
      change.op = Op.of(readText());
      if (isPresent()) {
        in.readLong();
      }
      for (long left = in.readLong(); left != 0; left = left > 1 ? left - 1 : in.readLong()) {
        String name = readText();
        boolean isBefore = name.startsWith("before.");
        require(left > 0 && (isBefore ? hasBefore : hasAfter && name.startsWith("after.")));
        readExact(isBefore ? change.before : change.after, name.substring(name.indexOf('.') + 1));
      }
    } catch (IOException | AvroRuntimeException | IllegalArgumentException | DateTimeException e) {
      return false;
    }
    change.json = out.take();
    return true;
  }

  private boolean readRow(Spans row) throws IOException {
    row.clear();
    if (!isPresent()) {
      return false;
    }
    for (int column = 0; column < schema.columns().size(); column++) {
      int from = out.size();
      if (isPresent()) {
        readValue(schema.columns().get(column).type());
      } else {
        out.writeAscii("null");
      }
      row.set(column, from, out.size());
    }
    return true;
  }

  private void readValue(ValueType type) throws IOException {
    switch (type.kind()) {
      case INTEGER -> out.writeNumber(in.readLong());
      case BOOLEAN -> out.writeAscii(Boolean.toString(in.readBoolean()));
      case TEXT, JSON -> readString();
      case FLOAT -> {
        double number = in.readDouble();
        require(Double.isFinite(number));
        out.writeAscii(NumberOutput.toString(number, true));
      }
      case DECIMAL, BINARY, DATE, TIME, TIMESTAMP, INSTANT -> {
        out.write('"');
        readUnquoted(type);
        out.write('"');
      }
    }
  }

  private void readUnquoted(ValueType type) throws IOException {
    switch (type.kind()) {
      case DECIMAL ->
          out.writeAscii(new BigDecimal(new BigInteger(readBytes()), type.scale()).toPlainString());
      case BINARY -> out.write(Base64.getEncoder().encode(readBytes()));
      case DATE -> writeDate(in.readInt());
      case TIME -> writeTime(in.readLong());
      default -> {
        long micros = in.readLong();
        writeDate(Math.floorDiv(micros, MICROS_A_DAY));
        out.write('T');
        writeTime(Math.floorMod(micros, MICROS_A_DAY));
        out.writeAscii(type.kind() == ValueType.Kind.INSTANT ? "Z" : "");
      }
    }
  }

  private void writeDate(long days) {
    out.writeAscii(LocalDate.ofEpochDay(days).toString());
  }

  private void writeTime(long micros) {
    require(micros >= 0 && micros < MICROS_A_DAY);
    int seconds = (int) (micros / 1_000_000);
    out.writePadded(seconds / 3600, 2);
    out.write(':');
    out.writePadded(seconds / 60 % 60, 2);
    out.write(':');
    out.writePadded(seconds % 60, 2);
    out.writeFraction((int) (micros % 1_000_000));
  }

  private void readSource(ScannedChange change) throws IOException {
    for (int name = 0; name < 3; name++) {
      readText();
    }
    in.readLong();
    change.micros = in.readLong();
    readOptional(change.origin, ScannedChange.TRANSACTION);
    readOptional(change.origin, ScannedChange.POSITION);
  }

  private void readOptional(Spans origin, int part) throws IOException {
    origin.remove(part);
    if (isPresent()) {
      int from = out.size();
      readString();
      origin.set(part, from, out.size());
    }
  }

  /** A string that stands for the field's value, or nothing for a column that is absent. */
  private void readExact(Spans row, String name) throws IOException {
    int column = columns.indexOf(name);
    byte[] json = readBytes();
    require(column >= 0);
    if (json.length == 0) {
      row.remove(column);
    } else {
      require(JsonBytes.endOfString(json, 0, json.length) == json.length);
      row.set(column, out.size(), out.size() + json.length);
      out.write(json);
    }
  }

  private void readString() throws IOException {
    byte[] utf8 = readBytes();
    if (!out.tryWriteJsonString(utf8, 0, utf8.length)) {
      out.write('"');
      out.write(
          new String(JsonStringEncoder.getInstance().quoteAsString(text(utf8))).getBytes(UTF_8));
      out.write('"');
    }
  }

  private String readText() throws IOException {
    return text(readBytes());
  }

  private static String text(byte[] utf8) {
    String text = StrictUtf8.decode(utf8);
    if (text == null) {
      throw new IllegalArgumentException();
    }
    return text;
  }

  private byte[] readBytes() throws IOException {
    long length = in.readLong();
    require(length >= 0 && length <= recordBytes);
    byte[] bytes = new byte[(int) length];
    in.readFixed(bytes);
    return bytes;
  }

  private boolean isPresent() throws IOException {
    int branch = in.readIndex();
    require(branch == 0 || branch == 1);
    return branch == 1;
  }

  private static void require(boolean plain) {
    if (!plain) {
      throw new IllegalArgumentException();
    }
  }
}
