package dev.firn.apply.writer;

/** The source's task has failed, or has not started. */
final class TaskFailedException extends RuntimeException {

  private static final long serialVersionUID = 1L;

  /** Whether one of its statements is to blame. */
  final boolean ran;

  TaskFailedException(String message, boolean ran) {
    super(message);
    this.ran = ran;
  }
}
