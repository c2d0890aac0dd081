package dev.firn.change.scalar;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.HexFormat;
import java.util.Random;
import org.junit.jupiter.api.Test;

class Utf8TextTest {
  @Test
  void acceptsJustWhatJavaDecodesWithoutLoss() {
    byte[] edges = HexFormat.of().parseHex("007f808f909fa0bfc0c1c2dfe0e1edeff0f1f4f5ff");
    Random random = new Random(16);
    for (int round = 0; round < 100_000; round++) {
      byte[] text = new byte[24];
      int at = random.nextInt(20);
      for (int i = random.nextInt(4); i >= 0; i--) {
        text[at + i] = edges[random.nextInt(i == 0 ? edges.length : 9)];
      }
      int from = random.nextInt(4);
      int to = random.nextInt(16, 25);
      byte[] part = Arrays.copyOfRange(text, from, to);
      assertThat(Utf8Text.isWellFormed(text, from, to))
          .as(() -> HexFormat.of().formatHex(part))
          .isEqualTo(Arrays.equals(new String(part, UTF_8).getBytes(UTF_8), part));
    }
  }
}
