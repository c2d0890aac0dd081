package dev.firn.transform.action;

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
    if (failure instanceof IncompatibleStepsException misfit) {
      return misfit;
    }
    Throwable root =
        org.apache.camel.util.ObjectHelper.createExceptionIterable(failure).iterator().next();
    return failure instanceof StepFailedException known
        ? known
        : new StepFailedException(
            "%s failed with %s".formatted(step, root.getClass().getSimpleName()));
  }
}
