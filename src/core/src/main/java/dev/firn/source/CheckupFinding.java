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
public record CheckupFinding(boolean fault, String text, List<String> steps) {
  public static CheckupFinding fault(String text, String... steps) {
    return new CheckupFinding(true, text, List.of(steps));
  }

  public static CheckupFinding warning(String text, String... steps) {
    return new CheckupFinding(false, text, List.of(steps));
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
