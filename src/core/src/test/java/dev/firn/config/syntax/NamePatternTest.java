package dev.firn.config.syntax;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

class NamePatternTest {
  private final Random random = new Random(7);

  @Test
  void onlyAStarIsSpecial() {
    for (int round = 0; round < 20_000; round++) {
      String alphabet = List.of("aAb.", "a?_%", "a\\EQ", "éÉ[\n").get(round % 4);
      String pattern = text(alphabet + "**", 5);
      String name = text(alphabet, 5);
      assertThat(NamePattern.of(pattern).matches(name))
          .as("%s on %s", pattern, name)
          .isEqualTo(matches(pattern.toLowerCase(Locale.ROOT), name.toLowerCase(Locale.ROOT)));
    }
  }

  @Test
  void aPatternThatCoversAnotherMatchesAllThatItMatches() {
    for (int round = 0; round < 20_000; round++) {
      NamePattern wide = NamePattern.of(text("ab**", 4));
      NamePattern narrow = NamePattern.of(text("ab*", 4));
      String name = text("abc", 5);
      if (wide.covers(narrow) && narrow.matches(name)) {
        assertThat(wide.matches(name)).as("%s over %s on %s", wide, narrow, name).isTrue();
      }
    }
  }

  private static boolean matches(String pattern, String name) {
    if (pattern.startsWith("*")) {
      return matches(pattern.substring(1), name)
          || (!name.isEmpty() && matches(pattern, name.substring(1)));
    }
    if (pattern.isEmpty() || name.isEmpty()) {
      return pattern.equals(name);
    }
    return pattern.charAt(0) == name.charAt(0) && matches(pattern.substring(1), name.substring(1));
  }

  private String text(String alphabet, int longest) {
    return random
        .ints(random.nextInt(longest + 1), 0, alphabet.length())
        .mapToObj(i -> alphabet.substring(i, i + 1))
        .collect(Collectors.joining());
  }
}
