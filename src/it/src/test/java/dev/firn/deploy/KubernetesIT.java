package dev.firn.deploy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import dev.firn.demo.database.LocalEngine;
import dev.firn.testing.Rig;
import dev.firn.testing.Web;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.zip.GZIPInputStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The Helm chart and the Camel K manifests, on a real API server. */
class KubernetesIT {
  private static final YAMLMapper YAML = new YAMLMapper();
  private static final String CHART = "config/helm/firn";
  private static final String TOKEN = "a-token-for-the-metrics";

  private static LocalCluster cluster;

  @TempDir Path dir;

  @BeforeAll
  static void startCluster(@TempDir Path home) throws Exception {
    cluster = new LocalCluster(home);
    cluster.start();
    for (String kind : List.of("PodMonitor", "PrometheusRule")) {
      install(prometheusCrd(kind));
    }
  }

  @AfterAll
  static void stopCluster() {
    cluster.close();
  }

  @Test
  void theChartRunsOneProcessWithItsOwnBrokerRoutesAndMountedSecrets() throws Exception {
    String namespace = cluster.namespace("single");
    try (Rig rig = new Rig(LocalEngine.POSTGRES)) {
      rig.source.execute(
          "CREATE TABLE t (id int PRIMARY KEY, card text)", "INSERT INTO t VALUES (1, '4000')");
      ObjectNode values = valuesFor(rig, namespace);
      values
          .withObject("/settings")
          .put("source.src.snapshot-buffer-bytes", 512_000_000)
          .put("ingest.orders.topic", "orders")
          .put("ingest.orders.schema", "config/order.json")
          .remove("kafka.brokers");
      values.putObject("files").put("order.json", "{\"required\": [\"id\"]}");
      values
          .putObject("routes")
          .put(
              "cards",
              "- from: {uri: 'before-kafka:src.public.t', steps: [to: 'kamelet:hide-card-action']}");
      values
          .putObject("kamelets")
          .put(
              "hide-card-action",
              """
              apiVersion: camel.apache.org/v1
              kind: Kamelet
              metadata: {name: hide-card-action}
              spec:
                template:
                  from:
                    uri: kamelet:source
                    steps: [to: "kamelet:firn-mask-action?columns=card&keepLast=1"]
              """);
      installChart(namespace, values);

      try (LocalPod pod = new LocalPod(cluster, namespace, "firn", dir)) {
        pod.awaitProbes();
        rig.awaitWarehouse("SELECT CARD FROM T", "***0");
        assertThat(pod.path("/var/lib/firn/data/kafka")).isNotEmptyDirectory();
        assertThat(cluster.get(namespace, "pvc/firn").at("/metadata/annotations").toString())
            .contains("\"helm.sh/resource-policy\":\"keep\"");

        String[] login = {"Authorization", "Bearer " + TOKEN};
        JsonNode scrape =
            selecting(namespace, "podmonitor/firn", "/matchLabels", "firn")
                .at("/podMetricsEndpoints/0");
        assertThat(scrape.at("/authorization/credentials/name").asText()).isEqualTo("shared");
        assertThat(pod.web(scrape.get("port")).get(scrape.get("path").asText(), login).body())
            .contains("firn_status_readable");
        Web service =
            pod.web(selecting(namespace, "service/firn", "", "firn").at("/ports/0/targetPort"));
        assertThat(service.post("/ingest/orders", "{\"id\": 1}", login).statusCode())
            .isEqualTo(200);
        assertThat(service.post("/ingest/orders", "{}", login).statusCode()).isEqualTo(400);

        rotatePassword(rig, namespace);
        pod.mountVolumes();
        rig.source.execute("INSERT INTO t VALUES (2, '4001')");
        rig.awaitWarehouse("SELECT CARD FROM T WHERE ID = 2", "***1");

        assertThat(pod.stop()).as(pod.log()).isZero();
      }
    }
  }

  @Test
  void theChartRunsStagesApartWhichReadOnlyTheirOwnSecretsFromTheApi() throws Exception {
    String namespace = cluster.namespace("stages");
    try (Rig rig = new Rig(LocalEngine.POSTGRES)) {
      rig.source.execute("CREATE TABLE t (id int PRIMARY KEY)", "INSERT INTO t VALUES (1)");
      ObjectNode values = valuesFor(rig, namespace).put("mode", "stages").put("secretsFrom", "api");
      installChart(namespace, values);
      selecting(namespace, "service/firn", "", "firn-capture");

      try (LocalPod capture = new LocalPod(cluster, namespace, "firn-capture", dir);
          LocalPod load = new LocalPod(cluster, namespace, "firn-load", dir);
          LocalPod apply = new LocalPod(cluster, namespace, "firn-apply", dir)) {
        List.of(capture, load, apply).forEach(LocalPod::awaitProbes);
        rig.awaitWarehouse("SELECT ID FROM T", "1");

        rotatePassword(rig, namespace);
        rig.source.execute("INSERT INTO t VALUES (2)");
        rig.awaitWarehouse("SELECT MAX(ID) FROM T", "2");
        // Each client of the API has a Vert.x of its own. Only the HTTP server's may stay.
        Rig.eventually(() -> assertThat(capture.threads()).containsOnlyOnce("vertx-blocked-t"));
      }
      String loader = "--as=system:serviceaccount:stages:firn-load";
      assertThatThrownBy(() -> cluster.kubectl(namespace, "get", "secret/database", loader))
          .hasMessageContaining("\"database\" is forbidden");
    }
  }

  @Test
  void camelKsManifestsAreAcceptedAndAStageIsRefusedAnothersSecret() throws Exception {
    assumeTrue(
        Files.isDirectory(YamlSchemasTest.CRDS),
        "Camel K's CRDs are not in " + YamlSchemasTest.CRDS);
    for (String kind : List.of("integrations", "pipes")) {
      Path file = YamlSchemasTest.CRDS.resolve("camel.apache.org_" + kind + ".yaml.gz");
      try (InputStream crd = new GZIPInputStream(Files.newInputStream(file))) {
        install(YAML.readTree(crd));
      }
    }
    String namespace = cluster.namespace("camel-k");
    for (String what :
        List.of("--kustomize=", "--filename=/pipe.yaml", "--filename=/secrets.example.yaml")) {
      cluster.kubectl(
          namespace,
          "apply",
          "--validate=strict",
          "--warnings-as-errors",
          what.replace("=", "=config/camel-k"));
    }
    JsonNode capture = cluster.get(namespace, "integration/firn-capture").get("spec");
    assertThat(capture.at("/sources/0/content").asText())
        .isEqualTo(Files.readString(Path.of("routes/capture-postgres.yaml")));
    String misspelt =
        Files.readString(Path.of("config/camel-k/load.yaml")).replace("health:", "helth:");
    assertThatThrownBy(() -> cluster.apply(namespace, YAML.readTree(misspelt)))
        .hasMessageContaining("unknown field \"spec.traits.helth\"");

    putSecret(namespace, "firn-sources", "source.shop.password", "hunter2");
    putSecret(namespace, "firn-snowflake", "snowflake.private-key", "hunter3");
    Path settings =
        Files.writeString(
            dir.resolve("firn.properties"),
            """
            camel.kubernetes-config.client-enabled = true
            source.shop.url = postgresql://firn@127.0.0.1:1/shop
            source.shop.password = {{secret:firn-sources/source.shop.password}}
            snowflake.private-key = {{secret:firn-snowflake/snowflake.private-key}}
            """);
    ProcessBuilder status =
        Release.firn(Release.RUNTIME_HOME, "status", "--config", settings.toString());
    status.environment().keySet().retainAll(List.of("PATH", "JAVA_HOME", "JAVA_OPTS"));
    status
        .environment()
        .putAll(cluster.loginOf(namespace, capture.get("serviceAccountName").asText(), dir));
    Release.Ended refused = Release.run(status);
    assertThat(refused.code()).isEqualTo(2);
    assertThat(refused.output())
        .contains("snowflake.private-key", "secrets \"firn-snowflake\" is forbidden", "Role")
        .doesNotContain("source.shop.password", "hunter", "Received status");
  }

  /** The rig's settings, with a role of its own at the source, and each secret in a Secret. */
  private static ObjectNode valuesFor(Rig rig, String namespace) throws IOException {
    String role = rig.source.name();
    rig.source.execute("CREATE ROLE " + role + " LOGIN SUPERUSER PASSWORD 'first'");
    rig.set("source.src.user", role).set("source.src.password", "first");
    ObjectNode values = YAML.createObjectNode();
    values.putObject("image").put("repository", "firn");
    values
        .putObject("monitoring")
        .put("podMonitor", true)
        .put("alerts", Files.readString(Path.of("config/monitoring/alerts.yaml")));
    ObjectNode settings = values.putObject("settings");
    rig.settings().forEach(settings::put);
    settings.put("http.port", LocalCluster.freePort()).put("http.token", TOKEN).remove("data.dir");
    Path key = Path.of(settings.get("snowflake.private-key").asText());
    settings.put("snowflake.private-key", Files.readString(key));
    Map<String, String> secrets =
        Map.of(
            "source.src.password",
            "database",
            "snowflake.private-key",
            "snowflake",
            "http.token",
            "shared");
    for (Map.Entry<String, String> secret : secrets.entrySet()) {
      putSecret(namespace, secret.getValue(), "value", settings.remove(secret.getKey()).asText());
      values
          .withObject("/secrets")
          .putObject(secret.getKey())
          .put("name", secret.getValue())
          .put("key", "value");
    }
    return values;
  }

  private static void rotatePassword(Rig rig, String namespace) throws IOException {
    putSecret(namespace, "database", "value", "second");
    String role = rig.source.name();
    rig.source.execute(
        "ALTER ROLE " + role + " PASSWORD 'second'",
        "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE usename = '"
            + role
            + "'");
  }

  private static void putSecret(String namespace, String name, String key, String value)
      throws IOException {
    cluster.apply(
        namespace,
        Map.of(
            "apiVersion",
            "v1",
            "kind",
            "Secret",
            "metadata",
            Map.of("name", name),
            "stringData",
            Map.of(key, value)));
  }

  /** Through kubectl first, for which an unknown field or a warning is an error. */
  private void installChart(String namespace, JsonNode values) throws IOException {
    String file = cluster.file(values);
    Path rendered =
        Files.writeString(
            dir.resolve("chart.yaml"),
            cluster.helm(namespace, "template", "firn", CHART, "-f", file));
    cluster.kubectl(
        namespace,
        "create",
        "--dry-run=server",
        "--validate=strict",
        "--warnings-as-errors",
        "--filename=" + rendered);
    cluster.helm(namespace, "install", "firn", CHART, "-f", file, "--disable-openapi-validation");
  }

  /** The resource's spec, whose selector must match the Deployment's pods. */
  private static JsonNode selecting(
      String namespace, String resource, String labels, String deployment) throws IOException {
    JsonNode spec = cluster.get(namespace, resource).get("spec");
    assertThat(
            cluster
                .get(namespace, "deployment/" + deployment)
                .at("/spec/template/metadata/labels")
                .properties())
        .containsAll(spec.at("/selector" + labels).properties());
    return spec;
  }

  private static void install(JsonNode crd) throws IOException {
    String file = cluster.file(crd);
    cluster.kubectl("default", "create", "-f", file);
    Rig.eventually(
        () -> cluster.kubectl("default", "wait", "--for=condition=Established", "-f", file));
  }

  /** The operator's own from -Dfirn.prometheus-crds, or else one that takes any fields. */
  private static JsonNode prometheusCrd(String kind) throws IOException {
    String plural = kind.toLowerCase(Locale.ROOT) + "s";
    String folder = System.getProperty("firn.prometheus-crds");
    if (folder != null) {
      return YAML.readTree(Path.of(folder, "monitoring.coreos.com_" + plural + ".yaml").toFile());
    }
    return YAML.readTree(
        """
        apiVersion: apiextensions.k8s.io/v1
        kind: CustomResourceDefinition
        metadata: {name: %2$s.monitoring.coreos.com}
        spec:
          group: monitoring.coreos.com
          names: {kind: %1$s, plural: %2$s}
          scope: Namespaced
          versions:
            - name: v1
              served: true
              storage: true
              schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
        """
            .formatted(kind, plural));
  }
}
