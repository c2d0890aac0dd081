package dev.firn.source;

import static java.util.Objects.requireNonNullElse;

import java.util.List;

/**
 * Something that is wrong with a server, or soon may be.
 *
 * @param fault whether Firn cannot work until it is mended; otherwise it is a warning
 * @param text the cause and the fix
 * @param steps statements or commands that complete the text, ready to be run
 */
public record Concern(boolean fault, String text, List<String> steps) {
  public static Concern fault(String text, String... steps) {
    return new Concern(true, text, List.of(steps));
  }

  public static Concern warning(String text, String... steps) {
    return new Concern(false, text, List.of(steps));
  }

  /** For a failure whose message already names the fix. */
  public static Concern of(Exception failure) {
    return failure instanceof SourceException e && e.concern() != null
        ? e.concern()
        : fault(requireNonNullElse(failure.getMessage(), failure.toString()));
  }

  @Override
  public String toString() {
    return steps.isEmpty() ? text : text + " " + String.join(" ", steps);
  }
}
