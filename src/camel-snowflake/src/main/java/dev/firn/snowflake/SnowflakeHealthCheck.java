package dev.firn.snowflake;

import java.util.Map;
import java.util.function.Supplier;
import org.apache.camel.health.HealthCheckResultBuilder;
import org.apache.camel.impl.health.AbstractHealthCheck;
import org.jspecify.annotations.Nullable;

/** Not ready while a producer's rows are not getting through. It calls no server. */
final class SnowflakeHealthCheck extends AbstractHealthCheck {
  private final Supplier<@Nullable String> problem;

  SnowflakeHealthCheck(String id, Supplier<@Nullable String> problem) {
    super("camel", id);
    this.problem = problem;
  }

  @Override
  protected void doCall(HealthCheckResultBuilder builder, Map<String, Object> options) {
    String current = problem.get();
    if (current == null) {
      builder.up();
    } else {
      builder.down().message(current);
    }
  }
}
