package dev.firn.snowflake.rows;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamWriteFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.module.SimpleModule;
import com.fasterxml.jackson.databind.ser.std.ToStringSerializer;
import com.fasterxml.jackson.datatype.jsr310.JavaTimeModule;
import dev.firn.snowflake.Append;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.apache.camel.Exchange;
import org.jspecify.annotations.Nullable;

/** Turns a message's body into rows: JSON objects, each on one line. */
public final class JsonRows {
  private static final String WANTED = " Send a Map, a JSON object, or a list of them.";

  public static final ObjectMapper JSON =
      JsonMapper.builder(
              JsonFactory.builder()
                  .streamReadConstraints(
                      StreamReadConstraints.builder().maxStringLength(Integer.MAX_VALUE).build())
                  .build())
          .addModule(new JavaTimeModule())
          // Without a zone, as JDBC means them.
          .addModule(
              new SimpleModule()
                  .addSerializer(java.sql.Date.class, ToStringSerializer.instance)
                  .addSerializer(java.sql.Timestamp.class, ToStringSerializer.instance))
          // Snowflake would guess the unit of a number.
          .disable(SerializationFeature.WRITE_DATES_AS_TIMESTAMPS)
          // It reads a number with an exponent as a double.
          .enable(StreamWriteFeature.WRITE_BIGDECIMAL_AS_PLAIN)
          .build();

  private JsonRows() {}

  static List<byte[]> of(@Nullable Object body, Exchange exchange) throws IOException {
    List<byte[]> rows = new ArrayList<>();
    if (body instanceof Collection<?> items) {
      for (Object item : items) {
        add(item, exchange, rows);
      }
    } else {
      add(body, exchange, rows);
    }
    return rows;
  }

  static void requireFit(List<byte[]> rows) {
    for (int i = 0; i < rows.size(); i++) {
      if (!Append.fits(rows.get(i))) {
        throw new IllegalArgumentException(
            "Row %s is over Snowflake's 4 MB even when compressed. Leave out its largest value."
                .formatted(i + 1));
      }
    }
  }

  private static void add(@Nullable Object item, Exchange exchange, List<byte[]> rows)
      throws IOException {
    // Jackson's own messages are dropped, because they quote the text.
    try {
      if (item instanceof Map<?, ?>) {
        rows.add(JSON.writeValueAsBytes(item));
        return;
      }
      try (JsonParser parser = parser(item, exchange)) {
        read(parser, rows);
      }
    } catch (JsonProcessingException e) {
      JsonLocation at = e.getLocation();
      throw new IllegalArgumentException(
          at == null
              ? "Row %s holds a value that cannot be written as JSON. Use text, numbers, times, bytes, lists and maps."
                  .formatted(rows.size() + 1)
              : "The body is not valid JSON at line %s, column %s.%s"
                  .formatted(at.getLineNr(), at.getColumnNr(), WANTED));
    }
  }

  private static JsonParser parser(@Nullable Object item, Exchange exchange) throws IOException {
    if (item instanceof JsonNode tree) {
      return JSON.createParser(JSON.writeValueAsBytes(tree));
    }
    if (item instanceof CharSequence text) {
      return JSON.createParser(text.toString().replaceFirst("^\uFEFF", ""));
    }
    byte[] bytes =
        item == null || item instanceof Collection<?>
            ? null
            : exchange.getContext().getTypeConverter().tryConvertTo(byte[].class, exchange, item);
    if (bytes == null) {
      throw new IllegalArgumentException(
          (item == null ? "Null" : "A " + item.getClass().getName()) + " is not a row." + WANTED);
    }
    return JSON.createParser(bytes);
  }

  /** Reads objects, one after another or in arrays. */
  private static void read(JsonParser parser, List<byte[]> rows) throws IOException {
    while (parser.nextToken() != null) {
      if (parser.isExpectedStartArrayToken()) {
        while (parser.nextToken() != JsonToken.END_ARRAY) {
          rows.add(copyObject(parser));
        }
      } else {
        rows.add(copyObject(parser));
      }
    }
  }

  private static byte[] copyObject(JsonParser parser) throws IOException {
    if (!parser.isExpectedStartObjectToken()) {
      int line = parser.currentLocation().getLineNr();
      throw new IllegalArgumentException(
          "The JSON at line " + line + " is not an object." + WANTED);
    }
    return copyValue(parser);
  }

  /** The value at which the parser stands. */
  static byte[] copyValue(JsonParser parser) throws IOException {
    ByteArrayOutputStream row = new ByteArrayOutputStream();
    try (JsonGenerator out = JSON.createGenerator(row)) {
      do {
        if (parser.currentToken().isNumeric()) {
          // Digit for digit.
          out.writeNumber(parser.getText());
        } else {
          out.copyCurrentEvent(parser);
        }
      } while (!out.getOutputContext().inRoot() && parser.nextToken() != null);
    }
    return row.toByteArray();
  }
}
