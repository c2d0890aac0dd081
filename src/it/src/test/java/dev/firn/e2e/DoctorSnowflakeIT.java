package dev.firn.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.config.Settings;
import dev.firn.demo.Sandbox;
import dev.firn.demo.database.LocalEngine;
import dev.firn.doctor.SnowflakeCheckup;
import dev.firn.snowflake.SnowflakeAccount;
import dev.firn.standin.SharedStandIn;
import dev.firn.testing.Accounts;
import dev.firn.testing.Rig;
import dev.firn.warehouse.changelog.ChangeLog;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Each finding is provoked on the stand-in, and cured by what doctor prints. */
class DoctorSnowflakeIT {
  @TempDir Path dir;

  private static void cure(Rig.Ended doctor, String level, String... findings) {
    for (String words : findings) {
      Fixes.runInSnowflake(
          String.join(
              "\n", Fixes.statements(Fixes.finding(doctor, level, words).split("\n", 2)[1])));
    }
  }

  @Test
  void aUserWithNothingIsLedToAWorkingAccount() throws IOException {
    Fixes.runInSnowflake(
        """
        CREATE ROLE PATIENT; CREATE USER PATIENT TYPE = SERVICE; CREATE DATABASE WARD;
        CREATE WAREHOUSE WARD_WH AUTO_SUSPEND = 600 AUTO_RESUME = FALSE;
        CREATE NETWORK POLICY ELSEWHERE ALLOWED_IP_LIST = ('203.0.113.7');""");
    try (Rig rig = new Rig(LocalEngine.POSTGRES)) {
      rig.source.execute("CREATE TABLE people (id int PRIMARY KEY)");
      rig.set("snowflake.user", "patient")
          .set("snowflake.role", "patient")
          .set("snowflake.database", "ward")
          .set("snowflake.warehouse", "ward_wh");
      rig.set("snowflake.table-name", "{schema}.{table}")
          .set("apply.with", "task")
          .set("snowflake.suspend", "true");
      Supplier<Rig.Ended> doctor = () -> rig.firn("doctor", "--no-trial");

      cure(doctor.get(), "FAULT", "fingerprint is SHA256:");
      cure(doctor.get(), "FAULT", "Correct snowflake.role");
      Fixes.runInSnowflake("ALTER USER PATIENT SET NETWORK_POLICY = ELSEWHERE;");
      cure(doctor.get(), "FAULT", "network policy");
      cure(doctor.get(), "FAULT", "snowflake.warehouse is WARD_WH", "snowflake.database is WARD");
      Rig.Ended last = doctor.get();
      assertThat(last.code()).isEqualTo(1);
      cure(last, "FAULT", "does not resume by itself", "lacks privileges");
      cure(last, "WARNING", "billed for 600 idle seconds", "may not suspend");

      assertThat(rig.set("snowflake.loader", "copy").firn("doctor").out())
          .contains("Snowflake: ok", "verifying: ok");
    }
  }

  @Test
  void aClockThatIsWrongIsNamed() throws SQLException, InterruptedException {
    Settings settings = Settings.of(SharedStandIn.get().settings());
    SnowflakeAccount account = Accounts.of(SharedStandIn.get().settings());
    assertThat(
            new SnowflakeCheckup(settings, account)
                .run(
                    List.of(), InstantSource.offset(InstantSource.system(), Duration.ofMinutes(5))))
        .singleElement()
        .asString()
        .containsPattern("clock is (29|3\\d)\\d seconds ahead of Snowflake's");
    assertThat(new SnowflakeCheckup(settings, account).run(List.of(), InstantSource.system()))
        .isEmpty();
  }

  @Test
  void everythingThatIsDownIsNamedInOnePassAndNothingIsMade() throws IOException {
    int closed;
    try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      closed = free.getLocalPort();
    }
    Path file = dir.resolve("firn.properties");
    Sandbox.writeSettings(
        file,
        Map.of(
            "source.a.url",
            "postgresql://u@127.0.0.1:" + closed + "/a",
            "source.b.url",
            "mysql://u@127.0.0.1:" + closed,
            "data.dir",
            file + "/data",
            "kafka.schema-registry",
            "http://127.0.0.1:" + closed));
    Rig.Ended doctor = Rig.command("doctor", "--config", file.toString());
    assertThat(doctor.out())
        .contains(
            "source.a.url",
            "source.b.url",
            "data.dir: Firn cannot write",
            "snowflake.url is missing",
            "the schema registry at",
            "5 faults");
    assertThat(doctor.code()).isEqualTo(1);
  }

  @Test
  void aLargeTableOnAnOutsideClusterIsOfferedChunksAndThenTheirStage() throws IOException {
    try (Rig rig = new Rig(LocalEngine.POSTGRES)) {
      rig.source.execute(
          "CREATE TABLE big (id int PRIMARY KEY); UPDATE pg_class SET reltuples = 2e6 WHERE relname = 'big'");
      assertThat(rig.firn("doctor", "--no-trial").out())
          .contains("src.public.big is large", "Set source.src.snapshot-records = chunks");
      assertThat(rig.set("source.src.snapshot-records", "rows").firn("doctor", "--no-trial").out())
          .doesNotContain("is large");

      String schema = "STAGELESS." + ChangeLog.schemaOf(rig.settings().get("name"));
      Fixes.runInSnowflake(
          """
      CREATE ROLE STAGELESS; CREATE DATABASE STAGELESS; CREATE SCHEMA %1$s;
      GRANT ROLE STAGELESS TO USER %2$s;
      GRANT USAGE, CREATE SCHEMA ON DATABASE STAGELESS TO ROLE STAGELESS;
      GRANT USAGE, CREATE TABLE, CREATE VIEW ON SCHEMA %1$s TO ROLE STAGELESS;"""
              .formatted(schema, rig.settings().get("snowflake.user")));
      rig.set("snowflake.role", "stageless")
          .set("snowflake.database", "stageless")
          .set("source.src.snapshot-records", "chunks");
      cure(rig.firn("doctor", "--no-trial"), "WARNING", "Without a stage");
      assertThat(rig.firn("doctor", "--no-trial").out()).doesNotContain("Without a stage");
    }
  }
}
