package dev.firn.warehouse;

/** A table cannot be applied until a person acts. The message says why, and what to do. */
public final class IncompatibleTargetException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  public IncompatibleTargetException(String message) {
    super(message);
  }
}
