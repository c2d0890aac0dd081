package dev.firn.config.syntax;

import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Reads names as people type or paste them, with no-break and zero-width spaces around them. */
public final class NameList {
  private static final Pattern PADDING = Pattern.compile("^[\\s\\h\\p{Cf}]+|[\\s\\h\\p{Cf}]+$");
  private static final Pattern COMMA_OUTSIDE_QUOTES =
      Pattern.compile(",(?=[^\"]*+(?:\"[^\"]*+\"[^\"]*+)*+$)");

  private NameList() {}

  /** The names between commas. One in quotes may hold a comma. */
  public static List<String> split(String text) {
    return COMMA_OUTSIDE_QUOTES
        .splitAsStream(text)
        .map(item -> UserText.unquote(strip(item)))
        .filter(item -> !item.isEmpty())
        .toList();
  }

  /** The reverse of {@link #split}. */
  public static String join(Stream<String> names) {
    return names
        .map(name -> name.contains(",") ? '"' + name + '"' : name)
        .collect(Collectors.joining(", "));
  }

  public static String strip(String name) {
    return PADDING.matcher(name).replaceAll("");
  }
}
