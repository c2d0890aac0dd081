package dev.firn.ops.http;

import dev.firn.buffer.format.RecordFormat;
import io.vertx.core.Handler;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpMethod;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import java.util.Arrays;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** How every handler answers. */
public final class HttpResponses {
  public static final String INTERNAL_ERROR =
      "The request failed inside Firn, whose log says where.";

  private static final Logger LOG = LoggerFactory.getLogger(HttpResponses.class);
  private static final int LOGGED_FRAMES = 8;

  private HttpResponses() {}

  /** Serves a path that can only be read. */
  public static void readOnly(Router router, String path, Handler<RoutingContext> handler) {
    router
        .routeWithRegex(Pattern.quote(path) + "/?")
        .handler(
            call -> {
              HttpMethod method = call.request().method();
              if (method.equals(HttpMethod.GET) || method.equals(HttpMethod.HEAD)) {
                handler.handle(call);
              } else {
                call.response().putHeader("Allow", "GET, HEAD");
                error(call, 405, "This path can only be read, with GET.");
              }
            });
  }

  public static void error(RoutingContext call, int status, String message) {
    json(call, status, Map.of("error", message));
  }

  public static void json(RoutingContext call, int status, Object body) {
    send(call, status, "application/json", RecordFormat.JSON.valueToTree(body) + "\n");
  }

  public static void send(RoutingContext call, int status, String type, String body) {
    if (!call.response().ended() && !call.response().closed()) {
      var unused =
          call.response()
              .setStatusCode(status)
              .putHeader("Content-Type", type)
              .putHeader("Cache-Control", "no-store")
              .putHeader("X-Content-Type-Options", "nosniff")
              .end(Buffer.buffer(body));
    }
  }

  static void failure(RoutingContext call) {
    int status = call.statusCode() < 400 ? 500 : call.statusCode();
    // A client that hangs up is no fault of Firn's.
    if (status >= 500 && call.failure() != null && !call.response().closed()) {
      logInternalError("A request", call.failure());
    }
    error(call, status, status < 500 ? "The request is malformed or too large." : INTERNAL_ERROR);
  }

  /** Logs why a request got a 500. A failure's message may quote the request, so it is left out. */
  public static void logInternalError(String request, Throwable failure) {
    Throwable cause = ExceptionUtils.getRootCause(failure);
    LOG.warn(
        "{} was answered with 500, because of {}{}",
        request,
        cause.getClass().getName(),
        Arrays.stream(cause.getStackTrace())
            .limit(LOGGED_FRAMES)
            .map(frame -> "\n\tat " + frame)
            .collect(Collectors.joining()));
  }
}
