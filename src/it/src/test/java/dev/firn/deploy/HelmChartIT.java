package dev.firn.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import dev.firn.config.Settings;
import dev.firn.config.properties.SettingsFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What the chart makes of its values. KubernetesIT installs and runs it. */
class HelmChartIT {
  private static final String STAGES =
      """
      mode: stages
      secrets:
        source.shop.password: {name: shop, key: k}
        source.crm.password: {name: crm, key: k}
        source.crm.url: {name: crm-url, key: k}
        snowflake.private-key: {name: snowflake, key: k}
        ingest.web.token: {name: ingest, key: k}
        my.key: {name: mine, key: k, stages: [load]}
      settings:
        kafka.brokers: kafka:9092
        source.crm.verify-interval: 1d
      """;

  @TempDir Path dir;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          image: {repository: ""}                                   | image.repository is not set
          mode: stages                                              | Add kafka.brokers to settings
          mode: apart                                               | stages
          setings: {}                                               | setings
          stages: {capture: {replicas: 2}}                          | replicas
          monitoring: {podMonitor: true}                            | Add http.token to secrets
          secrets: {http.token: hunter2}                            | http.token
          secrets: {http.token: {name: a}}                          | key
          settings: {source: {shop: {password: hunter2}}}           | settings.source is nested
          settings: {source.a.password: hunter2}                    | a secret in source.a.password
          settings: {source.a.url: "mysql://u:hunter2@db/a"}        | a secret in source.a.url
          settings: {source.a.url: "mysql://db/a?password=hunter2"} | a secret in source.a.url
          settings: {snowflake.token: hunter2}                      | a secret in snowflake.token
          settings: {my.hash-key: hunter2}                          | a secret in my.hash-key
          settings: {name: "a\\nb = hunter2"}                       | several lines in name
          {routes: {a: b}, settings: {routes.dir: c}}               | would hide the values
          settings: {data.dir: /tmp}                                | off its volume
          """)
  void aMistakeIsNamedWithoutItsValue(String values, String message) throws IOException {
    Release.Ended helm = template(values);
    assertThat(helm.code()).isNotZero();
    assertThat(helm.output()).contains(message).doesNotContain("hunter2");
  }

  @Test
  void eachStageGetsOnlyItsOwnSecrets() throws IOException {
    Map<String, JsonNode> mounted = render(STAGES);
    Map<String, JsonNode> asked = render(STAGES + "secretsFrom: api");
    Map.of(
            "capture", "ingest crm crm-url shop",
            "load", "mine snowflake crm-url",
            "apply", "snowflake crm crm-url")
        .forEach(
            (stage, names) -> {
              assertThat(mounted.get("Deployment/firn-" + stage).findValues("secret"))
                  .map(secret -> secret.get("name").asText())
                  .containsExactlyInAnyOrder(names.split(" "));
              assertThat(asked.get("Role/firn-" + stage).at("/rules/0/resourceNames"))
                  .map(JsonNode::asText)
                  .containsExactlyInAnyOrder(names.split(" "));
            });
    assertThat(mounted).doesNotContainKeys("Role/firn-load", "PersistentVolumeClaim/firn");
    assertThat(template(STAGES + "routes: {a: '{{my.key}}'}").output())
        .contains("routes name the secret my.key");
    render(STAGES + "routes: {a: '{{source.crm.url}}'}");
    assertThat(render("secretsFrom: api")).doesNotContainKey("Role/firn");
  }

  @Test
  void eachStagesSettingsAreWholeWithAStandbyAndOauth() throws IOException {
    Map<String, String> secrets =
        Map.of(
            "source.shop.password", "a",
            "source.shop.replica-url", "postgresql://standby/shop",
            "source.shop.replica-password", "b",
            "snowflake.oauth-client-secret", "c");
    StringBuilder values =
        new StringBuilder(
            """
            mode: stages
            settings:
              kafka.brokers: kafka:9092
              source.shop.url: postgresql://firn@a:5432,b:5432/shop
              source.shop.stream-from: replica
              snowflake.oauth-token-url: https://login.example.com/token
              snowflake.oauth-client-id: firn
            secrets:
            """);
    for (Map.Entry<String, String> secret : secrets.entrySet()) {
      Files.writeString(dir.resolve(secret.getKey()), secret.getValue());
      values.append("  %s: {name: a, key: k}\n".formatted(secret.getKey()));
    }
    Map<String, JsonNode> resources = render(values.toString());
    for (String stage : List.of("capture", "load", "apply")) {
      String text =
          resources.get("ConfigMap/firn-" + stage).at("/data/application.properties").asText();
      Path file =
          Files.writeString(dir.resolve(stage), text.replace("/var/run/firn", dir.toString()));
      assertThat(Settings.load(List.of(file), Map.of()).source("shop").replica()).isNotNull();
      assertThat(text.contains("password")).isEqualTo(stage.equals("capture"));
      assertThat(text.contains("client-secret")).isEqualTo(!stage.equals("capture"));
    }
  }

  @Test
  void settingsReachFirnAsTheyWereWritten() throws IOException {
    String values =
        """
        settings:
          a.number: 512000000
          a.flag: false
          a.path: 'C:\\keys\\\\a \\{{ #b'
          source.a.password: "{{hashicorp:secret:a#password}}"
        """;
    JsonNode data = render(values).get("ConfigMap/firn").get("data");
    Path file =
        Files.writeString(dir.resolve("settings"), data.get("application.properties").asText());
    assertThat(SettingsFile.read(file))
        .map(value -> value.name() + "=" + value.text())
        .containsExactly(
            "http.host=0.0.0.0",
            "kafka.brokers=embedded",
            "a.flag=false",
            "a.number=512000000",
            "a.path=C:\\keys\\\\a \\{{ #b",
            "source.a.password={{hashicorp:secret:a#password}}");
  }

  @Test
  void onlyChangedSettingsRoutesOrFilesMakeNewPods() throws IOException {
    JsonNode pods = podsOf("");
    assertThat(pods.at("/spec/containers/0/image").asText())
        .isEqualTo("firn:" + System.getProperty("firn.version"));
    assertThat(podsOf("service: {port: 81}")).isEqualTo(pods);
    assertThat(podsOf("settings: {apply.interval: 1m}")).isNotEqualTo(pods);
    assertThat(podsOf("routes: {a: one}")).isNotEqualTo(podsOf("routes: {a: two}"));
  }

  private JsonNode podsOf(String values) throws IOException {
    return render(values).get("Deployment/firn").at("/spec/template");
  }

  /** By kind and name. */
  private Map<String, JsonNode> render(String values) throws IOException {
    Release.Ended helm = template(values);
    assertThat(helm.code()).as(helm.output()).isZero();
    Map<String, JsonNode> resources = new HashMap<>();
    new YAMLMapper()
        .readerFor(JsonNode.class)
        .<JsonNode>readValues(helm.output())
        .forEachRemaining(
            each ->
                resources.put(
                    each.path("kind").asText() + "/" + each.at("/metadata/name").asText(), each));
    return resources;
  }

  private Release.Ended template(String values) throws IOException {
    Path image = Files.writeString(dir.resolve("image.yaml"), "image: {repository: firn}");
    Path given = Files.writeString(dir.resolve("values.yaml"), values);
    ProcessBuilder helm =
        LocalCluster.command(
            dir,
            "helm",
            "template",
            "firn",
            "config/helm/firn",
            "--values=" + image,
            "--values=" + given);
    return Release.run(helm);
  }
}
