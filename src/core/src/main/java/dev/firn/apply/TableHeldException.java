package dev.firn.apply;

/** Ends a step's work on one table, which {@link TableAttempts} then holds. */
final class TableHeldException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  final transient Hold hold;

  TableHeldException(Hold hold) {
    super(hold.reason());
    this.hold = hold;
  }
}
