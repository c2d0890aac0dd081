package dev.firn.status.web;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.buffer.format.RecordFormat;
import dev.firn.config.HttpSettings;
import dev.firn.config.Settings;
import dev.firn.ops.http.WebServer;
import dev.firn.status.PipelineStatus;
import dev.firn.testing.Browser;
import dev.firn.testing.Rig;
import java.io.IOException;
import java.time.Instant;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.camel.impl.DefaultCamelContext;
import org.junit.jupiter.api.Test;

class StatusPageIT {
  private static final Instant AT = Instant.parse("2025-01-01T00:00:00Z");

  private static PipelineStatus status(String stateOfOrders, String moreOfOrders)
      throws IOException {
    return RecordFormat.JSON.readValue(
        """
        {"name": "firn", "at": "%s", "topicBlocks": [], "commands": [], "bill": {"notes": []}, "cost": {},
         "sources": [{"source": "shop", "stages": [], "faults": [], "tables": [
           {"table": "shop.public.orders", "state": "%s", "unloaded": {}, "schemaChanges": [] %s},
           {"table": "shop.public.people", "state": "current", "unloaded": {}, "schemaChanges": []}]}]}"""
            .formatted(AT, stateOfOrders, moreOfOrders),
        PipelineStatus.class);
  }

  @Test
  void theVerdictStaysTrueAndASelectionSurvives() throws Exception {
    AtomicReference<PipelineStatus> status = new AtomicReference<>(status("current", ""));
    AtomicBoolean hangs = new AtomicBoolean();
    try (Browser browser = new Browser();
        DefaultCamelContext camel = new DefaultCamelContext();
        WebServer server =
            new WebServer(
                new HttpSettings("127.0.0.1", 0, null),
                router -> {
                  router
                      .route()
                      .handler(
                          call -> {
                            if (!hangs.get()) {
                              call.next();
                            }
                          });
                  StatusPage.serve(
                      router,
                      () -> new StatusCache.View(status.get(), null, Map.of()),
                      new PrometheusMetrics(Settings.of(Map.of())));
                })) {
      server.setCamelContext(camel);
      server.start();
      browser.driver.get(server.address().toString());
      Rig.eventually(() -> assertThat(browser.text("#verdict")).isEqualTo("All is well"));
      browser.driver.executeScript(
          "getSelection().selectAllChildren(document.querySelectorAll('#tables button')[1])");

      status.set(status("loading", ""));
      Rig.eventually(() -> assertThat(browser.text("#verdict")).isEqualTo("Partly loading"));

      status.set(status("current", ", \"overflowFault\": \"1 value does not fit.\""));
      Rig.eventually(() -> assertThat(browser.text("#faults")).contains("orders", "does not fit"));
      assertThat(browser.text("#verdict")).isEqualTo("1 problem");
      assertThat(browser.driver.executeScript("return getSelection().toString()"))
          .isEqualTo("shop.public.people");

      // A tab that wakes after a minute, and whose request gets no answer.
      hangs.set(true);
      assertThat(
              browser.driver.executeScript(
                  """
                  const later = Date.now() + 60000;
                  Date.now = () => later;
                  document.dispatchEvent(new Event("visibilitychange"));
                  return document.title;"""))
          .isEqualTo("Out of date · Firn");
      Rig.eventually(() -> assertThat(browser.text("#faults")).contains("does not answer"));
    }
  }
}
