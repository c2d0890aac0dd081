package dev.firn.rawtopic.table;

/** One topic cannot be loaded until a person acts. The message names the cause and the fix. */
public final class TopicHeldException extends RuntimeException {
  private static final long serialVersionUID = 1;

  public TopicHeldException(String message) {
    super(message);
  }
}
