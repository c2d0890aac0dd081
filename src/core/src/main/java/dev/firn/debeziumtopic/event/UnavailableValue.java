package dev.firn.debeziumtopic.event;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.Base64;
import java.util.HexFormat;
import java.util.Set;
import java.util.UUID;
import java.util.stream.IntStream;

/** What Debezium sends in place of a large value that the source's log left out. */
final class UnavailableValue {
  private static final String TEXT = "__debezium_unavailable_value";
  private static final byte[] BYTES = TEXT.getBytes(UTF_8);

  /** As text, as binary, as a UUID, and as an hstore that is sent as JSON. */
  private static final Set<String> TEXTS =
      Set.of(
          TEXT,
          Base64.getEncoder().encodeToString(BYTES),
          HexFormat.of().formatHex(BYTES),
          UUID.nameUUIDFromBytes(BYTES).toString(),
          "{\"" + TEXT + "\":\"" + TEXT + "\"}");

  private UnavailableValue() {}

  static boolean is(JsonNode value) {
    if (value.isTextual()) {
      String text = value.textValue();
      return text.length() >= TEXT.length() && text.length() < 100 && TEXTS.contains(text);
    }
    if (value.size() == 1) {
      return value.has(TEXT) || is(value.path(0));
    }
    // An array of integers gets the text's bytes.
    return value.isArray()
        && value.size() == BYTES.length
        && IntStream.range(0, BYTES.length).allMatch(i -> value.path(i).asLong() == BYTES[i]);
  }
}
