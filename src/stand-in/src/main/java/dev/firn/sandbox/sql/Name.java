package dev.firn.sandbox.sql;

import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A dotted name whose parts are exact: unquoted ones have been upper-cased. */
public record Name(List<String> parts) {
  private static final Pattern PLAIN = Pattern.compile("[A-Z_][A-Z0-9_$]*");

  public static Name of(String... parts) {
    return new Name(List.of(parts));
  }

  /** Reads a name as it would be written in a statement. */
  public static Name parse(String text) {
    Tokens tokens = new Tokens(text);
    Name name = tokens.name();
    tokens.expectEnd();
    return name;
  }

  /** One part as a URL or a login gives it: exact if in quotes, else upper-cased. */
  public static String resolve(String given) {
    return given.length() > 1 && given.startsWith("\"") && given.endsWith("\"")
        ? given.substring(1, given.length() - 1).replace("\"\"", "\"")
        : given.toUpperCase(Locale.ROOT);
  }

  /** This name with its first parts replaced. */
  public Name movedTo(Name prefix) {
    return new Name(
        Stream.concat(prefix.parts.stream(), parts.stream().skip(prefix.parts.size())).toList());
  }

  public String last() {
    return parts.get(parts.size() - 1);
  }

  public Name parent() {
    return new Name(parts.subList(0, parts.size() - 1));
  }

  public Name child(String part) {
    return new Name(Stream.concat(parts.stream(), Stream.of(part)).toList());
  }

  public boolean startsWith(Name prefix) {
    int size = prefix.parts.size();
    return size <= parts.size() && parts.subList(0, size).equals(prefix.parts);
  }

  public boolean endsWith(Name suffix) {
    int skipped = parts.size() - suffix.parts.size();
    return skipped >= 0 && parts.subList(skipped, parts.size()).equals(suffix.parts);
  }

  @Override
  public String toString() {
    return parts.stream()
        .map(part -> PLAIN.matcher(part).matches() ? part : '"' + part.replace("\"", "\"\"") + '"')
        .collect(Collectors.joining("."));
  }
}
