package dev.firn.apply.round;

/** Ends a step's work on one table, which {@link TableAttempts} then holds. */
public final class TableHeldException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  final transient TableHold hold;

  public TableHeldException(TableHold hold) {
    super(hold.reason());
    this.hold = hold;
  }
}
