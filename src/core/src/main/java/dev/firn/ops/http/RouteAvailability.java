package dev.firn.ops.http;

import io.vertx.core.Handler;
import io.vertx.ext.web.RoutingContext;
import java.util.function.BooleanSupplier;

/**
 * Answers 503 unless the routes are up. The server outlasts them at both ends, and a 404 would make
 * a client give up.
 */
public record RouteAvailability(BooleanSupplier routesAreUp) implements Handler<RoutingContext> {
  public static final String RETRY_AFTER_SECONDS = "5";

  @Override
  public void handle(RoutingContext call) {
    if (routesAreUp.getAsBoolean()) {
      call.next();
    } else {
      call.response().putHeader("Retry-After", RETRY_AFTER_SECONDS);
      HttpResponses.error(
          call, 503, "Nothing was stored: Firn is starting or stopping. Send it again later.");
    }
  }
}
