package dev.firn.status.web;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.buffer.format.RecordFormat;
import dev.firn.config.HttpSettings;
import dev.firn.config.Settings;
import dev.firn.ops.http.WebServer;
import dev.firn.status.PipelineStatus;
import dev.firn.testing.Browser;
import dev.firn.testing.Rig;
import io.vertx.ext.web.Router;
import java.io.IOException;
import java.time.Instant;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.IntUnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.camel.impl.DefaultCamelContext;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.By;
import org.openqa.selenium.Rectangle;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.interactions.Actions;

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
                  serve(router, status);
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

  /** A hundred tables, of which t70 is behind and t80 has overflows that are accepted. */
  private static PipelineStatus hundredTables(IntUnaryOperator lag) throws IOException {
    String tables =
        IntStream.range(0, 100)
            .mapToObj(
                i ->
                    """
                    {"table": "shop.public.t%02d", "target": "ANALYTICS.PUBLIC.T%1$02d", "mode": "%s", "state": "current",
                     "lagSeconds": %d, "behind": %b, "overflows": %d, "unloaded": {}, "schemaChanges": [],
                     "lastVerify": {"at": "2024-12-31T21:00:00Z"}}"""
                        .formatted(
                            i,
                            i == 5 ? "history" : "replica",
                            i == 70 ? 480 : lag.applyAsInt(i),
                            i == 70,
                            i == 80 ? 3 : 0))
            .collect(Collectors.joining(","));
    return RecordFormat.JSON.readValue(
        """
        {"name": "firn", "at": "%1$s", "topicBlocks": [], "bill": {"notes": []}, "cost": {},
         "commands": [{"at": "%1$s", "by": "ada@host", "command": "firn snapshot t1", "unfinished": true}],
         "sources": [{"source": "shop", "stages": [], "faults": [], "paused": {"by": "ada@host", "at": "%1$s"}, "tables": [%2$s]}]}"""
            .formatted(AT, tables),
        PipelineStatus.class);
  }

  @Test
  void oneTableAmongAHundredIsEasyToFindAndToOpen() throws Exception {
    AtomicReference<PipelineStatus> status = new AtomicReference<>(hundredTables(i -> i));
    try (Browser browser = new Browser();
        DefaultCamelContext camel = new DefaultCamelContext();
        WebServer server =
            new WebServer(
                new HttpSettings("127.0.0.1", 0, null), router -> serve(router, status))) {
      server.setCamelContext(camel);
      server.start();
      browser.driver.get(server.address().toString());

      Rig.eventually(() -> assertThat(browser.text("#verdict")).isEqualTo("1 table behind"));
      assertThat(row(browser, 1).getText())
          .contains("t70", "behind", "8 min", "replica", "3 h ago");
      assertThat(row(browser, 2).getText()).contains("t80", "3 overflows");
      assertThat(browser.text(".notice code")).isEqualTo("firn resume shop");
      assertThat(browser.text("#commands")).contains("not finished");
      browser.screenshot("hundred");

      browser.driver.findElement(By.cssSelector("[data-field=mode] button")).click();
      assertThat(row(browser, 1).getText()).contains("t05", "history");
      browser.driver.findElement(By.cssSelector("[data-field=lag] button")).click();
      assertThat(row(browser, 2).getText()).contains("t99");

      // The order is reversed between the press and the release.
      new Actions(browser.driver).clickAndHold(row(browser, 2)).perform();
      status.set(hundredTables(i -> 100 - i));
      Rig.eventually(() -> assertThat(row(browser, 2).getText()).contains("t99", " 1 s"));
      new Actions(browser.driver).release().perform();
      assertThat(browser.text(".details")).contains("ANALYTICS.PUBLIC.T99");

      assertThat(
              browser.driver.executeScript(
                  """
                  const box = document.querySelector(".scroll");
                  const button = document.querySelectorAll("#tables button")[30];
                  const edge = (element) => element.getBoundingClientRect();
                  box.scrollTop += edge(button).top - edge(box).top - 2;
                  button.focus();
                  return edge(button).top >= edge(document.querySelector("th")).bottom;"""))
          .as("the focused row is below the headings")
          .isEqualTo(true);

      browser.driver.executeCdpCommand(
          "Emulation.setDeviceMetricsOverride",
          Map.of("width", 360, "height", 740, "deviceScaleFactor", 1, "mobile", true));
      browser.driver.findElement(By.id("search")).sendKeys("behind");
      assertThat(browser.count(".entry")).isEqualTo(1);
      assertThat(row(browser, 1).getText()).contains("t70", "current", "8 min");
      Rectangle lag = row(browser, 1).findElement(By.className("lag")).getRect();
      assertThat(lag.x + lag.width).isLessThanOrEqualTo(360);
      browser.screenshot("phone");
    }
  }

  private static WebElement row(Browser browser, int number) {
    return browser.driver.findElement(By.cssSelector("#tables tr:nth-child(" + number + ")"));
  }

  private static void serve(Router router, AtomicReference<PipelineStatus> status) {
    StatusPage.serve(
        router,
        () -> new StatusCache.View(status.get(), null, Map.of()),
        new PrometheusMetrics(Settings.of(Map.of())));
  }
}
