package dev.firn.apply;

/** A table cannot go on until it has been read again. The message says why, and not what to do. */
final class GapException extends RuntimeException {

  private static final long serialVersionUID = 1L;

  GapException(String cause) {
    super(cause);
  }
}
