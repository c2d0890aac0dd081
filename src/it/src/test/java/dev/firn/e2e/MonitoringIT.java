package dev.firn.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.format.RecordFormat;
import dev.firn.config.HttpSettings;
import dev.firn.config.Settings;
import dev.firn.demo.database.LocalEngine;
import dev.firn.ops.http.WebServer;
import dev.firn.status.PipelineStage;
import dev.firn.status.PipelineStatus;
import dev.firn.status.web.PrometheusMetrics;
import dev.firn.status.web.StatusCache;
import dev.firn.status.web.StatusPage;
import dev.firn.testing.Browser;
import dev.firn.testing.Rig;
import dev.firn.testing.Rig.Ended;
import dev.firn.testing.Web;
import dev.firn.wiring.Pipeline;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.camel.impl.DefaultCamelContext;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.openqa.selenium.By;

/** One pipeline, as its operator sees and steers it. The tests tell one story, in order. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class MonitoringIT {
  private static final String[] TOKEN = {"Authorization", "Bearer s3cret"};
  private static final String MARKUP = "<img src=x>";
  private static final String TOPIC = "clicks-" + UUID.randomUUID();

  private static Rig rig;
  private static Web web;

  @BeforeAll
  static void start() throws IOException {
    rig =
        new Rig(LocalEngine.POSTGRES)
            .set("http.token", "s3cret")
            .rule("people", "on-schema-change", "hold");
    rig.set("ingest.clicks.topic", TOPIC)
        .set("topic.web.match", TOPIC)
        .set("topic.web.table", rig.schema() + ".CLICKS");
    rig.source.execute(
        "CREATE TABLE orders (id int PRIMARY KEY)",
        "CREATE TABLE people (id int PRIMARY KEY)",
        "CREATE TABLE terms (id int PRIMARY KEY, ends date)",
        "CREATE TABLE \"" + MARKUP + "\" (id int PRIMARY KEY)",
        "INSERT INTO orders VALUES (1)");
    web = rig.serve();
    assertThat(web.post("/ingest/clicks", "[{},{}]", TOKEN).statusCode()).isEqualTo(200);
    rig.assertExact();
    rig.awaitWarehouse("SELECT COUNT(*) FROM CLICKS", "2");
  }

  @AfterAll
  static void stop() throws IOException {
    rig.close();
  }

  @Test
  @Order(1)
  void aPausedTableStaysWhileTheOthersGoOn() {

    rig.source.execute("INSERT INTO \"" + MARKUP + "\" VALUES (1)");
    rig.assertExact();
    Instant fresh = rig.status("orders").sourceTime();

    assertThat(rig.firn("pause", rig.name("orders")).code()).isZero();
    rig.source.execute("INSERT INTO orders VALUES (2); INSERT INTO people VALUES (1)");
    rig.awaitWarehouse("SELECT ID FROM PEOPLE", "1");
    assertThat(rig.warehouse("SELECT ID FROM ORDERS")).containsExactly("1");
    Ended status = rig.firn("status");
    assertThat(status.out())
        .containsPattern("orders .* paused")
        .contains("Paused by", "firn pause " + rig.name("orders"));
    assertThat(rig.status().hasFault()).isFalse();
    assertThat(rig.status("orders").sourceTime()).isAfterOrEqualTo(fresh);
    Rig.eventually(
        () ->
            assertThat(rig.status("orders").sourceTime())
                .isBefore(rig.status("people").sourceTime()));
    Ended verified = rig.firn("verify", "--wait", "1m", "--json");
    assertThat(verified.err()).contains(rig.name("orders") + " has not caught up: it is paused");
    assertThat(verified.json().get("caughtUp").asBoolean()).isFalse();

    assertThat(rig.firn("resume", rig.name("orders")).out()).contains("applied again");
    rig.awaitWarehouse("SELECT ID FROM ORDERS ORDER BY 1", "1", "2");
    assertThat(rig.firn("verify", "--wait", "1m").code()).isZero();
    assertThat(rig.firn("pause", "nothing").code()).isEqualTo(2);
  }

  @Test
  @Order(2)
  void aPausedSourceIsLeftAloneAndLosesNothing() {
    assertThat(rig.firn("pause", "src", "web").out()).contains("WAL", "web is paused");
    assertThat(web.post("/ingest/clicks", "[{},{}]", TOKEN).statusCode()).isEqualTo(200);
    assertThat(rig.status().stage(PipelineStage.CAPTURE).state()).hasToString("paused");
    Rig.eventually(
        () ->
            assertThat(
                    rig.source.query(
                        "SELECT active::text FROM pg_replication_slots WHERE database = current_database()"))
                .containsExactly("false"));
    rig.source.execute("INSERT INTO orders VALUES (3)");
    assertThat(web.get("/health/ready").statusCode()).isEqualTo(200);
    rig.firn("resume", "src");
    rig.awaitWarehouse("SELECT ID FROM ORDERS ORDER BY 1", "1", "2", "3");

    assertThat(rig.firn("status").out()).contains("to continue, run `firn resume web`");
    assertThat(rig.warehouse("SELECT COUNT(*) FROM CLICKS")).containsExactly("2");
    assertThat(rig.firn("resume").out()).contains("web will be loaded again");
    rig.awaitWarehouse("SELECT COUNT(*) FROM CLICKS", "4");
  }

  @Test
  @Order(3)
  void anOverflowAndAFaultOfARuleNeedAttention() {
    rig.source.execute("INSERT INTO terms VALUES (1, 'infinity')");
    Rig.eventually(() -> assertThat(rig.status("terms").overflowFault()).contains("1 value"));
    Ended status = rig.firn("status");
    assertThat(status.out()).contains("terms: 1 value does not fit");
    assertThat(status.code()).isOne();
    Rig.eventually(
        () ->
            assertThat(web.get("/metrics", TOKEN).body())
                .containsPattern("firn_table_overflow_fault\\{.*terms\"} 1"));

    rig.rule("terms", "overflow", "accept");
    assertThat(rig.firn("status").code()).isZero();

    rig.buffer()
        .controlTopic()
        .post(ControlEntry.RULE_FAULTS, "table.x.match", "table.x.match matches nothing.");
    status = rig.firn("status");
    rig.buffer().controlTopic().remove(ControlEntry.RULE_FAULTS, "table.x.match");
    assertThat(status.out()).containsPattern("fault +table.x.match matches nothing");
    assertThat(status.code()).isOne();
  }

  @Test
  @Order(4)
  void theDashboardAndTheAlertsNameMetricsThatExist() throws IOException {
    rig.source.execute(
        "ALTER TABLE people ADD \"" + MARKUP + "\" text", "INSERT INTO people VALUES (2)");
    assertThat(web.get("/metrics").statusCode()).isEqualTo(401);
    Set<String> named = new TreeSet<>();
    for (String file : List.of("grafana-dashboard.json", "alerts.yaml")) {
      String text = Files.readString(Path.of("config", "monitoring", file));
      Pattern.compile("firn_\\w+")
          .matcher(text)
          .results()
          .map(MatchResult::group)
          .forEach(named::add);
    }
    // It exists only while changes wait in Kafka, as in the last test.
    named.remove("firn_table_retention_left_seconds");
    Rig.eventually(
        () ->
            assertThat(web.get("/metrics", TOKEN).body())
                .contains(named.stream().map(name -> "\n" + name + "{").toList())
                .containsPattern("firn_table_held\\{.*name=\".*people\"} 1")
                .containsPattern("firn_ingest_records_total\\{.*} 4"));
  }

  @Test
  @Order(5)
  void thePageShowsAFailingTableAndStaysUsableWith500() throws Exception {
    assertThat(web.get("/").statusCode()).isEqualTo(401);
    assertThat(web.post("/status.json", "{}", TOKEN).statusCode()).isEqualTo(405);
    try (Browser browser = new Browser()) {
      browser.driver.get(web.address().toString().replace("//", "//any:s3cret@"));
      Rig.eventually(() -> assertThat(browser.text("#faults")).contains(MARKUP, "firn resume"));
      assertThat(browser.text("#tables tr")).contains("people", "held");
      assertThat(browser.text("#tables")).contains(MARKUP, TOPIC);
      assertThat(browser.count("img")).isZero();
      Rig.eventually(() -> browser.driver.findElement(By.cssSelector("#tables button")).click());
      Rig.eventually(
          () -> assertThat(browser.text(".details")).contains("Schema change", "Last verify"));
      browser.screenshot("failing");

      StatusCache.View many = with500Tables();
      try (DefaultCamelContext camel = new DefaultCamelContext();
          Pipeline unused = new Pipeline(Settings.of(Map.of()));
          WebServer server =
              new WebServer(
                  new HttpSettings("127.0.0.1", 0, null),
                  router ->
                      StatusPage.serve(
                          router, () -> many, new PrometheusMetrics(unused.settings())))) {
        server.setCamelContext(camel);
        server.start();
        browser.driver.get(server.address().toString());
        Rig.eventually(() -> assertThat(browser.text("#count")).isEqualTo("501"));
        browser.screenshot("many");
        browser.driver.findElement(By.id("search")).sendKeys("PART_49");
        Rig.eventually(() -> assertThat(browser.count(".entry")).isEqualTo(11));
      }
      Rig.eventually(() -> assertThat(browser.text("#verdict")).isEqualTo("Out of date"));
    }
  }

  private static StatusCache.View with500Tables() throws IOException {
    JsonNode view = Web.json(web.get("/status.json", TOKEN));
    ArrayNode tables = (ArrayNode) view.at("/status/sources/0/tables");
    ObjectNode model = (ObjectNode) tables.get(0);
    tables.removeAll();
    IntStream.range(0, 500)
        .forEach(i -> tables.add(model.deepCopy().put("table", "src.public.part_" + i)));
    return RecordFormat.JSON.treeToValue(view, StatusCache.View.class);
  }

  @Test
  @Order(6)
  void statusTellsWhatWaitsWhereWhileFirnIsDown() throws Exception {
    rig.stop();
    try (AutoCloseable capture = rig.start(PipelineStage.CAPTURE)) {
      rig.source.execute("INSERT INTO orders VALUES (4), (5)");
      Rig.eventually(() -> assertThat(rig.status("orders").pendingChanges()).isEqualTo(2));
    }
    Instant stopped = Instant.now();
    Rig.eventually(
        () ->
            assertThat(
                    Instant.parse(
                        rig.firn("status", "--json").json().at("/sources/0/log/at").asText()))
                .isAfter(stopped));
    JsonNode status = rig.firn("status", "--json").json();
    JsonNode source = status.at("/sources/0");
    assertThat(source.get("stages").findValuesAsText("state")).containsOnly("stopped");
    assertThat(source.at("/log/bytes").asLong()).isPositive();
    JsonNode orders = source.at("/tables/1");
    assertThat(orders.at("/unloaded/changes").asLong()).isEqualTo(2);
    assertThat(orders.at("/unloaded/retentionSecondsLeft").asLong()).isBetween(600_000L, 604_800L);
    assertThat(orders.get("topicBytes").asLong()).isPositive();
    assertThat(status.at("/cost/warehouseSeconds").asLong()).isGreaterThanOrEqualTo(60);
    assertThat(status.get("commands").findValuesAsText("command"))
        .contains("firn resume src", "firn pause src web");

    PrometheusMetrics metrics = new PrometheusMetrics(Settings.of(Map.of()));
    StatusCache.View view =
        new StatusCache.View(
            RecordFormat.JSON.treeToValue(status, PipelineStatus.class), null, Map.of());
    assertThat(metrics.scrape(view)).contains("\nfirn_table_retention_left_seconds{");
  }
}
