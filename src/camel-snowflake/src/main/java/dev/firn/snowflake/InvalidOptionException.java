package dev.firn.snowflake;

/** An option cannot be used. The message gives the cause and the fix, and never a secret. */
public final class InvalidOptionException extends IllegalArgumentException {
  private static final long serialVersionUID = 1L;

  private final String option;

  InvalidOptionException(String option, String message) {
    super(message);
    this.option = option;
  }

  /** The option's name on the endpoint, such as {@code url} or {@code privateKeyPassphrase}. */
  public String option() {
    return option;
  }
}
