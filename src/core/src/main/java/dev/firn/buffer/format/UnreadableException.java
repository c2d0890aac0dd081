package dev.firn.buffer.format;

/** A record's bytes mean nothing that Firn can use. The message never holds its values. */
public final class UnreadableException extends RuntimeException {
  private static final long serialVersionUID = 1;

  public UnreadableException(String reason) {
    super(reason);
  }
}
