package dev.firn.source;

import static java.util.Objects.requireNonNullElse;

import java.util.Collection;
import java.util.List;
import java.util.stream.Collectors;

/**
 * Something that is wrong with a server, or soon may be.
 *
 * @param fault whether Firn cannot work until it is mended; otherwise it is a warning
 * @param text the cause and the fix
 * @param steps statements or commands that complete the text, ready to be run
 */
public record CheckupFinding(boolean fault, String text, List<String> steps) {
  private static final int MAX_NAMED = 10;

  public static CheckupFinding fault(String text, String... steps) {
    return new CheckupFinding(true, text, List.of(steps));
  }

  public static CheckupFinding warning(String text, String... steps) {
    return new CheckupFinding(false, text, List.of(steps));
  }

  /** The first few names, and how many more there are. */
  public static String some(Collection<String> names) {
    String first = names.stream().sorted().limit(MAX_NAMED).collect(Collectors.joining(", "));
    return names.size() > MAX_NAMED
        ? first + " and " + (names.size() - MAX_NAMED) + " more"
        : first;
  }

  /** For a failure whose message already names the fix. */
  public static CheckupFinding of(Exception failure) {
    return failure instanceof SourceException e && e.finding() != null
        ? e.finding()
        : fault(requireNonNullElse(failure.getMessage(), failure.toString()));
  }

  /** Throws it as a refusal. */
  @SuppressWarnings("DoNotCallSuggester") // It is called only where there is a finding.
  public void refuse() {
    throw new SourceException(this);
  }

  /** Throws it as an outage, so that capture keeps trying. */
  public void failAsOutage() {
    throw SourceException.outage(toString());
  }

  @Override
  public String toString() {
    return steps.isEmpty() ? text : text + " " + String.join(" ", steps);
  }
}
