package dev.firn.deploy;

import static dev.firn.deploy.LocalPod.project;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import dev.firn.demo.database.LocalEngine;
import dev.firn.testing.Rig;
import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The image's launcher, given only the variables and files that Camel K gives a pod. */
class CamelKLayoutIT {
  private static final String FLOW =
      """
      - route:
          from:
            uri: "timer:once?repeatCount=1"
            steps:
              - setBody:
                  constant: "{{greeting}}"
              - to: "file:{{folder}}?fileName=flow.txt"
      """;

  @TempDir Path dir;

  private final List<Process> pods = new ArrayList<>();

  @AfterEach
  void stopPods() {
    pods.forEach(pod -> pod.destroyForcibly().onExit().join());
  }

  @Test
  void theIntegrationsReplicateRowsThroughTheirRoutesAsEdited() throws Exception {
    try (Rig rig = new Rig(LocalEngine.MARIADB)) {
      rig.source.execute("CREATE TABLE t (id int PRIMARY KEY)", "INSERT INTO t VALUES (1)");
      for (String stage : List.of("capture", "load", "apply")) {
        JsonNode traits = manifest(stage).at("/spec/traits");
        Path mount = mount(stage, traits, new TreeMap<>(rig.settings()));
        Map<String, String> sources = new TreeMap<>();
        manifest(stage)
            .at("/spec/sources")
            .forEach(each -> sources.put(each.get("name").asText(), each.get("content").asText()));
        sources.computeIfPresent(
            "capture-mysql.yaml",
            (name, route) -> route.replaceFirst("( +)- process:", "$1- log: Edited capture\n$0"));
        if (stage.equals("load")) {
          write(
              mount.resolve("conf.d/user.properties"),
              "camel.main.shutdownTimeout=20\ngreeting=h\\u00e9llo\nfolder=" + dir);
          sources.put("camel-k-embedded-flow.yaml", FLOW);
          String step = "$1- log: Edited for row \\${body[id]}\n$0";
          sources.compute("load.yaml", (name, route) -> route.replaceFirst("( +)- choice:", step));
        }
        project(mount.resolve("sources"), sources);
        start(mount, traits);
      }

      awaitRows(rig, "SELECT ID FROM T", "1");
      rig.source.execute("INSERT INTO t VALUES (2)");
      rig.assertExact();
      assertThat(dir.resolve("flow.txt")).usingCharset(UTF_8).hasContent("héllo");
      assertThat(log("load")).contains("Edited for row 2");
      assertThat(log("capture")).contains("Edited capture");
      Matcher address = Pattern.compile("http://127.0.0.1:\\d+").matcher(log("capture"));
      assertThat(address.find()).as(log("capture")).isTrue();
      for (String probe : List.of("startupProbe", "livenessProbe", "readinessProbe")) {
        URI uri =
            URI.create(
                address.group() + manifest("capture").at("/spec/traits/health/" + probe).asText());
        assertThat(
                HttpClient.newHttpClient()
                    .send(
                        HttpRequest.newBuilder(uri).build(), HttpResponse.BodyHandlers.discarding())
                    .statusCode())
            .as(probe)
            .isEqualTo(200);
      }
      pods.forEach(Process::destroy);
      assertThat(pods).allSatisfy(pod -> assertThat(pod.waitFor()).isZero());
    }
  }

  @Test
  void thePipeAppendsMaskedRows() throws Exception {
    try (Rig rig = new Rig(LocalEngine.POSTGRES)) {
      rig.source.execute(
          "CREATE TABLE payments (id int PRIMARY KEY, card text)",
          "INSERT INTO payments SELECT n, '400000000000' || 1000 + n FROM generate_series(1, 500) n");
      rig.warehouse("SELECT 1");
      Map<String, String> given = rig.settings();
      JsonNode pipe = manifest("pipe").get("spec");
      ((ObjectNode) pipe.at("/source/properties")).put("url", given.get("source.src.url"));
      ((ObjectNode) pipe.at("/sink/properties"))
          .put("url", given.get("snowflake.url"))
          .put("user", given.get("snowflake.user"))
          .put("table", given.get("snowflake.database") + "." + rig.schema() + ".PAYMENTS");
      Map<String, String> settings = new TreeMap<>(given);
      settings
          .keySet()
          .retainAll(List.of("name", "kafka.brokers", "http.port", "snowflake.private-key"));
      settings.put("payments.password", given.getOrDefault("source.src.password", ""));
      Path mount = mount("pipe", pipe.get("traits"), settings);

      // What the operator makes of a Pipe: one route, and its parameters as properties.
      StringBuilder properties = new StringBuilder(asProperties(settings));
      List<String> uris = new ArrayList<>();
      for (String id : List.of("source", "steps/0", "sink")) {
        JsonNode part = pipe.at("/" + id);
        String call = part.at("/ref/name").asText() + "/" + id.replace("steps/", "action-");
        uris.add(call);
        part.get("properties")
            .properties()
            .forEach(
                each ->
                    properties.append(
                        "\ncamel.kamelet.%s.%s=%s"
                            .formatted(
                                call.replace('/', '.'), each.getKey(), each.getValue().asText())));
      }
      write(mount.resolve("conf.d/user.properties"), properties.toString());
      String route =
          "- route: {id: binding, from: {uri: 'kamelet:%s', steps: [kamelet: {name: '%s'}, to: 'kamelet:%s']}}";
      project(
          mount.resolve("sources"),
          Map.of("camel-k-embedded-flow.yaml", route.formatted(uris.toArray())));
      start(mount, pipe.get("traits"));

      awaitRows(rig, "SELECT COUNT(*), MAX(CARD) FROM PAYMENTS", "500|***1500");
    }
  }

  private void awaitRows(Rig rig, String sql, String... rows) throws IOException {
    try {
      rig.awaitWarehouse(sql, rows);
    } catch (RuntimeException e) {
      try (Stream<Path> logs = Files.list(dir)) {
        for (Path log : logs.filter(file -> file.toString().endsWith(".log")).toList()) {
          e.addSuppressed(new AssertionError(Files.readString(log)));
        }
      }
      throw e;
    }
  }

  /** Each ConfigMap and Secret that the traits mount, with the test's values for its keys. */
  private Path mount(String pod, JsonNode traits, Map<String, String> settings) throws IOException {
    Path mount = dir.resolve(pod);
    write(
        mount.resolve("application.properties"),
        "camel.k.sources[0].location = file:/etc/camel/sources/camel-k-embedded-flow.yaml\nquarkus.banner.enabled = false\n"
            + "camel.main.routes-include-pattern = file:%s/**\n".formatted(mount.resolve("sources"))
            + "camel.main.cloud-properties-location = "
            + mount.resolve("conf.d/_secrets"));
    settings.compute(
        "snowflake.private-key",
        (key, file) -> org.assertj.core.api.Assertions.contentOf(new File(file)));
    List<String> wanted = new ArrayList<>();
    traits.at("/mount/configs").forEach(config -> wanted.add(config.asText()));
    for (JsonNode secret :
        new YAMLMapper()
            .readerFor(JsonNode.class)
            .<JsonNode>readValues(new File("config/camel-k/secrets.example.yaml"))
            .readAll()) {
      String name = secret.at("/metadata/name").asText();
      Map<String, String> keys = new TreeMap<>();
      secret.get("stringData").properties().stream()
          .map(entry -> entry.getKey().replace("source.shop.", "source.src."))
          .forEach(key -> keys.put(key, requireNonNullElse(settings.remove(key), "") + "\n"));
      if (wanted.contains("secret:" + name)) {
        project(mount.resolve("conf.d/_secrets/" + name), keys);
      }
    }
    if (wanted.contains("configmap:firn-settings")) {
      project(
          mount.resolve("conf.d/_configmaps/firn-settings"),
          Map.of("firn.properties", asProperties(settings)));
    }
    return mount;
  }

  private static String asProperties(Map<String, String> settings) {
    return settings.entrySet().stream().map(Object::toString).collect(joining("\n"));
  }

  private void start(Path mount, JsonNode traits) throws IOException {
    ProcessBuilder pod = Release.firn(Release.RUNTIME_HOME, "run").directory(dir.toFile());
    pod.environment().put("CAMEL_K_CONF", mount.resolve("application.properties").toString());
    pod.environment().put("CAMEL_K_CONF_D", mount.resolve("conf.d").toString());
    for (JsonNode variable : traits.at("/environment/vars")) {
      String[] parts = variable.asText().split("=", 2);
      pod.environment().put(parts[0], parts[1]);
    }
    pods.add(
        pod.redirectErrorStream(true)
            .redirectOutput(dir.resolve(mount.getFileName() + ".log").toFile())
            .start());
  }

  private String log(String pod) throws IOException {
    return Files.readString(dir.resolve(pod + ".log"));
  }

  private static JsonNode manifest(String name) throws IOException {
    return new YAMLMapper().readTree(new File("config/camel-k/" + name + ".yaml"));
  }

  private static void write(Path file, String text) throws IOException {
    Files.createDirectories(file.getParent());
    Files.writeString(file, text);
  }
}
