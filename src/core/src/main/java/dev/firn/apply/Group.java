package dev.firn.apply;

import dev.firn.config.TableRule;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Those of a source's tables that move in one transaction.
 *
 * @param name stored; null for the tables that have the source's interval and no group of their own
 */
record Group(@Nullable String name, Duration interval) {

  static Group of(TableRule rule, Duration ofSource) {
    Duration interval = Objects.requireNonNullElse(rule.applyInterval(), ofSource);
    String name =
        Objects.requireNonNullElse(rule.applyGroup(), "")
            + (interval.equals(ofSource) ? "" : "@" + interval);
    return new Group(name.isEmpty() ? null : name, interval);
  }
}
