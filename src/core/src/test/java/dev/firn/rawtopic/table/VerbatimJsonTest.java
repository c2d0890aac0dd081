package dev.firn.rawtopic.table;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.firn.buffer.format.StrictUtf8;
import java.util.Random;
import org.junit.jupiter.api.Test;

class VerbatimJsonTest {
  private static final String SAMPLE =
      "{'a':-10.50, 'b':{'a':[0,true,null,{},[]],'b':'é😀\\n'},'c':10,'d':1234567890123456789012345678901234567,'e':'x'}"
          .replace('\'', '"');

  @Test
  void whatIsPlainMeansWhatItsTreeWould() {
    Random random = new Random(1);
    byte[] marks = "{}[]\",: -.01abeE\\\n".getBytes(UTF_8);
    int plain = 0;
    for (int round = 0; round < 20_000; round++) {
      byte[] bytes = SAMPLE.getBytes(UTF_8);
      for (int faults = 1 + random.nextInt(2); faults > 0; faults--) {
        bytes[random.nextInt(bytes.length)] = marks[random.nextInt(marks.length)];
      }
      JsonNode verbatim = VerbatimJson.of(bytes);
      if (verbatim != null) {
        plain++;
        String text = StrictUtf8.decode(bytes);
        assertThat(VariantJson.write(verbatim)).isEqualTo(bytes).doesNotContain('\n');
        assertThat(VariantJson.forVariant(VariantJson.read(text)))
            .isEqualTo(VariantJson.read(text));
      }
    }
    assertThat(plain).isGreaterThan(500);
  }

  @Test
  void leavesWhatATreeWouldChangeOrRefuse() {
    for (String json :
        new String[] {
          "",
          "-0.0",
          "1e3",
          "1".repeat(39),
          "[1,]",
          "{} {}",
          "\"\\ud800\"",
          "{\"a\":1,\"\\u0061\":2}",
          "{\"a\":{\"b\":1},\"a\":2}",
          "[".repeat(600) + "]".repeat(600)
        }) {
      assertThat(VerbatimJson.of(json.getBytes(UTF_8))).as(json).isNull();
    }
  }

  @Test
  void writesALongTextAsItCame() {
    for (String start : new String[] {"\"", "\"x"}) {
      byte[] json = (start + "😀".repeat(20_000) + "\"").getBytes(UTF_8);
      assertThat(VariantJson.write(VerbatimJson.of(json))).isEqualTo(json);
    }
  }
}
