package dev.firn.ops.ingest;

import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectReader;
import com.fasterxml.jackson.databind.json.JsonMapper;
import dev.firn.buffer.format.StrictUtf8;
import dev.firn.config.syntax.UserText;
import dev.firn.ops.ingest.Rejection.Problem;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * One record of a request.
 *
 * @param text exactly as it was sent, so that no number or escape changes on its way
 */
public record IngestRecord(int index, String text, JsonNode json) {
  private static final int LARGEST_EXPONENT = 1000;
  private static final ObjectMapper EXACT =
      JsonMapper.builder()
          .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
          .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
          .build();
  private static final ObjectReader TREES = EXACT.readerFor(JsonNode.class);

  /** Reads an object, an array of objects, or objects one after another. */
  static List<IngestRecord> parseAll(byte[] body) {
    String text = decode(body);
    if (text.isBlank()) {
      throw new Rejection(400, "The body is empty. Send a JSON object, or an array of them.");
    }
    List<IngestRecord> records = new ArrayList<>();
    try (JsonParser parser = EXACT.createParser(text.toCharArray())) {
      boolean array = parser.nextToken() == JsonToken.START_ARRAY;
      JsonToken token = array ? parser.nextToken() : parser.currentToken();
      for (; token != null && token != JsonToken.END_ARRAY; token = parser.nextToken()) {
        records.add(read(parser, text, records.size()));
      }
      if (parser.nextToken() != null) {
        throw new Rejection(400, "The body goes on after its array. Send one array.");
      }
    } catch (JsonProcessingException e) {
      JsonLocation at = e.getLocation();
      throw new Rejection(
          400,
          "The body is not JSON%s: %s"
              .formatted(
                  at == null ? "" : " at line " + at.getLineNr() + ", column " + at.getColumnNr(),
                  e.getOriginalMessage().replaceFirst("(?s) \\([^(]*(\\[Source|Stream).*", "")));
    } catch (IOException | NumberFormatException e) {
      throw new Rejection(400, "The body has a number that cannot be read.");
    }
    return records;
  }

  private static IngestRecord read(JsonParser parser, String text, int index) throws IOException {
    if (parser.currentToken() != JsonToken.START_OBJECT) {
      Rejection.throwIfAny(Stream.of(new Problem(index, "", "must be a JSON object")));
    }
    int start = (int) parser.currentTokenLocation().getCharOffset();
    JsonNode json = TREES.readValue(parser);
    if (hasHugeExponent(json)) {
      Rejection.throwIfAny(
          json.properties().stream()
              .filter(field -> hasHugeExponent(field.getValue()))
              .map(
                  field ->
                      new Problem(
                          index,
                          field.getKey(),
                          "has a number whose exponent is beyond " + LARGEST_EXPONENT)));
    }
    return new IngestRecord(
        index, text.substring(start, (int) parser.currentLocation().getCharOffset()), json);
  }

  /** Checking such a number against a schema could take hours. */
  private static boolean hasHugeExponent(JsonNode node) {
    for (JsonNode child : node) {
      if (hasHugeExponent(child)) {
        return true;
      }
    }
    return node.isBigDecimal() && Math.abs((long) node.decimalValue().scale()) > LARGEST_EXPONENT;
  }

  private static String decode(byte[] body) {
    String text = StrictUtf8.decode(body);
    if (text == null) {
      throw new Rejection(400, "The body is not UTF-8 text. Send it as UTF-8, uncompressed.");
    }
    return UserText.withoutByteOrderMark(text);
  }
}
