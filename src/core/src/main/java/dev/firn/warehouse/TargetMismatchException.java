package dev.firn.warehouse;

/** A table cannot be applied until a person acts. The message says why, and what to do. */
public final class TargetMismatchException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  public TargetMismatchException(String message) {
    super(message);
  }
}
