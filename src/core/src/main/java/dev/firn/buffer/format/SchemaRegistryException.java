package dev.firn.buffer.format;

import org.jspecify.annotations.Nullable;

/**
 * The schema registry could not be asked. No record is to blame, so callers try again and never set
 * a record aside for it.
 */
public final class SchemaRegistryException extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final boolean refused;

  SchemaRegistryException(String message, boolean refused, @Nullable Throwable cause) {
    super(message, cause);
    this.refused = refused;
  }

  /** Whether it answered with a refusal, so that a person has to change a setting or a grant. */
  public boolean refused() {
    return refused;
  }
}
