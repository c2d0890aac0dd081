package dev.firn.transform;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/** The example that copies a built-in route stays in step with it. */
class KameletDocsTest {

  @Test
  void theAuditExampleIsTheBuiltInRouteWithLinesAdded() throws IOException {
    assertThat(Files.readAllLines(Path.of("config/examples/audit-deletes/routes/load.yaml")))
        .containsSubsequence(Files.readAllLines(Path.of("routes/load.yaml")));
  }
}
