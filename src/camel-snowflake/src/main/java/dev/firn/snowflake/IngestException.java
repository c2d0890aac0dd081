package dev.firn.snowflake;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Rows could not be delivered. Carries what can be done about it. */
@SuppressWarnings("AnnotateFormatMethod") // The annotation would be a dependency of the component.
public final class IngestException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  public enum Reason {
    /** Snowflake turned the request away unread; it can be sent again as it is. */
    THROTTLED,
    /** No answer, or a server error: the request may or may not have taken effect. */
    UNAVAILABLE,
    /** The channel must be opened again. */
    CHANNEL_LOST,
    /** Snowflake does not know the pipe, as also happens for a while after it is made. */
    PIPE_NOT_FOUND,
    /** The key, user or role was refused. */
    REFUSED,
    /** Anything else that retrying cannot cure. */
    PERMANENT
  }

  private final Reason reason;
  private final Duration retryAfter;

  public IngestException(Reason reason, String message) {
    this(reason, message, null, Duration.ZERO);
  }

  public IngestException(
      Reason reason, String message, @Nullable Throwable cause, Duration retryAfter) {
    super(message, cause);
    this.reason = reason;
    this.retryAfter = retryAfter;
  }

  public static IngestException permanent(String format, Object... arguments) {
    return new IngestException(Reason.PERMANENT, format.formatted(arguments));
  }

  public static IngestException unavailable(String format, Object... arguments) {
    return new IngestException(Reason.UNAVAILABLE, format.formatted(arguments));
  }

  public IngestException causedBy(Throwable cause) {
    return new IngestException(reason, String.valueOf(getMessage()), cause, retryAfter);
  }

  /** How long Snowflake asked to be left alone, or zero. */
  public Duration retryAfter() {
    return retryAfter;
  }

  /** Whether retrying is of no use. */
  public boolean isFinal() {
    return reason == Reason.REFUSED || reason == Reason.PERMANENT;
  }

  public Reason reason() {
    return reason;
  }
}
