package dev.firn.standin.sql;

import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A dotted name whose parts are exact: unquoted ones have been upper-cased. */
public record ObjectName(List<String> parts) {
  private static final Pattern PLAIN = Pattern.compile("[A-Z_][A-Z0-9_$]*");

  public static ObjectName of(String... parts) {
    return new ObjectName(List.of(parts));
  }

  /** Reads a name as it would be written in a statement. */
  public static ObjectName parse(String text) {
    TokenCursor tokens = new TokenCursor(text);
    ObjectName name = tokens.name();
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
  public ObjectName movedTo(ObjectName prefix) {
    return new ObjectName(
        Stream.concat(prefix.parts.stream(), parts.stream().skip(prefix.parts.size())).toList());
  }

  public String last() {
    return parts.get(parts.size() - 1);
  }

  public ObjectName parent() {
    return new ObjectName(parts.subList(0, parts.size() - 1));
  }

  public ObjectName child(String part) {
    return new ObjectName(Stream.concat(parts.stream(), Stream.of(part)).toList());
  }

  public boolean startsWith(ObjectName prefix) {
    int size = prefix.parts.size();
    return size <= parts.size() && parts.subList(0, size).equals(prefix.parts);
  }

  public boolean endsWith(ObjectName suffix) {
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
