package dev.firn.apply;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.buffer.state.EpochConsent;
import dev.firn.change.Checkpoint;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LostStateGateIT {
  @ParameterizedTest
  @ValueSource(strings = {"replica", "log"})
  void aNewEpochTouchesNothingUntilAPersonAsksForASnapshot(String mode) throws SQLException {
    try (Rig rig = new Rig("table.all.mode=" + mode, "apply.log-retention=0s")) {
      rig.table("people", List.of(1, "Ada"));
      rig.applyAll();
      rig.capture.loseState(1_000_000);
      rig.board.clear();
      rig.restart();
      // Without rows, apply has no loader to wait for.
      rig.table("people");
      Checkpoint checkpoint = rig.capture.urge();
      rig.applier.poll();

      assertThat(rig.applier.stage.problem()).contains("data.dir", "`firn snapshot 'shop.*.*'`");
      assertThat(rig.sql("SELECT NAME FROM PEOPLE")).containsExactly("Ada");

      EpochConsent.give(rig.board, checkpoint.epoch());
      rig.await(checkpoint);

      assertThat(rig.applier.stage.problem()).isNull();
      assertThat(rig.sql("SELECT NAME FROM PEOPLE")).isEmpty();
    }
  }
}
