package dev.firn.ops.ingest;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.firn.apply.CapturedWarnings;
import dev.firn.config.HttpSettings;
import dev.firn.config.Settings;
import dev.firn.config.properties.SettingsException;
import dev.firn.ops.http.HttpResponses;
import dev.firn.ops.http.TokenAuthenticator;
import dev.firn.ops.http.WebServer;
import dev.firn.status.PipelineStage;
import dev.firn.testing.Rig;
import dev.firn.testing.Servers;
import dev.firn.testing.Web;
import dev.firn.wiring.Pipeline;
import dev.firn.wiring.PipelineRunner;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.camel.Exchange;
import org.apache.camel.impl.DefaultCamelContext;
import org.apache.camel.support.DefaultExchange;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class IngestIT {
  private static final String TOPIC = "posted-" + UUID.randomUUID();
  private static final String[] TOKEN = {"Authorization", "Bearer s3cret"};
  private static final String ORIGIN = "https://shop.example.com";

  @TempDir static Path dir;
  private static Pipeline pipeline;
  private static PipelineRunner runner;
  private static Web web;

  @BeforeAll
  static void start() throws IOException {
    Files.writeString(dir.resolve("customer.json"), "{\"required\":[\"id\"]}");
    Path schema =
        Files.writeString(
            dir.resolve("order.json"),
            """
            \uFEFF{"$schema":"http://json-schema.org/draft-07/schema#", "required":["amount"],
             "properties":{"amount":{"type":"number"}, "customer":{"$ref":"customer.json"}}}""");
    Path tree =
        Files.writeString(
            dir.resolve("tree.json"),
            """
            {"properties": {"a": {"allOf": [{"anyOf": [{"$ref": "#"}]}]}, "b": {"pattern": "^(x|yz)*$"}}}""");
    pipeline =
        pipeline(
            "ingest.orders.schema",
            schema.toString(),
            "ingest.orders.key",
            "customer.id",
            "ingest.orders.max-bytes",
            "2000",
            "ingest.orders.cors-origins",
            ORIGIN + "/",
            "ingest.orders.token",
            "s3cret",
            "ingest.tree.topic",
            TOPIC + "-tree",
            "ingest.tree.schema",
            tree.toString(),
            "ingest.open.topic",
            TOPIC + "-open",
            "ingest.open.path",
            "/v1/open");
    runner = PipelineRunner.serve(pipeline, EnumSet.allOf(PipelineStage.class));
    web = new Web(runner.address());
  }

  @AfterAll
  static void stop() {
    runner.close();
    pipeline.close();
  }

  private static Pipeline pipeline(String... more) {
    Map<String, String> settings = new HashMap<>();
    settings.put("kafka.brokers", Servers.kafka().address());
    settings.put("http.port", "0");
    settings.put("ingest.orders.topic", TOPIC);
    for (int i = 0; i < more.length; i += 2) {
      settings.put(more[i], more[i + 1]);
    }
    return new Pipeline(Settings.of(settings));
  }

  private static HttpResponse<String> order(String body) {
    return web.post("/ingest/orders", body, TOKEN);
  }

  @Test
  void storesGoodRequestsAsTheyWereSentAndNothingOfBadOnes() {
    String first = "{\"customer\":{\"id\":1}, \"amount\":12.50000000000000000001,\"n\":\"é😀\"}";
    String next = "{\"customer\":{\"id\":\"b\"},\"amount\":-0.0}";
    HttpResponse<String> bad = order("[" + first + ",{\"customer\":{},\"amount\":\"7\"}]");
    assertThat(bad.statusCode()).isEqualTo(400);
    assertThat(Web.json(bad).findValuesAsText("field")).containsOnly("amount", "customer.id");
    assertThat(Web.json(bad).findValuesAsText("record")).containsOnly("1");
    assertThat(order("{\"amount\":1}").body()).contains("customer.id", "key");

    HttpResponse<String> good = order("\uFEFF" + first);
    assertThat(good.body()).isEqualTo("{\"accepted\":1}\n");
    assertThat(good.headers().map().toString())
        .contains("application/json")
        .doesNotContain("s3cret");
    assertThat(order("[" + next + ", " + first + "]").body()).contains(":2");
    assertThat(order(next + "\r\n" + next + "\r\n").body()).contains(":2");
    assertThat(order("[]").body()).contains(":0");

    List<String> stored = new ArrayList<>();
    try (KafkaConsumer<byte[], byte[]> reader = pipeline.cluster().reader()) {
      reader.assign(List.of(new TopicPartition(TOPIC, 0)));
      Rig.eventually(
          () -> {
            reader
                .poll(Duration.ofMillis(200))
                .forEach(
                    r -> stored.add(new String(r.key(), UTF_8) + new String(r.value(), UTF_8)));
            assertThat(stored)
                .containsExactly("1" + first, "b" + next, "1" + first, "b" + next, "b" + next);
          });
    }
  }

  @Test
  void namesWhatIsNotJson() {
    Map.of(
            "",
            "empty",
            "{\"a\":",
            "line 1",
            "[{}",
            "not JSON",
            "[{}] x",
            "not JSON",
            "[{}] {}",
            "after its array",
            "{\"a\":1,\"a\":2}",
            "Duplicate field 'a'",
            "[3]",
            "must be a JSON object",
            "{\"a\":[1e999999999]}",
            "field a",
            "{\"a\":" + "[".repeat(5000),
            "nesting depth")
        .forEach(
            (body, said) -> {
              HttpResponse<String> answer = web.post("/v1/open", body);
              assertThat(Web.json(answer).get("error").asText()).contains(said);
              assertThat(answer.statusCode()).isEqualTo(400);
            });
  }

  @Test
  void refusesWhatIsTooDeepForTheValidator() {
    for (String body :
        List.of(
            "{\"a\":".repeat(990) + "{}" + "}".repeat(990),
            "{\"b\":\"" + "xyz".repeat(100_000) + "\"}")) {
      HttpResponse<String> answer = web.post("/ingest/tree", body);
      assertThat(answer.statusCode()).isEqualTo(400);
      assertThat(Web.json(answer).get("error").asText()).contains("nested too deeply");
    }
    assertThat(web.post("/ingest/tree", "{\"a\":{\"b\":\"x\"}}").statusCode()).isEqualTo(200);
  }

  @Test
  void answersAnUnexpectedFailureInJsonAndLogsNothingOfTheBody() throws Exception {
    Settings settings = pipeline.settings();
    try (IngestSteps steps =
            new IngestSteps(settings, settings.ingests().get(0), pipeline::cluster);
        DefaultCamelContext camel = new DefaultCamelContext();
        CapturedWarnings warnings = new CapturedWarnings(HttpResponses.class)) {
      Exchange request = new DefaultExchange(camel);
      request.setProperty(Exchange.EXCEPTION_CAUGHT, new IllegalStateException("ada@example.com"));
      steps.reject(request);
      assertThat(request.getMessage().getHeader(Exchange.HTTP_RESPONSE_CODE)).isEqualTo(500);
      assertThat(request.getMessage().getBody(String.class))
          .startsWith("{\"error\":")
          .doesNotContain("ada@");
      assertThat(String.join("", warnings.messages))
          .contains("IllegalStateException")
          .doesNotContain("ada@");
    }
  }

  @Test
  void answersEachWrongRequestWithItsStatusInJson() {
    Map.of(
            404, web.post("/ingest/other", "{}"),
            405, web.get("/ingest/orders", TOKEN),
            415, web.post("/v1/open", "{}", "Content-Type", "text/plain"),
            413, order("{\"a\":\"" + "x".repeat(2000) + "\"}"),
            401, web.post("/ingest/orders/", "{}", "Authorization", "Bearer s3cre"),
            403, web.post("/v1/open", "{}", "Origin", ORIGIN))
        .forEach(
            (status, answer) -> {
              assertThat(answer.statusCode()).as(answer.body()).isEqualTo(status);
              assertThat(Web.json(answer).get("error").asText()).isNotBlank();
            });
  }

  @Test
  void refusesByTheHeadAlone() throws IOException {
    String post =
        "POST /v1/open HTTP/1.1\r\nContent-Type: application/json\r\nContent-Length: 9000000\r\nHost: ";
    assertThat(statusLine(post + "localhost")).contains("413");
    assertThat(statusLine(post + "firn.example.com")).contains("403");
  }

  private static String statusLine(String head) throws IOException {
    try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), web.address().getPort())) {
      socket.setSoTimeout((int) Rig.PATIENCE.toMillis());
      socket.getOutputStream().write((head + "\r\n\r\n").getBytes(UTF_8));
      return new String(socket.getInputStream().readNBytes(12), UTF_8);
    }
  }

  @Test
  void letsAListedOriginIn() {
    HttpResponse<String> preflight = web.send("OPTIONS", "/ingest/orders", "", "Origin", ORIGIN);
    assertThat(preflight.statusCode()).isEqualTo(204);
    for (var answer :
        List.of(
            preflight, web.post("/ingest/orders", "{}", "Origin", ORIGIN, TOKEN[0], TOKEN[1]))) {
      assertThat(answer.headers().allValues("Access-Control-Allow-Origin")).containsExactly(ORIGIN);
    }
  }

  @Test
  void isLiveAndReady() {
    for (String path : List.of("/health", "/health/live", "/health/ready")) {
      JsonNode health = Web.json(web.get(path));
      assertThat(health.get("checks")).isNotEmpty();
      assertThat(health.findValuesAsText("status")).as(health.toString()).containsOnly("UP");
    }
  }

  @Test
  void answers503WhileKafkaIsAway() throws IOException {
    try (ServerSocket silent = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
        Pipeline away =
            pipeline(
                "kafka.brokers", "127.0.0.1:" + silent.getLocalPort(),
                "kafka.default.api.timeout.ms", "300",
                "kafka.request.timeout.ms", "300");
        PipelineRunner running = PipelineRunner.serve(away, EnumSet.allOf(PipelineStage.class))) {
      Web other = new Web(running.address());
      assertThat(other.post("/ingest/orders", "{}").statusCode()).isEqualTo(503);
      assertThat(other.get("/health/live").statusCode()).isEqualTo(200);
    }
  }

  @Test
  void offLoopbackNothingPassesWithoutAToken() throws Exception {
    try (Pipeline open = pipeline("http.host", "0.0.0.0")) {
      Settings settings = open.settings();
      assertThatThrownBy(() -> new IngestSteps(settings, settings.ingests().get(0), open::cluster))
          .hasMessageContaining("needs a token");
    }
    // The authenticator believes that it is off loopback; the server is not.
    try (DefaultCamelContext camel = new DefaultCamelContext();
        WebServer server =
            new WebServer(
                new HttpSettings("127.0.0.1", 0, null),
                router ->
                    router
                        .route()
                        .handler(
                            call -> {
                              if (new TokenAuthenticator("0.0.0.0", null).admits(call)) {
                                call.next();
                              }
                            }))) {
      server.setCamelContext(camel);
      server.start();
      assertThat(new Web(server.address()).get("/").body()).contains("Set http.token");
    }
  }

  @Test
  void refusesToStartOnABadSchemaOrATakenPort() throws IOException {
    Map<String, String> schemas =
        Map.of(
            "{\"properties\":{\"a\":{\"$ref\":\"" + web.address() + "/health\"}}}",
            "fetches no schema",
            "{\"$schema\":\"" + web.address() + "/health\"}",
            "fetches no schema",
            "{\"type\":\"objekt\"}",
            "type",
            "{",
            "no usable JSON Schema");
    for (var schema : schemas.entrySet()) {
      Path file = Files.writeString(dir.resolve("bad.json"), schema.getKey());
      assertRefused(schema.getValue(), "ingest.orders.schema", file.toString());
    }
    assertRefused("http.port", "http.port", String.valueOf(web.address().getPort()));
    assertRefused("Firn's own", "ingest.orders.path", "/metrics");
  }

  private static void assertRefused(String said, String... settings) {
    assertThatThrownBy(
            () -> {
              try (Pipeline wrong = pipeline(settings)) {
                PipelineRunner.serve(wrong, EnumSet.allOf(PipelineStage.class)).close();
              }
            })
        .isInstanceOf(SettingsException.class)
        .hasMessageContaining(said);
  }
}
