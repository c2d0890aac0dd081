package dev.firn.transform.action;

import dev.firn.change.ActionCall;
import dev.firn.config.properties.SettingsException;

/** The steps cannot be right for a table, whatever its rows. The message has the fix. */
public final class StepMismatchException extends RuntimeException {
  private static final long serialVersionUID = 1;

  public StepMismatchException(String message) {
    super(message);
  }

  public StepMismatchException(ActionCall action, String message) {
    this("%s: %s %s".formatted(action.where(), action, message));
  }

  @Override
  public String getMessage() {
    return String.valueOf(super.getMessage());
  }

  /** For a start, which it ends. */
  public SettingsException asSettingsException() {
    return new SettingsException(getMessage());
  }
}
