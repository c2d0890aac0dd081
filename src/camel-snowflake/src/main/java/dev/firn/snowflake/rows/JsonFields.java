package dev.firn.snowflake.rows;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Reads and drops the top-level fields of rows, and leaves their values digit for digit. */
final class JsonFields {
  private JsonFields() {}

  /** Names between commas, in a set that ignores letter case. */
  static Set<String> named(@Nullable String list) {
    Set<String> names = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    Arrays.stream(Objects.toString(list, "").split(","))
        .map(String::strip)
        .filter(name -> !name.isEmpty())
        .forEach(names::add);
    return names;
  }

  /** Each field's first token, in the row's order. */
  static Map<String, JsonToken> kinds(byte[] row) throws IOException {
    Map<String, JsonToken> kinds = new LinkedHashMap<>();
    try (JsonParser parser = JsonRows.JSON.createParser(row)) {
      parser.nextToken();
      while (parser.nextToken() == JsonToken.FIELD_NAME) {
        kinds.put(parser.currentName(), parser.nextToken());
        parser.skipChildren();
      }
    }
    return kinds;
  }

  /** Each field's value as JSON text, in the row's order. */
  static Map<String, String> values(byte[] row) throws IOException {
    Map<String, String> values = new LinkedHashMap<>();
    try (JsonParser parser = JsonRows.JSON.createParser(row)) {
      parser.nextToken();
      while (parser.nextToken() == JsonToken.FIELD_NAME) {
        String name = parser.currentName();
        parser.nextToken();
        values.put(name, new String(JsonRows.copyValue(parser), UTF_8));
      }
    }
    return values;
  }

  static byte[] row(Map<String, String> values) {
    ByteArrayOutputStream row = new ByteArrayOutputStream();
    try (JsonGenerator out = JsonRows.JSON.createGenerator(row)) {
      out.writeStartObject();
      for (Map.Entry<String, String> field : values.entrySet()) {
        out.writeFieldName(field.getKey());
        out.writeRawValue(field.getValue());
      }
      out.writeEndObject();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return row.toByteArray();
  }

  static List<byte[]> without(Set<String> ignored, List<byte[]> rows) throws IOException {
    if (ignored.isEmpty()) {
      return rows;
    }
    List<byte[]> kept = new ArrayList<>(rows.size());
    for (byte[] row : rows) {
      kept.add(without(ignored, row));
    }
    return kept;
  }

  static byte[] without(Set<String> names, byte[] row) throws IOException {
    Map<String, String> values = values(row);
    values.keySet().removeIf(names::contains);
    return row(values);
  }
}
