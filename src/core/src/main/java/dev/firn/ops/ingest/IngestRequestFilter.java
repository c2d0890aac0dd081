package dev.firn.ops.ingest;

import dev.firn.config.IngestSettings;
import dev.firn.ops.http.HttpResponses;
import dev.firn.ops.http.RouteAvailability;
import dev.firn.ops.http.TokenAuthenticator;
import io.vertx.core.http.HttpMethod;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import io.vertx.ext.web.handler.BodyHandler;
import java.util.Objects;
import java.util.regex.Pattern;

/** Turns away what a request's head shows to be wrong, before its body is read. */
public final class IngestRequestFilter {
  private static final String ADMITTED = IngestRequestFilter.class.getName();
  private static final Pattern JSON =
      Pattern.compile(
          "(?i)application/(json|x-ndjson|[\\w.-]+\\+json) *(; *charset=\"?utf-8\"?)? *;?");

  private final IngestSettings block;
  private final TokenAuthenticator authenticator;
  private final RouteAvailability routes;

  public IngestRequestFilter(IngestSettings block, String host, RouteAvailability routes) {
    this.routes = routes;
    this.block = block;
    this.authenticator = new TokenAuthenticator(host, block.token());
  }

  /**
   * Whether such a filter has checked the request's token, which need not be {@code http.token}.
   */
  public static boolean hasAdmitted(RoutingContext call) {
    return call.get(ADMITTED) != null;
  }

  public void serve(Router router) {
    router.route(block.path()).handler(this::admit);
    router
        .route(block.path())
        .handler(BodyHandler.create(false).setBodyLimit(block.maxBytes()))
        .handler(routes)
        .failureHandler(this::failed);
  }

  private void admit(RoutingContext call) {
    HttpServerRequest request = call.request();
    String origin = request.getHeader("Origin");
    if (origin != null && !allowOrigin(call, origin)) {
      HttpResponses.error(call, 403, "This origin is not among " + block + ".cors-origins.");
    } else if (request.method().equals(HttpMethod.OPTIONS)) {
      var unused =
          call.response()
              .setStatusCode(204)
              .putHeader("Allow", "POST, OPTIONS")
              .putHeader("Access-Control-Allow-Methods", "POST")
              .putHeader("Access-Control-Allow-Headers", "Authorization, Content-Type")
              .putHeader("Access-Control-Max-Age", "3600")
              .end();
    } else if (authenticator.admits(call)) {
      if (!request.method().equals(HttpMethod.POST)) {
        call.response().putHeader("Allow", "POST, OPTIONS");
        HttpResponses.error(call, 405, "This path takes records by POST.");
      } else if (!isJson(request)) {
        HttpResponses.error(
            call,
            415,
            "Send uncompressed UTF-8 with the Content-Type application/json or application/x-ndjson.");
      } else {
        call.put(ADMITTED, true).next();
      }
    }
  }

  private boolean allowOrigin(RoutingContext call, String origin) {
    boolean any = block.corsOrigins().contains("*");
    boolean allowed = any || block.corsOrigins().contains(origin);
    call.response().putHeader("Vary", "Origin");
    if (allowed) {
      call.response().putHeader("Access-Control-Allow-Origin", any ? "*" : origin);
    }
    return allowed;
  }

  private static boolean isJson(HttpServerRequest request) {
    return JSON.matcher(Objects.toString(request.getHeader("Content-Type"), "")).matches()
        && Objects.toString(request.getHeader("Content-Encoding"), "identity")
            .equalsIgnoreCase("identity");
  }

  private void failed(RoutingContext call) {
    if (call.statusCode() == 413) {
      HttpResponses.error(
          call,
          413,
          "The body is larger than %d bytes. Send fewer records at a time, or raise %s.max-bytes."
              .formatted(block.maxBytes(), block));
    } else {
      call.next();
    }
  }
}
