package dev.firn.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.demo.database.LocalEngine;
import dev.firn.testing.Rig;
import java.io.IOException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The third loader and way are tried in {@link DoctorSnowflakeIT}, with least privileges. */
class DoctorTrialIT {

  @ParameterizedTest
  @CsvSource({
    "streaming, merge, replica soft-delete history log",
    "snowpipe, dynamic-table, replica"
  })
  void theTrialPassesAndLeavesNothingBehind(String loader, String way, String modes)
      throws IOException {
    try (Rig rig = new Rig(LocalEngine.POSTGRES)) {
      rig.set("snowflake.loader", loader).set("apply.with", way);
      rig.set("apply.live", Boolean.toString(loader.equals("streaming")));
      rig.set("source.src.snapshot-records", "chunks");
      rig.set("topic.clicks.match", "doctor.clicks").set("topic.clicks.columns", "typed");
      for (String mode : modes.split(" ", -1)) {
        String table = mode.replace("-", "");
        rig.source.execute("CREATE TABLE " + table + " (id int PRIMARY KEY)");
        rig.rule(table, "mode", mode);
      }
      rig.rule("replica", "transient", "true");
      rig.rule("replica", "retention-days", "0");
      rig.rule("replica", "cluster-by", "id");
      rig.rule("replica", "prune-by", "id");
      rig.rule(
          "replica",
          "boolean-columns",
          "*",
          "geography-columns",
          "*",
          "geometry-columns",
          "*",
          "vector-columns",
          "*");

      Rig.Ended doctor = rig.firn("doctor");

      assertThat(doctor.out())
          .contains(
              "Trial of loading, applying and verifying: ok",
              "credits a day: warehouse",
              "topic.clicks.match matches no topic");
      assertThat(doctor.code()).isZero();

      assertThat(rig.warehouse("SHOW SCHEMAS LIKE 'FIRN_DOCTOR%'")).isEmpty();
      assertThat(rig.buffer().state().checkpoint()).isEmpty();
    }
  }
}
