package dev.firn.cli.connect;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Turns regular expressions into patterns that match the very same names, where there are any. */
final class RegexTranslator {
  private static final int MAX_PATTERNS = 200;

  /** Stands for a dot without a backslash, which matches any character. */
  private static final String ANY = "?";

  private static final Pattern PIECE =
      Pattern.compile("\\.\\*|\\\\[._$-]|\\[[._$-]]|[\\p{L}\\w -]|\\.(?![+?{])");
  private static final Pattern GROUP = Pattern.compile("\\((?:\\?:)?([^()]*)\\)(?![*+?{])");

  private RegexTranslator() {}

  /**
   * None unless they are exact.
   *
   * @param dots how many dots every name has. Where as many bare dots are all that could match
   *     them, that is what they match
   */
  static Optional<List<String>> patterns(String regex, int dots) {
    return expand(regex)
        .filter(all -> all.stream().allMatch(pattern -> isExact(pattern, dots)))
        .map(RegexTranslator::withDots);
  }

  /** Says why there is no pattern, and what was probably meant. */
  static String advice(String regex) {
    return "no pattern is exactly "
        + regex
        + expand(regex)
            .map(all -> ". If each bare . is a dot, write " + String.join(", ", withDots(all)))
            .orElse(". List the names, or use * as the only wildcard");
  }

  /** The items between commas, but for a comma with a backslash or in brackets of any kind. */
  static List<String> split(String list) {
    return Stream.of(list.split("(?<!\\\\),(?![^(\\[{]*[)\\]}])", -1))
        .map(String::strip)
        .filter(item -> !item.isEmpty())
        .toList();
  }

  private static boolean isExact(String pattern, int dots) {
    return !pattern.contains(ANY)
        || (!pattern.contains("*") && pattern.replaceAll("[^.?]", "").length() == dots);
  }

  private static List<String> withDots(List<String> patterns) {
    return patterns.stream().map(pattern -> pattern.replace(ANY, ".")).distinct().toList();
  }

  private static Optional<List<String>> expand(String regex) {
    Deque<String> open = new ArrayDeque<>(List.of(regex));
    List<String> patterns = new ArrayList<>();
    while (!open.isEmpty()) {
      if (open.size() + patterns.size() > MAX_PATTERNS) {
        return Optional.empty();
      }
      String text = open.remove();
      Matcher group = GROUP.matcher(text);
      if (group.find()) {
        for (String choice : group.group(1).split("\\|", -1)) {
          open.add(text.substring(0, group.start()) + choice + text.substring(group.end()));
        }
        continue;
      }
      for (String choice : text.split("\\|", -1)) {
        Optional<String> pattern = plain(choice.replaceAll("^\\^|(?<!\\\\)\\$$", ""));
        if (pattern.isEmpty()) {
          return Optional.empty();
        }
        patterns.add(pattern.get());
      }
    }
    return Optional.of(patterns);
  }

  private static Optional<String> plain(String regex) {
    StringBuilder pattern = new StringBuilder();
    Matcher piece = PIECE.matcher(regex);
    for (int at = 0; at < regex.length(); at = piece.end()) {
      if (!piece.region(at, regex.length()).lookingAt()) {
        return Optional.empty();
      }
      pattern.append(
          switch (piece.group()) {
            case ".*" -> "*";
            case "." -> ANY;
            default -> piece.group().replaceAll("[\\\\\\[\\]]", "");
          });
    }
    return Optional.of(pattern.toString()).filter(text -> !text.isEmpty());
  }
}
