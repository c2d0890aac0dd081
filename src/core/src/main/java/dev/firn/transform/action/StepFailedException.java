package dev.firn.transform.action;

import org.apache.commons.lang3.exception.ExceptionUtils;

/** A step failed on one row. The message holds none of its values. */
public final class StepFailedException extends RuntimeException {
  private static final long serialVersionUID = 1;

  public StepFailedException(String cause) {
    super(cause, null, false, false);
  }

  @Override
  public String getMessage() {
    return String.valueOf(super.getMessage());
  }

  /** Other messages are left out, since simple, jq and parsers quote the data in theirs. */
  public static RuntimeException of(String step, Throwable failure) {
    if (failure instanceof StepMismatchException || failure instanceof StepFailedException) {
      return (RuntimeException) failure;
    }
    String cause = ExceptionUtils.getRootCause(failure).getClass().getSimpleName();
    return new StepFailedException(step + " failed with " + cause);
  }
}
