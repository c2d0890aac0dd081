package dev.firn.warehouse.changelog;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadFeature;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Random;
import java.util.StringJoiner;
import org.junit.jupiter.api.Test;

class VariantCompatibilityTest {
  private static final JsonFactory JSON =
      JsonFactory.builder().enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION).build();
  private static final List<String> TEXTS =
      List.of(
          "",
          "a",
          "\\u0061",
          "/",
          "\\/",
          "é",
          "\\u00E9",
          "🧊",
          "\\ud83e\\uddca",
          "\\ud83e",
          "€\\n\\\"\\\\",
          "longer than a word of eight");
  private static final List<String> SCALARS =
      List.of("true", "false", "null", "0", "-0", "12", "-3.50", "1.0e1", "2E-2");
  private static final byte[] NOISE = "{}[],:\"\\-+.01eu \t\n\f\0".getBytes(UTF_8);

  private final Random random = new Random(1);

  @Test
  void agreesWithAStrictParserOnDocumentsAndOnWhatIsNearlyOne() {
    int held = 0;
    for (int i = 0; i < 20_000; i++) {
      byte[] json = document(3).getBytes(UTF_8);
      if (random.nextBoolean()) {
        json[random.nextInt(json.length)] =
            random.nextBoolean() ? NOISE[random.nextInt(NOISE.length)] : (byte) random.nextInt();
      }
      int to = json.length - (random.nextInt(10) == 0 ? 1 : 0);
      boolean holds = VariantCompatibility.holdsExactly(json, 0, to);
      assertThat(holds).as(() -> new String(json, 0, to, UTF_8)).isEqualTo(parses(json, to));
      held += holds ? 1 : 0;
    }
    assertThat(held).isBetween(5_000, 15_000);
  }

  @Test
  void aDocumentMayBeFiveHundredDeep() {
    assertThat(holds("[".repeat(500) + "]".repeat(500))).isTrue();
    assertThat(holds("[".repeat(500) + "{}" + "]".repeat(500))).isFalse();
  }

  @Test
  void aKeyThatComesTwiceIsFoundAmongMany() {
    StringBuilder members = new StringBuilder();
    for (int i = 0; i < 100; i++) {
      members.append("\"k").append(i).append("\":{\"k0\":1},");
    }
    assertThat(holds("{" + members + "\"k100\":1}")).isTrue();
    assertThat(holds("{" + members + "\"k7\":1}")).isFalse();
  }

  private static boolean holds(String document) {
    byte[] json = ("x" + document + "x").getBytes(UTF_8);
    return VariantCompatibility.holdsExactly(json, 1, json.length - 1);
  }

  private String document(int depth) {
    int kind = random.nextInt(depth == 0 ? 2 : 5);
    if (kind < 2) {
      return kind == 0 ? SCALARS.get(random.nextInt(SCALARS.size())) : string();
    }
    String space = random.nextBoolean() ? "" : " ";
    StringJoiner parts =
        new StringJoiner("," + space, kind == 2 ? "[" : "{", kind == 2 ? "]" : "}");
    for (int i = random.nextInt(4); i > 0; i--) {
      parts.add((kind == 2 ? "" : string() + space + ":") + document(depth - 1));
    }
    return space + parts + space;
  }

  private String string() {
    return '"' + TEXTS.get(random.nextInt(TEXTS.size())) + '"';
  }

  private static boolean parses(byte[] json, int to) {
    try (JsonParser parser =
        JSON.createParser(UTF_8.newDecoder().decode(ByteBuffer.wrap(json, 0, to)).toString())) {
      do {
        JsonToken token = parser.nextToken();
        if (token == null
            || !UTF_8.newEncoder().canEncode(parser.getText())
            || (token.isNumeric() && !Double.isFinite(parser.getDoubleValue()))) {
          return false;
        }
      } while (!parser.getParsingContext().inRoot());
      return parser.nextToken() == null;
    } catch (IOException e) {
      return false;
    }
  }
}
