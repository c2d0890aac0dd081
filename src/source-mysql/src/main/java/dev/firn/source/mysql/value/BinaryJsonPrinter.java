package dev.firn.source.mysql.value;

import com.fasterxml.jackson.core.io.NumberOutput;
import com.github.shyiko.mysql.binlog.event.deserialization.ColumnType;
import dev.firn.change.TextBuffer;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.Base64;
import java.util.List;

/**
 * Prints MySQL's binary JSON letter for letter as the server does, since a row without a key is
 * known by its text. Debezium's printer spells numbers, times and spaces in its own way.
 */
final class BinaryJsonPrinter {

  private static final int LITERAL = 4;
  private static final int INT16 = 5;
  private static final int UINT16 = 6;
  private static final int INT32 = 7;
  private static final int UINT32 = 8;

  /** The server turns to an exponent beyond this many zeros, or this many characters. */
  private static final int PLAIN_DIGITS = 15;

  private static final int PLAIN_WIDTH = 34;

  private static final List<String> LITERALS = List.of("null", "true", "false");
  private static final Base64.Encoder BASE64 = Base64.getMimeEncoder(76, new byte[] {'\n'});

  private final BinlogBytes in;
  private final TextBuffer out;

  private BinaryJsonPrinter(byte[] document, TextBuffer out) {
    this.in = new BinlogBytes(document);
    this.out = out;
  }

  static void print(byte[] document, TextBuffer out) {
    if (document.length == 0) {
      out.writeAscii("null");
      return;
    }
    BinaryJsonPrinter json = new BinaryJsonPrinter(document, out);
    json.value(json.in.readByte());
  }

  private void value(int type) {
    switch (type) {
      case 0, 1 -> container(true, type == 0 ? 2 : 4);
      case 2, 3 -> container(false, type == 2 ? 2 : 4);
      case LITERAL -> out.writeAscii(LITERALS.get(in.readByte()));
      case INT16 -> out.writeNumber(in.readSignedLittleEndian(2));
      case UINT16 -> out.writeNumber(in.readLittleEndian(2));
      case INT32 -> out.writeNumber(in.readSignedLittleEndian(4));
      case UINT32 -> out.writeNumber(in.readLittleEndian(4));
      case 9 -> out.writeNumber(in.readLittleEndian(8));
      case 10 -> out.writeAscii(Long.toUnsignedString(in.readLittleEndian(8)));
      case 11 -> out.writeAscii(number(Double.longBitsToDouble(in.readLittleEndian(8))));
      case 12 -> string(length());
      case 15 -> opaque(in.readByte(), length());
      default ->
          throw new IllegalStateException("The binlog has a JSON value of unknown type " + type);
    }
  }

  private void container(boolean object, int word) {
    int start = in.position();
    int count = (int) in.readLittleEndian(word);
    int keys = start + 2 * word;
    int values = keys + (object ? count * (word + 2) : 0);
    out.write(object ? '{' : '[');
    for (int i = 0; i < count; i++) {
      out.writeAscii(i == 0 ? "" : ", ");
      if (object) {
        in.seek(keys + i * (word + 2));
        int offset = (int) in.readLittleEndian(word);
        int length = (int) in.readLittleEndian(2);
        in.seek(start + offset);
        string(length);
        out.writeAscii(": ");
      }
      in.seek(values + i * (word + 1));
      int type = in.readByte();
      boolean inlined = type >= LITERAL && type <= (word == 2 ? UINT16 : UINT32);
      if (!inlined) {
        in.seek(start + (int) in.readLittleEndian(word));
      }
      value(type);
    }
    out.write(object ? '}' : ']');
  }

  private void opaque(int code, int length) {
    ColumnType type = ColumnType.byCode(code);
    if (type == ColumnType.NEWDECIMAL) {
      int precision = in.readByte();
      int scale = in.readByte();
      BinlogDecimals.print(in, precision, scale, out);
    } else if (type == ColumnType.VAR_STRING) {
      string(length);
    } else {
      out.write('"');
      if (type == ColumnType.DATE) {
        BinlogTemporals.packedDate(in.readLittleEndian(8), out);
      } else if (type == ColumnType.DATETIME || type == ColumnType.TIMESTAMP) {
        BinlogTemporals.packedDatetime(in.readLittleEndian(8), out);
      } else if (type == ColumnType.TIME) {
        BinlogTemporals.packedTime(in.readLittleEndian(8), false, out);
      } else {
        String lines = BASE64.encodeToString(in.readBytes(length));
        out.writeAscii("base64:type" + code + ":" + lines.replace("\n", "\\n"));
      }
      out.write('"');
    }
  }

  private int length() {
    int length = 0;
    for (int shift = 0; ; shift += 7) {
      int part = in.readByte();
      length |= (part & 0x7F) << shift;
      if (part < 0x80) {
        return length;
      }
    }
  }

  private void string(int length) {
    byte[] bytes = in.data();
    int start = in.pass(length);
    if (out.tryWriteJsonString(bytes, start, length)) {
      return;
    }
    out.write('"');
    for (int at = start; at < start + length; at++) {
      int c = bytes[at] & 0xFF;
      int escape = "\"\\\b\f\n\r\t".indexOf(c);
      if (escape >= 0) {
        out.write('\\');
        out.write("\"\\bfnrt".charAt(escape));
      } else if (c < ' ') {
        out.writeAscii("\\u%04x".formatted(c));
      } else {
        out.write(c);
      }
    }
    out.write('"');
  }

  private static String number(double value) {
    String plain = NumberOutput.toString(value, true);
    if (Double.isFinite(value) && plain.indexOf('E') < 0) {
      return plain;
    }
    String sign = Math.copySign(1, value) < 0 ? "-" : "";
    double magnitude = Math.abs(value);
    BigDecimal shortest =
        new BigDecimal(NumberOutput.toString(magnitude, true)).stripTrailingZeros();
    // Java's shortest form has two digits where one would do, as in 4.9E-324.
    BigDecimal rounded = shortest.precision() == 2 ? shortest.round(new MathContext(1)) : shortest;
    shortest = rounded.doubleValue() == magnitude ? rounded : shortest;
    String digits = shortest.unscaledValue().toString();
    int point = digits.length() - shortest.scale();
    if (point > -PLAIN_DIGITS
        && (point <= PLAIN_DIGITS || digits.length() > point)
        && sign.length() + shortest.toPlainString().length() <= PLAIN_WIDTH) {
      return sign + shortest.toPlainString() + (shortest.scale() > 0 ? "" : ".0");
    }
    String fraction = digits.length() > 1 ? "." + digits.substring(1) : "";
    return sign + digits.charAt(0) + fraction + "e" + (point - 1);
  }
}
