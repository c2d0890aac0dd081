package dev.firn.buffer.control;

import java.util.Collection;
import java.util.List;

/**
 * Why apply leaves a table out, for programs. The hold's message is only for people. Stored.
 *
 * @param columns those that a {@code firn resume} would consent to erase; or the two modes of a
 *     conversion
 */
public record HoldCause(Kind kind, List<String> columns) {

  public enum Kind {
    PAUSE,
    ERASURE_CONSENT,
    MODE_CONSENT,
    FAULT
  }

  public static final HoldCause PAUSE = new HoldCause(Kind.PAUSE, List.of());
  public static final HoldCause FAULT = new HoldCause(Kind.FAULT, List.of());

  /** Release 0.1.0 stored no cause, and told a pause by these words. */
  public static final String PAUSE_MESSAGE = "It is paused. `firn resume` lets it go on.";

  public static HoldCause erasureConsent(Collection<String> columns) {
    return new HoldCause(Kind.ERASURE_CONSENT, List.copyOf(columns));
  }

  /** For an entry that was stored without a cause. */
  static HoldCause ofStoredMessage(String message) {
    return message.equals(PAUSE_MESSAGE) ? PAUSE : FAULT;
  }
}
