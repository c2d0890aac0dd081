package dev.firn.transform;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.firn.buffer.format.RecordFormat;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.snakeyaml.engine.v2.api.Load;
import org.snakeyaml.engine.v2.api.LoadSettings;

/** The reference in docs/kamelets.md says what the kamelets' files say. */
class KameletDocsTest {

  @Test
  void theReferenceHasEveryKameletAndParameter() throws IOException {
    StringBuilder expected = new StringBuilder();
    try (Stream<Path> files = Files.list(Path.of("kamelets"))) {
      for (Path file : files.sorted().toList()) {
        expected.append(
            section(
                RecordFormat.JSON.valueToTree(
                    new Load(LoadSettings.builder().build())
                        .loadFromString(Files.readString(file)))));
      }
    }
    String page = Files.readString(Path.of("docs/kamelets.md"));
    assertThat(page.split("## Reference\n", 2)[1]).isEqualTo(expected.toString());
  }

  @Test
  void theAuditExampleIsTheBuiltInRouteWithLinesAdded() throws IOException {
    assertThat(Files.readAllLines(Path.of("config/examples/audit-deletes/routes/load.yaml")))
        .containsSubsequence(Files.readAllLines(Path.of("routes/load.yaml")));
  }

  private static String section(JsonNode kamelet) {
    JsonNode definition = kamelet.at("/spec/definition");
    StringBuilder text =
        new StringBuilder(
            "\n### `%s`\n\n%s\n\n| Parameter | Type | Default | Meaning |\n|---|---|---|---|\n"
                .formatted(
                    kamelet.at("/metadata/name").asText(),
                    definition.get("description").asText().strip()));
    List<String> required =
        definition.path("required").valueStream().map(JsonNode::asText).toList();
    for (Map.Entry<String, JsonNode> parameter : definition.get("properties").properties()) {
      String usual = parameter.getValue().path("default").asText();
      text.append(
          "| `%s` | %s | %s | %s |\n"
              .formatted(
                  parameter.getKey(),
                  parameter.getValue().get("type").asText(),
                  required.contains(parameter.getKey())
                      ? "required"
                      : usual.isEmpty() ? "none" : "`" + usual + "`",
                  parameter.getValue().get("description").asText().strip().replace("*", "\\*")));
    }
    return text.toString();
  }
}
