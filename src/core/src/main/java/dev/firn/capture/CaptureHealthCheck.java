package dev.firn.capture;

import java.util.Map;
import org.apache.camel.health.HealthCheckResultBuilder;
import org.apache.camel.impl.health.AbstractHealthCheck;

/** Down from a failure of capture until its next commit. */
final class CaptureHealthCheck extends AbstractHealthCheck {

  private final CaptureStage stage;

  CaptureHealthCheck(CaptureStage stage) {
    super("firn", stage.toString());
    this.stage = stage;
  }

  @Override
  public boolean isLiveness() {
    return false;
  }

  @Override
  protected void doCall(HealthCheckResultBuilder result, Map<String, Object> options) {
    String problem = stage.problem();
    if (problem == null) {
      result.up();
    } else {
      result.down().message(problem);
    }
  }
}
