package dev.firn.deploy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import com.networknt.schema.JsonSchema;
import com.networknt.schema.JsonSchemaFactory;
import com.networknt.schema.SpecVersion;
import com.networknt.schema.ValidationMessage;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Every YAML file that Firn ships, against the schema of the program that reads it. */
class YamlSchemasTest {
  static final Path CRDS = Path.of("../shared/data/camel-k-crds");
  private static final YAMLMapper YAML = new YAMLMapper();
  private static final JsonSchemaFactory DRAFT_4 =
      JsonSchemaFactory.getInstance(SpecVersion.VersionFlag.V4);
  private static final JsonSchema CAMEL =
      DRAFT_4.getSchema(YamlSchemasTest.class.getResourceAsStream("/schema/camelYamlDsl.json"));
  private static final Map<String, JsonSchema> BY_KIND = new HashMap<>();

  static Stream<Path> routes() throws IOException {
    return yamlIn("routes", "config/examples").filter(file -> read(file).isArray());
  }

  static Stream<Path> kamelets() throws IOException {
    return yamlIn("kamelets", "config/examples")
        .filter(file -> file.toString().endsWith(".kamelet.yaml"));
  }

  static Stream<Path> resources() throws IOException {
    return Stream.concat(
        kamelets(),
        yamlIn("config/camel-k")
            .filter(file -> read(file).path("apiVersion").asText().startsWith("camel.")));
  }

  @ParameterizedTest
  @MethodSource("routes")
  void aRouteFitsCamelsSchema(Path file) {
    assertThat(CAMEL.validate(read(file))).isEmpty();
  }

  @ParameterizedTest
  @MethodSource("kamelets")
  void aKameletFitsCamelsSchemaAndDescribesItsParameters(Path file) {
    JsonNode kamelet = read(file);
    String name = kamelet.at("/metadata/name").asText();
    ObjectNode template = ((ObjectNode) kamelet.at("/spec/template")).put("id", name);

    assertThat(
            CAMEL.validate(
                YAML.createArrayNode().add(YAML.createObjectNode().set("routeTemplate", template))))
        .isEmpty();
    assertThat(file).hasFileName(name + ".kamelet.yaml");
    assertThat(name)
        .endsWith(
            "-" + kamelet.at("/metadata/labels").path("camel.apache.org/kamelet.type").asText());
    assertThat(kamelet.at("/spec/definition/properties"))
        .allSatisfy(
            parameter ->
                assertThat(parameter.fieldNames())
                    .toIterable()
                    .contains("title", "description", "type"));
  }

  @ParameterizedTest
  @MethodSource("resources")
  void aResourceFitsItsCrd(Path file) throws IOException {
    assertThat(againstCrd(read(file))).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"health:,helth:", "readinessProbe:,readiness-probe:", "Recreate,Recreated"})
  void aMisspeltTraitFails(String right, String wrong) throws IOException {
    String manifest = Files.readString(Path.of("config/camel-k/capture.yaml"));

    assertThat(againstCrd(YAML.readTree(manifest.replace(right, wrong)))).isNotEmpty();
  }

  @Test
  void aMisspeltStepFails() throws IOException {
    String route = Files.readString(Path.of("routes/load.yaml"));

    assertThat(CAMEL.validate(YAML.readTree(route.replace("- choice:", "- choise:")))).isNotEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"capture", "load", "apply"})
  void anIntegrationShowsItsRoutesAsTheyAreBuiltIn(String stage) throws IOException {
    JsonNode spec = read(Path.of("config/camel-k", stage + ".yaml")).get("spec");
    assertThat(spec.get("sources")).isNotEmpty();
    for (JsonNode source : spec.get("sources")) {
      Path route = Path.of("routes", source.get("name").asText());
      assertThat(source.get("content").asText())
          .as("the copy of %s in config/camel-k/%s.yaml", route, stage)
          .isEqualTo(Files.readString(route));
      // The operator checks the schemes of YAML, and takes what it has not read for a Knative
      // service.
      assertThat(source.get("language").asText()).isEqualTo("firn");
    }
    assertThat(spec.at("/traits/knative-service/enabled").asBoolean(true)).isFalse();
  }

  /** What the CRDs leave as plain strings. */
  @Test
  void theManifestsNameWhatExists() throws IOException {
    List<String> made = new ArrayList<>(List.of("configmap:firn-settings"));
    YAML.readerFor(JsonNode.class)
        .<JsonNode>readValues(Path.of("config/camel-k/secrets.example.yaml").toFile())
        .forEachRemaining(secret -> made.add("secret:" + secret.at("/metadata/name").asText()));

    for (Path file : resources().filter(each -> each.startsWith("config/camel-k")).toList()) {
      JsonNode spec = read(file).get("spec");
      assertThat(spec.at("/traits/mount/configs"))
          .map(JsonNode::asText)
          .isNotEmpty()
          .isSubsetOf(made);
      // Without these, the pod has no port for the PodMonitor, and is not "restricted".
      assertThat(spec.at("/traits/container/expose").asBoolean()).isTrue();
      assertThat(spec.at("/traits/container/runAsNonRoot").asBoolean()).isTrue();
      // The operator refuses a scheme that its own catalog lacks.
      assertThat(spec.findValuesAsText("uri")).isEmpty();
      spec.findValues("ref")
          .forEach(
              ref ->
                  assertThat(Path.of("kamelets", ref.get("name").asText() + ".kamelet.yaml"))
                      .exists());
    }
    JsonNode capture = read(Path.of("config/camel-k/capture.yaml")).get("spec");
    assertThat(read(Path.of("config/camel-k/ingest-service.yaml")).at("/spec/ports/0/targetPort"))
        .isEqualTo(read(Path.of("config/camel-k/pod-monitor.yaml")).findValue("port"))
        .isEqualTo(capture.at("/traits/container/portName"));
    assertThat(capture.get("replicas").asInt()).isOne();
    assertThat(capture.at("/traits/deployment/strategy").asText()).isEqualTo("Recreate");
  }

  private static Set<ValidationMessage> againstCrd(JsonNode resource) throws IOException {
    assumeTrue(Files.isDirectory(CRDS), "Camel K's CRDs are not in " + CRDS);
    String kind = resource.get("kind").asText().toLowerCase(Locale.ROOT);
    if (!BY_KIND.containsKey(kind)) {
      try (InputStream crd =
          new GZIPInputStream(
              Files.newInputStream(CRDS.resolve("camel.apache.org_" + kind + "s.yaml.gz")))) {
        for (JsonNode version : YAML.readTree(crd).at("/spec/versions")) {
          if (version.get("name").asText().equals("v1")) {
            BY_KIND.put(kind, DRAFT_4.getSchema(closed(version.at("/schema/openAPIV3Schema"))));
          }
        }
      }
    }
    return BY_KIND.get(kind).validate(resource);
  }

  /** As published, the schemas take any unknown field, which a cluster would silently drop. */
  private static JsonNode closed(JsonNode schema) {
    schema.path("properties").forEach(YamlSchemasTest::closed);
    for (String nested : List.of("items", "additionalProperties")) {
      if (schema.path(nested).isObject()) {
        closed(schema.get(nested));
      }
    }
    if (schema.has("properties")
        && !schema.has("additionalProperties")
        && !schema.has("x-kubernetes-preserve-unknown-fields")) {
      ((ObjectNode) schema).put("additionalProperties", false);
    }
    return schema;
  }

  private static Stream<Path> yamlIn(String... folders) throws IOException {
    List<Path> files = new ArrayList<>();
    for (String folder : folders) {
      try (Stream<Path> all = Files.walk(Path.of(folder))) {
        all.filter(file -> file.toString().endsWith(".yaml")).sorted().forEach(files::add);
      }
    }
    return files.stream();
  }

  private static JsonNode read(Path file) {
    try {
      return YAML.readTree(file.toFile());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
