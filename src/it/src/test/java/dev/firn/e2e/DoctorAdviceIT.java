package dev.firn.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.demo.database.LocalEngine;
import dev.firn.testing.Database;
import dev.firn.testing.Rig;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** What doctor says of the tables themselves, and of what earlier runs have stored. */
class DoctorAdviceIT {
  @TempDir Path dir;

  private static Rig.Ended doctor(Rig rig) {
    return rig.firn("doctor", "--no-trial");
  }

  private static void paste(Rig rig, String finding) {
    finding
        .lines()
        .skip(1)
        .map(line -> line.strip().split(" = ", 2))
        .forEach(line -> rig.set(line[0], line[1]));
  }

  @ParameterizedTest
  @EnumSource(LocalEngine.class)
  void viewsBookkeepingAndSecretsAreNamedOnceAndItsSettingsEndThat(LocalEngine engine)
      throws IOException {
    try (Rig rig = new Rig(engine)) {
      Database db = rig.source;
      db.execute(
          "CREATE TABLE users (id int PRIMARY KEY, password_digest text, ssn bigint, token_count int, api_key text)",
          "CREATE TABLE schema_migrations (version int PRIMARY KEY)",
          "CREATE TABLE kept_out (id int PRIMARY KEY)",
          "CREATE VIEW adults AS SELECT id FROM users");
      if (db.isPostgres()) {
        db.execute(
            "CREATE MATERIALIZED VIEW totals AS SELECT 1 AS n",
            "CREATE TABLE of_extension (id int PRIMARY KEY); ALTER EXTENSION plpgsql ADD TABLE of_extension",
            "CREATE VIEW its_view AS SELECT 1 AS n; ALTER EXTENSION plpgsql ADD VIEW its_view");
      }
      rig.set("source.src.exclude-tables", "*.kept_out")
          .rule("users", "exclude-columns", "api_key");
      Rig.Ended doctor = doctor(rig);
      assertThat(doctor.code()).as(doctor.toString()).isZero();
      assertThat(Fixes.finding(doctor, "WARNING", "are not copied"))
          .contains(
              db.schema()
                  + ".adults (view)"
                  + (db.isPostgres() ? ", public.totals (materialized view)." : "."));
      String unwanted = Fixes.finding(doctor, "WARNING", "seldom wanted");
      assertThat(unwanted)
          .endsWith(
              "= *.kept_out, "
                  + (db.isPostgres() ? "public.of_extension, " : "")
                  + db.schema()
                  + ".schema_migrations");
      String secrets = Fixes.finding(doctor, "WARNING", "look like secrets");
      assertThat(secrets).endsWith("exclude-columns = password_digest, ssn");
      paste(rig, unwanted);
      paste(rig, secrets);
      assertThat(doctor(rig).out()).contains("Tables: ok").doesNotContain("schema_migrations");
    }
  }

  @Test
  void whatRunWouldRefuseOrHoldIsNamedBeforehand() throws IOException {
    try (Rig rig = new Rig(LocalEngine.POSTGRES)) {
      for (String table : List.of("past", "strict", "masked", "edited", "hidden", "dropped")) {
        rig.source.execute(
            "CREATE TABLE %1$s (id int PRIMARY KEY, ssn text); INSERT INTO %1$s VALUES (1, 'x')"
                .formatted(table));
      }
      Path routes =
          Files.writeString(
              dir.resolve("steps.yaml"),
              """
              - from:
                  uri: before-kafka:src.public.masked
                  steps:
                    - to: kamelet:firn-mask-action?columns=ssn
              - from:
                  uri: before-snowflake:src.public.edited
                  steps:
                    - setBody: {jq: '.ssn = "***"'}
              """);
      rig.set("kafka.brokers", "embedded")
          .rule("past", "mode", "history")
          .rule("strict", "on-schema-change", "hold");
      rig.routes(routes).start();
      rig.assertExact("past", "strict", "hidden", "dropped");
      Rig.Ended well = rig.firn("doctor", "--no-trial", "--routes", routes.toString());
      assertThat(well.out()).contains("Stored state of src: ok");
      assertThat(Fixes.finding(well, "WARNING", "look like secrets"))
          .contains("past.ssn")
          .doesNotContain("masked", "edited");
      // Keeps the broker up.
      rig.buffer();
      rig.stop();

      rig.source.execute(
          "ALTER TABLE strict ADD extra int; CREATE TABLE taken (id int PRIMARY KEY)");
      rig.warehouse("CREATE VIEW TAKEN AS SELECT 1 AS ID");
      rig.warehouse("DROP TABLE DROPPED");
      rig.rule("past", "mode", "replica").rule("hidden", "exclude-columns", "ssn");
      Object before = rig.buffer().state().stored();
      Rig.Ended doctor = doctor(rig);
      Fixes.finding(doctor, "WARNING", "now asks for replica, which discards its closed versions");
      Fixes.finding(doctor, "WARNING", "src.public.strict would be held: Its schema has changed");
      Fixes.finding(doctor, "WARNING", "src.public.hidden would lose the values");
      Fixes.finding(doctor, "FAULT", "had steps that kept ssn out of Kafka");
      Fixes.finding(doctor, "FAULT", "had steps before Snowflake");
      Fixes.finding(doctor, "FAULT", "TAKEN is taken by a view");
      Fixes.finding(doctor, "FAULT", "DROPPED is missing");
      assertThat(rig.buffer().state().stored()).isEqualTo(before);

      Fixes.finding(
          doctor(rig.set("apply.with", "dynamic-table")),
          "FAULT",
          "neither kind can become the other");
      rig.set("apply.with", "merge").set("data.dir", dir.resolve("other").toString());
      Fixes.finding(doctor(rig), "FAULT", "Kafka's state knows nothing of");
      assertThat(dir.resolve("other")).doesNotExist();
    }
  }
}
