package dev.firn.standin.value;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.StringJoiner;
import org.junit.jupiter.api.Test;

class PlainJsonTest {
  private static final List<String> SCALARS =
      List.of(
          "0",
          "-0",
          "-0.00",
          "10",
          "100.500",
          "-0.05",
          "1.",
          "01",
          "1e3",
          "-",
          "true",
          "false",
          "null",
          "NaN",
          "9".repeat(38),
          "9".repeat(39),
          "0." + "1".repeat(36),
          "\"\"",
          "\"a longer text, é😀\u007f\"",
          "\"\\\"\\\\\\n\\t\\r\\b\\f\"",
          "\"\\/\"",
          "\"\\u0041\"",
          "\"\t\"");
  private static final List<String> KEYS =
      List.of("", "a", "a ", "a!", "a#", "ab", "B", "c1", "c10", "c2", "é", "\\u0061");
  private static final byte[] DAMAGE = {
    '"', '\\', ',', ':', '{', '}', '[', ']', ' ', '.', '0', 'e', 0, -1, -61
  };

  private final SplittableRandom random = new SplittableRandom(16);

  private String one(List<String> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  private String value(int depth) {
    int kind = depth == 0 ? 0 : random.nextInt(2 + 2 * depth);
    if (kind > 1) {
      return one(SCALARS);
    }
    StringJoiner items = new StringJoiner(one(List.of(",", ", ", "\n,\t")));
    for (int i = random.nextInt(5); i > 0; i--) {
      items.add(
          (kind == 0 ? '"' + one(KEYS) + one(List.of("\":", "\" : ")) : "") + value(depth + 1));
    }
    return kind == 0 ? "{" + items + "}" : "[" + items + " ]";
  }

  @Test
  void whatItTakesComesOutAsFromTheFullParser() {
    PlainJson plain = new PlainJson();
    int taken = 0;
    for (int i = 0; i < 50_000; i++) {
      byte[] bytes = value(random.nextInt(2)).getBytes(UTF_8);
      if (random.nextInt(3) == 0) {
        bytes[random.nextInt(bytes.length)] = DAMAGE[random.nextInt(DAMAGE.length)];
      }
      int length = bytes.length - (random.nextInt(10) == 0 ? random.nextInt(bytes.length) : 0);
      String text = new String(bytes, 0, length, UTF_8);
      String document = plain.document(text);
      if (document != null) {
        assertThat(document).as(text).isEqualTo(CanonicalJson.parseAny(text));
      }
      Map<String, String> row = plain.row(bytes, 0, length);
      if (row != null) {
        assertThat(row)
            .as(text)
            .containsExactlyEntriesOf(CanonicalJson.parseObject(bytes, 0, length));
        taken++;
      }
    }
    assertThat(taken).isGreaterThan(2_000);
  }
}
