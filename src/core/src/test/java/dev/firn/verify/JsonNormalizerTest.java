package dev.firn.verify;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.core.StreamWriteFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class JsonNormalizerTest {
  private static final JsonMapper TREES =
      JsonMapper.builder()
          .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
          .enable(StreamWriteFeature.WRITE_BIGDECIMAL_AS_PLAIN)
          .enable(JsonNodeFeature.WRITE_PROPERTIES_SORTED)
          .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
          .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
          .build();

  private final Random random = new Random(1);
  private final JsonNormalizer normalizer = new JsonNormalizer();

  @Test
  void aDocumentIsSpeltAsItsTreeIs() throws JsonProcessingException {
    for (int i = 0; i < 3000; i++) {
      String text = value(3);
      JsonNode tree = tree(text);
      assertThat(normalized(text))
          .as(text)
          .isEqualTo(tree.isMissingNode() ? text : TREES.writeValueAsString(tree));
    }
  }

  @Test
  void damagedTextStaysUnlessItIsStillADocument() {
    for (int i = 0; i < 6000; i++) {
      StringBuilder damaged = new StringBuilder(value(2));
      int at = random.nextInt(damaged.length());
      damaged.replace(
          at, at + random.nextInt(3), one("", ",", "\"", "\\", "]", "}", ".", "-", "0", "\t", "x"));
      String text = damaged.toString();
      if (tree(text).isMissingNode()) {
        assertThat(normalized(text)).isEqualTo(text);
      } else {
        assertThat(tree(normalized(text)).equals(JsonNormalizerTest::compare, tree(text)))
            .as(text)
            .isTrue();
      }
    }
  }

  @Test
  void nestingThatWouldOverflowTheStackStays() {
    String deep = "[ ".repeat(100_000) + "]".repeat(100_000);

    assertThat(normalized(deep)).isEqualTo(deep);
  }

  /** A double loses its last digit. */
  private static int compare(JsonNode a, JsonNode b) {
    boolean same = (a.isNumber() && b.isNumber()) ? a.floatValue() == b.floatValue() : a.equals(b);
    return same ? 0 : 1;
  }

  private String normalized(String text) {
    return normalizer.normalize(text.getBytes(UTF_8)).toString();
  }

  private static JsonNode tree(String text) {
    try {
      return TREES.readTree(text);
    } catch (JsonProcessingException | NumberFormatException e) {
      return TREES.missingNode();
    }
  }

  private String value(int depth) {
    return one("", " ", "\n\t")
        + switch (random.nextInt(depth == 0 ? 3 : 6)) {
          case 0 -> one("true", "false", "null");
          case 1 ->
              one("", "-")
                  + one("0", "7", "100", "9".repeat(39))
                  + one("", ".0", ".50", ".001", "e2", ".5E-3");
          case 2 ->
              '"'
                  + some(
                      () -> one("a", " ", "é", "\\\"", "\\\\", "\\/", "\\n", "\\u00e9", "\\u001f"),
                      "")
                  + '"';
          case 3 -> "[" + some(() -> value(depth - 1), ",") + " ]";
          default -> "{" + some(() -> key() + " :" + value(depth - 1), ", ") + "}";
        };
  }

  private String key() {
    return '"' + some(() -> one("a", "b", " ", "é", "\\u0061"), "") + '"';
  }

  private String some(Supplier<String> part, String separator) {
    return Stream.generate(part).limit(random.nextInt(5)).collect(joining(separator));
  }

  private String one(String... choices) {
    return choices[random.nextInt(choices.length)];
  }
}
