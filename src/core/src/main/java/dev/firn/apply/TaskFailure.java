package dev.firn.apply;

/** The source's task has failed, or has not started. */
final class TaskFailure extends RuntimeException {

  private static final long serialVersionUID = 1L;

  /** Whether one of its statements is to blame. */
  final boolean ran;

  TaskFailure(String message, boolean ran) {
    super(message);
    this.ran = ran;
  }
}
