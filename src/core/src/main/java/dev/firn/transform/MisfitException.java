package dev.firn.transform;

import dev.firn.change.Action;
import dev.firn.config.SettingsException;

/** The steps cannot be right for a table, whatever its rows. The message has the fix. */
public final class MisfitException extends RuntimeException {
  private static final long serialVersionUID = 1;

  public MisfitException(String message) {
    super(message);
  }

  MisfitException(Action action, String message) {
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
