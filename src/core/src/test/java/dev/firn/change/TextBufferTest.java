package dev.firn.change;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.util.Arrays;
import java.util.Random;
import org.junit.jupiter.api.Test;

class TextBufferTest {
  private static final ObjectMapper JSON = new ObjectMapper();

  @Test
  void writesAJsonStringAsJacksonDoesOrNotAtAll() throws IOException {
    Random random = new Random(16);
    int written = 0;
    for (int round = 0; round < 20_000; round++) {
      byte[] log = randomText(random);
      int start = random.nextInt(Math.min(3, log.length) + 1);
      int length = Math.max(0, log.length - start - random.nextInt(10));
      String text = new String(log, start, length, UTF_8);
      boolean ordinary =
          Arrays.equals(text.getBytes(UTF_8), Arrays.copyOfRange(log, start, start + length))
              && text.matches("[\\x08\\f\\n\\r\\t\\x20-\\uFFFF]*");

      TextBuffer out = new TextBuffer();
      out.write('[');
      assertThat(out.tryWriteJsonString(log, start, length)).isEqualTo(ordinary);
      assertThat(out.toString())
          .isEqualTo("[" + (ordinary ? new String(JSON.writeValueAsBytes(text), UTF_8) : ""));
      written += ordinary ? 1 : 0;
    }
    assertThat(written).isBetween(5_000, 15_000);
  }

  @Test
  void growsForATextThatIsAllEscapes() {
    TextBuffer out = new TextBuffer();
    assertThat(out.tryWriteJsonString("\"".repeat(5000).getBytes(UTF_8), 0, 5000)).isTrue();
    assertThat(out.take()).asString(UTF_8).isEqualTo('"' + "\\\"".repeat(5000) + '"');
    assertThat(out.size()).isZero();
  }

  @Test
  void padsANumberButNeverCutsIt() {
    TextBuffer out = new TextBuffer();
    out.writePadded(7, 2);
    out.write(':');
    out.writePadded(838, 2);
    assertThat(out).hasToString("07:838");
  }

  private static byte[] randomText(Random random) {
    TextBuffer text = new TextBuffer();
    for (int left = random.nextInt(40); left > 0; left--) {
      switch (random.nextInt(60)) {
        case 0 -> text.write(random.nextInt(256));
        case 1 -> text.write(Character.toString(random.nextInt(0x11000)).getBytes(UTF_8));
        case 2 -> {
          // Near the edges of what is well formed.
          text.write(new int[] {0xC1, 0xC2, 0xE0, 0xED, 0xEF}[random.nextInt(5)]);
          text.write(new int[] {0x80, 0x9F, 0xA0, 0xBF, 0xC0}[random.nextInt(5)]);
          text.write(new int[] {0x41, 0x80, 0xBF}[random.nextInt(3)]);
        }
        case 3, 4, 5 -> text.write("\"\\\b\f\n\r\t".charAt(random.nextInt(7)));
        case 6 -> text.write(Character.toString(random.nextInt(0x800)).getBytes(UTF_8));
        default -> text.write(random.nextInt(0x20, 0x80));
      }
    }
    return text.take();
  }
}
