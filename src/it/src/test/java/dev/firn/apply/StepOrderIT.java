package dev.firn.apply;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.change.Checkpoint;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StepOrderIT {
  @ParameterizedTest
  @ValueSource(strings = {"planTables", "alterTables", "mergeWithWatermarks", "postProgress"})
  void aRouteThatLacksAStepAppliesNothingAndSaysSo(String step) throws SQLException {
    try (Rig rig = new Rig()) {
      rig.applier.close();
      rig.applier =
          new Applier(
              rig,
              rig.settings(),
              route ->
                  route.replaceFirst("- bean:\\s+ref: \\S+\\s+method: " + step, "- log: nothing"));
      rig.table("people", List.of(1, "Ada"));
      Checkpoint checkpoint = rig.capture.urge();

      rig.tick();
      rig.tick();

      assertThat(rig.hasReached(checkpoint)).isFalse();
      assertThat(rig.applier.stage.problem()).contains("where " + step + " is due");
    }
  }
}
