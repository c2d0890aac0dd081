package dev.firn.load;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.demo.database.LocalEngine;
import dev.firn.status.PipelineStage;
import dev.firn.testing.Rig;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ChangedStepsIT {

  @TempDir Path dir;

  private Path steps(String jq) throws IOException {
    return Files.writeString(
        dir.resolve("steps.yaml"),
        """
        - from:
            uri: before-snowflake:src.public.t
            steps:
              - setBody: {jq: '%s'}
        """
            .formatted(jq));
  }

  @Test
  void aStepThatSkipsAChangeHoldsNoOtherUp() throws IOException {
    try (Rig rig = new Rig(LocalEngine.POSTGRES)) {
      rig.source.execute("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1), (2), (3)");
      rig.routes(steps("select(.id != 2)")).start();
      rig.awaitWarehouse("SELECT ID FROM T ORDER BY ID", "1", "3");
    }
  }

  @Test
  void newStepsReachTheOldRowsAndForgottenOnesStopTheLoad() throws IOException {
    try (Rig rig = new Rig(LocalEngine.POSTGRES)) {
      rig.source.execute(
          "CREATE TABLE t (id int PRIMARY KEY, word text); INSERT INTO t VALUES (1, 'secret')");
      rig.load().stop();

      rig.routes(steps(".word = \"***\"")).start();
      rig.awaitWarehouse("SELECT WORD FROM T", "***");
      rig.stop();

      rig.source.execute("INSERT INTO t VALUES (2, 'secret')");
      rig.routes().start();
      Rig.eventually(
          () -> assertThat(rig.problem(PipelineStage.LOAD)).contains("Give --routes again"));
      rig.stop();

      rig.routes(steps(".")).start();
      rig.awaitWarehouse("SELECT WORD FROM T", "secret", "secret");
    }
  }
}
