package dev.firn.transform;

/** A step failed on one row. The message holds none of its values. */
public final class StepFailure extends RuntimeException {
  private static final long serialVersionUID = 1;

  public StepFailure(String cause) {
    super(cause, null, false, false);
  }

  @Override
  public String getMessage() {
    return String.valueOf(super.getMessage());
  }

  /** Other messages are left out, since simple, jq and parsers quote the data in theirs. */
  static RuntimeException of(String step, Throwable failure) {
    if (failure instanceof MisfitException misfit) {
      return misfit;
    }
    Throwable root =
        org.apache.camel.util.ObjectHelper.createExceptionIterable(failure).iterator().next();
    return failure instanceof StepFailure known
        ? known
        : new StepFailure("%s failed with %s".formatted(step, root.getClass().getSimpleName()));
  }
}
