package dev.firn.status;

import static java.util.Objects.requireNonNullElse;

import dev.firn.change.TableId;
import dev.firn.config.Settings;
import dev.firn.config.TableMode;
import dev.firn.config.TableRule;
import java.time.Duration;

/**
 * What the settings lead one to expect of a table.
 *
 * @param longestLag past this, the table has missed a round
 */
public record TableExpectations(TableMode mode, boolean acceptsOverflow, Duration longestLag) {
  /** For a reader that has no settings. */
  static final TableExpectations NONE =
      new TableExpectations(TableMode.REPLICA, false, Duration.ofDays(36_500));

  private static final Duration TIME_FOR_A_ROUND = Duration.ofMinutes(2);

  public static TableExpectations of(Settings settings, TableId table) {
    TableRule rule = settings.tables().ruleFor(table);
    Duration interval =
        requireNonNullElse(rule.applyInterval(), settings.apply().intervalOf(table.source()));
    return new TableExpectations(
        rule.mode(),
        rule.acceptsOverflow(),
        interval.plus(settings.loader().delay()).plus(TIME_FOR_A_ROUND));
  }
}
