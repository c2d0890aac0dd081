package dev.firn.config.properties;

import org.jspecify.annotations.Nullable;

/** A wrong or missing setting. The message names the setting, where it was given, and the fix. */
public class SettingsException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  private final @Nullable String settingName;

  public SettingsException(String message) {
    this(message, null);
  }

  SettingsException(String message, @Nullable String settingName) {
    super(message);
    this.settingName = settingName;
  }

  /** The setting that is wrong in itself, whatever the others are. */
  @Nullable String settingName() {
    return settingName;
  }
}
