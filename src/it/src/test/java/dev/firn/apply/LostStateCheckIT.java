package dev.firn.apply;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.buffer.control.EpochConsent;
import dev.firn.change.Checkpoint;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LostStateCheckIT {
  @ParameterizedTest
  @ValueSource(strings = {"replica", "log"})
  void aNewEpochTouchesNothingUntilAPersonAsksForASnapshot(String mode) throws SQLException {
    try (ApplyFixture fixture =
        new ApplyFixture("table.all.mode=" + mode, "apply.log-retention=0s")) {
      fixture.table("people", List.of(1, "Ada"));
      fixture.applyAll();
      fixture.capture.loseState(1_000_000);
      fixture.controlTopic.clear();
      fixture.restart();
      // Without rows, apply has no loader to wait for.
      fixture.table("people");
      Checkpoint checkpoint = fixture.capture.urge();
      fixture.process.poll();

      assertThat(fixture.process.stage.problem())
          .contains("data.dir", "`firn snapshot 'shop.*.*'`");
      assertThat(fixture.sql("SELECT NAME FROM PEOPLE")).containsExactly("Ada");

      EpochConsent.give(fixture.controlTopic, checkpoint.epoch());
      fixture.await(checkpoint);

      assertThat(fixture.process.stage.problem()).isNull();
      assertThat(fixture.sql("SELECT NAME FROM PEOPLE")).isEmpty();
    }
  }
}
