package dev.firn.buffer.control;

import dev.firn.change.StepEffects;
import dev.firn.change.TableId;
import dev.firn.config.properties.SettingsException;

/** A table's steps before Snowflake, as its loaders last ran them. */
public record LoadStepsState(String fingerprint, StepEffects altered) {

  /** Refuses a table that has lost steps which may have hidden something. */
  public void requireKept(TableId table, String fingerprintNow) {
    if (fingerprintNow.isEmpty() && !altered.equals(StepEffects.NOTHING)) {
      throw new SettingsException(
          "%1$s had steps before Snowflake that changed its rows, and now has none. Give --routes again. To copy its rows as they are, run once with a route from before-snowflake:%1$s whose only step is `- setBody: {jq: .}`."
              .formatted(table));
    }
  }
}
