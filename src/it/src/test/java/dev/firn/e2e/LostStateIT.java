package dev.firn.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.broker.EmbeddedBroker;
import dev.firn.demo.database.LocalEngine;
import dev.firn.status.PipelineStage;
import dev.firn.testing.Rig;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * MySQL keeps nothing of Firn's, so only the warehouse can tell that capture has lost its state.
 */
class LostStateIT {
  private static final String VERSIONS = "SELECT V FROM T ORDER BY _FIRN_SEQ";

  @Test
  void anotherKafkaTouchesNothingAndTheFormerOneLosesNothing(@TempDir Path dir) throws IOException {
    try (Rig rig = new Rig(LocalEngine.MYSQL);
        EmbeddedBroker other = EmbeddedBroker.start(dir)) {
      String former = rig.settings().get("kafka.brokers");
      rig.source.execute(
          "CREATE TABLE t (id int PRIMARY KEY, v int)", "INSERT INTO t VALUES (1, 0)");
      rig.rule("t", "mode", "history").load().stop();
      rig.source.execute("UPDATE t SET v = 1", "UPDATE t SET v = 2");

      rig.set("kafka.brokers", other.address()).start();
      Rig.eventually(
          () ->
              assertThat(rig.problem(PipelineStage.LOAD))
                  .contains("data.dir", "firn snapshot 'src.*.*'"));
      assertThat(rig.warehouse(VERSIONS)).containsExactly("0");
      rig.stop();

      rig.set("kafka.brokers", former).load().stop();
      assertThat(rig.warehouse(VERSIONS)).containsExactly("0", "1", "2");
    }
  }
}
