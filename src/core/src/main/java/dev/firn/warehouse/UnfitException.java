package dev.firn.warehouse;

/** A table cannot be applied until a person acts. The message says why, and what to do. */
public final class UnfitException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  public UnfitException(String message) {
    super(message);
  }
}
