package dev.firn.status.web;

import static dev.firn.ops.http.HttpResponses.json;
import static dev.firn.ops.http.HttpResponses.readOnly;
import static dev.firn.ops.http.HttpResponses.send;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.vertx.ext.web.Router;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.function.Supplier;
import org.apache.commons.io.IOUtils;

/** The status page, what it reads, and the metrics. */
public final class StatusPage {
  private static final String METRICS_TYPE = "text/plain; version=0.0.4; charset=utf-8";
  private static final String POLICY =
      "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'";

  private StatusPage() {}

  public static void serve(
      Router router, Supplier<StatusCache.View> view, PrometheusMetrics metrics) {
    asset(router, "/", "index.html", "text/html");
    asset(router, "/status.css", "status.css", "text/css");
    asset(router, "/status.js", "status.js", "text/javascript");
    asset(router, "/patch.js", "patch.js", "text/javascript");
    readOnly(router, "/status.json", call -> json(call, 200, view.get()));
    readOnly(router, "/metrics", call -> send(call, 200, METRICS_TYPE, metrics.scrape(view.get())));
  }

  private static void asset(Router router, String path, String file, String type) {
    try {
      String text = IOUtils.resourceToString("/page/" + file, UTF_8);
      readOnly(
          router,
          path,
          call -> {
            call.response().putHeader("Content-Security-Policy", POLICY);
            send(call, 200, type + "; charset=utf-8", text);
          });
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
