package dev.firn.source.mysql.value;

import com.fasterxml.jackson.core.io.NumberOutput;
import com.github.shyiko.mysql.binlog.event.deserialization.AbstractRowsEventDataDeserializer;
import com.github.shyiko.mysql.binlog.event.deserialization.ColumnType;
import java.math.BigDecimal;
import java.math.MathContext;
import java.nio.charset.StandardCharsets;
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

  private static final Base64.Encoder BASE64 = Base64.getMimeEncoder(76, new byte[] {'\n'});

  private final BinlogBytes in;
  private final StringBuilder out = new StringBuilder();

  private BinaryJsonPrinter(byte[] document) {
    this.in = new BinlogBytes(document);
  }

  static String print(byte[] document) {
    if (document.length == 0) {
      return "null";
    }
    BinaryJsonPrinter json = new BinaryJsonPrinter(document);
    json.value(json.in.readByte());
    return json.out.toString();
  }

  private void value(int type) {
    switch (type) {
      case 0, 1 -> container(true, type == 0 ? 2 : 4);
      case 2, 3 -> container(false, type == 2 ? 2 : 4);
      case LITERAL -> out.append(List.of("null", "true", "false").get(in.readByte()));
      case INT16 -> out.append(in.readSignedLittleEndian(2));
      case UINT16 -> out.append(in.readLittleEndian(2));
      case INT32 -> out.append(in.readSignedLittleEndian(4));
      case UINT32 -> out.append(in.readLittleEndian(4));
      case 9 -> out.append(in.readLittleEndian(8));
      case 10 -> out.append(Long.toUnsignedString(in.readLittleEndian(8)));
      case 11 -> out.append(number(Double.longBitsToDouble(in.readLittleEndian(8))));
      case 12 -> string(in.text(length(), StandardCharsets.UTF_8));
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
    out.append(object ? '{' : '[');
    for (int i = 0; i < count; i++) {
      out.append(i == 0 ? "" : ", ");
      if (object) {
        in.seek(keys + i * (word + 2));
        int offset = (int) in.readLittleEndian(word);
        int length = (int) in.readLittleEndian(2);
        in.seek(start + offset);
        string(in.text(length, StandardCharsets.UTF_8));
        out.append(": ");
      }
      in.seek(values + i * (word + 1));
      int type = in.readByte();
      boolean inlined = type >= LITERAL && type <= (word == 2 ? UINT16 : UINT32);
      if (!inlined) {
        in.seek(start + (int) in.readLittleEndian(word));
      }
      value(type);
    }
    out.append(object ? '}' : ']');
  }

  private void opaque(int code, int length) {
    ColumnType type = ColumnType.byCode(code);
    if (type == ColumnType.NEWDECIMAL) {
      int precision = in.readByte();
      int scale = in.readByte();
      out.append(
          AbstractRowsEventDataDeserializer.asBigDecimal(precision, scale, in.readBytes(length - 2))
              .toPlainString());
    } else if (type == ColumnType.DATE) {
      string(BinlogTemporals.packedDatetime(in.readLittleEndian(8)).substring(0, 10));
    } else if (type == ColumnType.DATETIME || type == ColumnType.TIMESTAMP) {
      string(BinlogTemporals.packedDatetime(in.readLittleEndian(8)));
    } else if (type == ColumnType.TIME) {
      string(BinlogTemporals.packedTime(in.readLittleEndian(8)));
    } else if (type == ColumnType.VAR_STRING) {
      string(in.text(length, StandardCharsets.UTF_8));
    } else {
      string("base64:type" + code + ":" + BASE64.encodeToString(in.readBytes(length)));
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

  private void string(String text) {
    out.append('"');
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      if (c >= ' ' && c != '"' && c != '\\') {
        out.append(c);
      } else {
        int escape = "\"\\\b\f\n\r\t".indexOf(c);
        out.append('\\')
            .append(escape >= 0 ? "\"\\bfnrt".charAt(escape) : "u%04x".formatted((int) c));
      }
    }
    out.append('"');
  }

  private static String number(double value) {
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
