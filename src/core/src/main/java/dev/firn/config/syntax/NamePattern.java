package dev.firn.config.syntax;

import java.util.Arrays;
import java.util.Collection;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Matches a whole name, ignoring letter case, with {@code *} as the only wildcard. */
public final class NamePattern {
  private final String text;
  private final Pattern regex;

  private NamePattern(String text) {
    this.text = text;
    this.regex =
        Pattern.compile(
            Arrays.stream(text.split("\\*+", -1))
                .map(Pattern::quote)
                .collect(Collectors.joining(".*")),
            Pattern.CASE_INSENSITIVE | Pattern.UNICODE_CASE | Pattern.DOTALL);
  }

  public static NamePattern of(String text) {
    return new NamePattern(text);
  }

  public static boolean anyMatches(Collection<String> patterns, String name) {
    return patterns.stream().anyMatch(pattern -> of(pattern).matches(name));
  }

  public boolean matches(String name) {
    return regex.matcher(name).matches();
  }

  /** Of a pattern of {@code source.schema.table}: whether it can match a table of this source. */
  public boolean mayMatchIn(String source) {
    String[] parts = text.toLowerCase(Locale.ROOT).split("\\*", 2);
    return parts[0].startsWith(source + ".") || (parts.length == 2 && source.startsWith(parts[0]));
  }

  /** The same for any of the sources. With none, only the pattern's form is judged. */
  public boolean canMatchTableOf(Collection<String> sources) {
    return (text.contains("*") || text.matches(".+\\..+\\..+"))
        && (sources.isEmpty() || sources.stream().anyMatch(this::mayMatchIn));
  }

  /** Of a pattern of {@code source.schema.table}: whether it matches all tables of this source. */
  public boolean matchesAllIn(String source) {
    return matches(source + ".*.*");
  }

  /** Whether this matches every name that the other matches. Only a star can match its stars. */
  public boolean covers(NamePattern other) {
    return matches(other.text);
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof NamePattern pattern && text.equals(pattern.text);
  }

  @Override
  public int hashCode() {
    return text.hashCode();
  }

  @Override
  public String toString() {
    return text;
  }
}
