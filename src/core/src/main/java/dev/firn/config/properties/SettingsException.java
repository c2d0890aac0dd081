package dev.firn.config.properties;

import java.util.List;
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

  /** One that lists them all. */
  public static SettingsException of(List<String> mistakes) {
    return new SettingsException(
        mistakes.size() == 1
            ? mistakes.get(0)
            : mistakes.size() + " settings are wrong:\n  " + String.join("\n  ", mistakes));
  }

  /** The setting that is wrong in itself, whatever the others are. */
  @Nullable String settingName() {
    return settingName;
  }
}
