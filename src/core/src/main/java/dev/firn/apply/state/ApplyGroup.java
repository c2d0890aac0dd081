package dev.firn.apply.state;

import dev.firn.config.TableRule;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Those of a source's tables that move in one transaction.
 *
 * @param name stored; null for the tables that have the source's interval and no group of their own
 */
public record ApplyGroup(@Nullable String name, Duration interval) {

  static ApplyGroup of(TableRule rule, Duration ofSource) {
    Duration interval = Objects.requireNonNullElse(rule.applyInterval(), ofSource);
    String name =
        Objects.requireNonNullElse(rule.applyGroup(), "")
            + (interval.equals(ofSource) ? "" : "@" + interval);
    return new ApplyGroup(name.isEmpty() ? null : name, interval);
  }
}
