package dev.firn.status.web;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.firn.http.HttpResponses;
import io.vertx.ext.web.Router;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.function.Supplier;
import org.apache.commons.io.IOUtils;

/** The status page, what it reads, and the metrics. */
public final class StatusPage {
  private static final String POLICY =
      "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'";

  private StatusPage() {}

  public static void serve(
      Router router, Supplier<StatusCache.View> view, PrometheusMetrics metrics) {
    asset(router, "/", "index.html", "text/html");
    asset(router, "/status.css", "status.css", "text/css");
    asset(router, "/status.js", "status.js", "text/javascript");
    asset(router, "/patch.js", "patch.js", "text/javascript");
    HttpResponses.readOnly(
        router, "/status.json", call -> HttpResponses.json(call, 200, view.get()));
    HttpResponses.readOnly(
        router,
        "/metrics",
        call ->
            HttpResponses.send(
                call, 200, PrometheusMetrics.CONTENT_TYPE, metrics.scrape(view.get())));
  }

  private static void asset(Router router, String path, String file, String type) {
    try {
      String text = IOUtils.resourceToString("/page/" + file, UTF_8);
      HttpResponses.readOnly(
          router,
          path,
          call -> {
            call.response().putHeader("Content-Security-Policy", POLICY);
            HttpResponses.send(call, 200, type + "; charset=utf-8", text);
          });
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
