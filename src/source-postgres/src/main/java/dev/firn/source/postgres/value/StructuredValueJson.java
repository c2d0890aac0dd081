package dev.firn.source.postgres.value;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import dev.firn.change.ApproximateValue;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HexFormat;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Turns PostgreSQL's text for arrays, composites, hstore and geometry into JSON, as to_json does.
 */
final class StructuredValueJson {

  private static final int EWKB_SRID_FLAG = 0x20000000;
  private static final int EWKB_HEADER = 5;

  private final String text;
  private final StringBuilder json;
  private int at;
  private boolean droppedBounds;

  private StructuredValueJson(String text, StringBuilder json) {
    this.text = text;
    this.json = json;
  }

  /** JSON has no place for an array's bounds, so a value with unusual ones also keeps its text. */
  static Object of(PgType type, String text) {
    StringBuilder json = new StringBuilder(text.length() + 16);
    StructuredValueJson document = new StructuredValueJson(text, json);
    document.value(type);
    return document.droppedBounds ? new ApproximateValue(json.toString(), text) : json.toString();
  }

  private void value(PgType type) {
    switch (type.form()) {
      case INTEGER, JSON -> json.append(text);
      case NUMERIC, FLOAT -> number();
      case BOOLEAN -> json.append(text.equals("t"));
      case TIMESTAMP -> string(text.replaceFirst(" ", "T"));
      case TIMESTAMPTZ -> string(text.replaceFirst(" ", "T").replace("+00", "+00:00"));
      case ARRAY -> array(type.fields().get(0));
      case COMPOSITE -> composite(type.fields());
      case HSTORE -> hstore();
      case GEOMETRY -> geometry();
      case MONEY, BYTEA, DATE, TIME, VECTOR, TEXT -> string(text);
    }
  }

  private void number() {
    if (Character.isDigit(text.charAt(text.length() - 1))) {
      json.append(text);
    } else {
      string(text);
    }
  }

  private void array(PgType.Field element) {
    char delimiter = element.name().charAt(0);
    // Bounds like [0:2]= come first where they are not the usual ones.
    at = text.indexOf('{');
    droppedBounds = at > 0;
    while (at >= 0 && at < text.length()) {
      char next = text.charAt(at);
      if (next == '{' || next == '}' || next == delimiter) {
        json.append(next == '{' ? '[' : next == '}' ? ']' : ',');
        at++;
      } else {
        String item = item(delimiter, '}');
        nested(element.type(), next != '"' && item.equals("NULL") ? null : item);
      }
    }
  }

  private void composite(List<PgType.Field> fields) {
    json.append('{');
    for (int i = 0; i < fields.size(); i++) {
      json.append(i == 0 ? "" : ",");
      string(fields.get(i).name());
      json.append(':');
      int start = ++at;
      String item = item(',', ')');
      nested(fields.get(i).type(), at <= start ? null : item);
    }
    json.append('}');
  }

  private void hstore() {
    json.append('{');
    while (at < text.length()) {
      json.append(at == 0 ? "" : ",");
      string(item('=', '='));
      json.append(':');
      at += "=>".length();
      boolean quoted = text.charAt(at) == '"';
      String item = item(',', ',');
      nested(PgType.TEXT, quoted ? item : null);
      at += ", ".length();
    }
    json.append('}');
  }

  /** PostGIS prints extended WKB, which has the SRID after its header. */
  private void geometry() {
    byte[] bytes = HexFormat.of().parseHex(text);
    ByteBuffer ewkb =
        ByteBuffer.wrap(bytes)
            .order(bytes[0] == 0 ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN);
    boolean hasSrid = (ewkb.getInt(1) & EWKB_SRID_FLAG) != 0;
    int srid = hasSrid ? ewkb.getInt(EWKB_HEADER) : 0;
    ewkb.putInt(1, ewkb.getInt(1) & ~EWKB_SRID_FLAG);
    json.append("{\"wkb\":\"");
    HexFormat.of().formatHex(json, bytes, 0, EWKB_HEADER);
    HexFormat.of()
        .formatHex(json, bytes, EWKB_HEADER + (hasSrid ? Integer.BYTES : 0), bytes.length);
    json.append("\",\"srid\":").append(srid).append('}');
  }

  /**
   * Reads up to a delimiter. In quotes, a backslash or another quote escapes the next character.
   */
  private String item(char delimiter, char end) {
    StringBuilder item = new StringBuilder();
    boolean quoted = false;
    for (; at < text.length(); at++) {
      char next = text.charAt(at);
      if (quoted && (next == '\\' || text.startsWith("\"\"", at))) {
        item.append(text.charAt(++at));
      } else if (next == '"') {
        quoted = !quoted;
      } else if (!quoted && (next == delimiter || next == end)) {
        break;
      } else {
        item.append(next);
      }
    }
    return item.toString();
  }

  private void nested(PgType type, @Nullable String item) {
    if (item == null) {
      json.append("null");
    } else {
      StructuredValueJson inner = new StructuredValueJson(item, json);
      inner.value(type);
      droppedBounds |= inner.droppedBounds;
    }
  }

  private void string(String value) {
    json.append('"');
    JsonStringEncoder.getInstance().quoteAsString(value, json);
    json.append('"');
  }
}
