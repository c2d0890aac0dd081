package dev.firn.apply;

/** Another process has written the source's state since this one read it. */
final class OvertakenException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  OvertakenException() {
    super("another process has applied this source meanwhile");
  }
}
