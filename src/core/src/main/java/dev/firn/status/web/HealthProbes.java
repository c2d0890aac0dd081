package dev.firn.status.web;

import dev.firn.ops.http.HttpResponses;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/** Liveness and readiness, as Camel K reads them. They need no token, so they give no causes. */
public final class HealthProbes {
  private record Check(String name, String status) {}

  private record Health(String status, List<Check> checks) {}

  private HealthProbes() {}

  /** Takes whether each check of readiness is up, by name. Asking must not block. */
  public static void serve(Router router, Supplier<Map<String, Boolean>> readiness) {
    // A restart mends no outage, so a process that answers is alive.
    HttpResponses.readOnly(router, "/health/live", call -> answer(call, Map.of("process", true)));
    HttpResponses.readOnly(router, "/health/ready", call -> answer(call, readiness.get()));
    HttpResponses.readOnly(router, "/health", call -> answer(call, readiness.get()));
  }

  private static void answer(RoutingContext call, Map<String, Boolean> checks) {
    boolean up = !checks.containsValue(false);
    List<Check> each =
        checks.entrySet().stream()
            .map(check -> new Check(check.getKey(), status(check.getValue())))
            .toList();
    HttpResponses.json(call, up ? 200 : 503, new Health(status(up), each));
  }

  private static String status(boolean up) {
    return up ? "UP" : "DOWN";
  }
}
