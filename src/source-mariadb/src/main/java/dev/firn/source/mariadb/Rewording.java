package dev.firn.source.mariadb;

import java.util.List;
import java.util.regex.Pattern;

/**
 * Other words for a part of a masked statement. A space in the pattern stands for any whitespace.
 */
record Rewording(Pattern pattern, String replacement) {

  Rewording(String pattern, String replacement) {
    this(pattern(pattern), replacement);
  }

  static Pattern pattern(String words) {
    return Pattern.compile("(?is)" + words.replace(" ", "\\s+"));
  }

  String apply(String text) {
    return pattern.matcher(text).replaceAll(replacement);
  }

  static String apply(List<Rewording> all, String text) {
    String reworded = text;
    for (Rewording each : all) {
      reworded = each.apply(reworded);
    }
    return reworded;
  }
}
