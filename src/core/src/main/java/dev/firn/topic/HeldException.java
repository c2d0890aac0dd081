package dev.firn.topic;

/** One topic cannot be loaded until a person acts. The message names the cause and the fix. */
final class HeldException extends RuntimeException {
  private static final long serialVersionUID = 1;

  HeldException(String message) {
    super(message);
  }
}
