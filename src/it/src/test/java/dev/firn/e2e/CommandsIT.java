package dev.firn.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.firn.demo.database.LocalEngine;
import dev.firn.demo.database.LocalPostgres;
import dev.firn.testing.Database;
import dev.firn.testing.Rig;
import dev.firn.testing.Rig.Ended;
import dev.firn.testing.Servers;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.URI;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.lang3.ArrayUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What a user sees of the commands: their output, messages and exit codes. */
class CommandsIT {
  @TempDir Path dir;

  @ParameterizedTest
  @ValueSource(
      strings = {
        "demo",
        "sandbox",
        "run",
        "status",
        "verify",
        "sql",
        "snapshot",
        "resume",
        "dead-letters"
      })
  void everyCommandHasHelpWithAnExample(String command) {
    Ended help = Rig.command(command, "--help");
    assertThat(help.code()).isZero();
    assertThat(help.out()).contains("Example:", "firn " + command);
    assertThat(Rig.command(command, "--no-such-option").code()).isEqualTo(2);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      source.src.password   | wrong-s3cret | source.src.password
      source.src.pasword    | wrong-s3cret | source.src.password
      apply.interval        | 5 parsecs    | apply.interval
      snowflake.private-key | no/such.p8   | snowflake.private-key
      snowflake.user        | NOBODY       | snowflake.user
      snowflake.database    | NOWHERE      | snowflake.database
      snowflake.warehouse   | NOWHERE      | snowflake.warehouse
      table.t.exclude-columns | sssn       | table.t.exclude-columns
      """)
  @Timeout(120)
  void aWrongSettingEndsRunWithOneMessageThatNamesIt(String key, String value, String named)
      throws IOException {
    try (Rig rig = new Rig(LocalEngine.POSTGRES).rule("t").set(key, value)) {
      rig.source.execute("CREATE TABLE t (id int PRIMARY KEY, ssn text)");
      Ended run = rig.firn("run");
      assertThat(run.code()).as(run.toString()).isEqualTo(2);
      assertThat(run.err()).contains(named).hasLineCount(1).doesNotContain("s3cret");
    }
  }

  @Test
  void sqlPrintsEveryTypeExactly() throws IOException {
    try (Rig rig = new Rig(LocalEngine.POSTGRES)) {
      Ended json =
          rig.firn(
              "sql",
              "--format",
              "JSON",
              "SELECT 12345678901234567890123456789.000000001 AS N, 0.1::float AS F, '-inf'::float AS I, PARSE_JSON('{\"a b\": [1, null, \"x  y\"]}') AS V, TO_BINARY('00ff') AS B, NULL AS Z",
              "SELECT '1582-10-10'::date AS D, '01:02:03.5'::time AS T, '1969-12-31 23:59:59.5'::timestamp_ntz AS L, '0001-01-01 02:00:00 +0100'::timestamp_tz AS U",
              "SELECT NO_SUCH",
              "SELECT 1");
      assertThat(json.out().lines())
          .containsExactly(
              "[{\"N\":12345678901234567890123456789.000000001,\"F\":0.1,\"I\":\"-inf\",\"V\":{\"a b\":[1,null,\"x  y\"]},\"B\":\"00ff\",\"Z\":null}]",
              "[{\"D\":\"1582-10-10\",\"T\":\"01:02:03.5\",\"L\":\"1969-12-31T23:59:59.5\",\"U\":\"0001-01-01T01:00:00Z\"}]");
      assertThat(json.code()).isEqualTo(3);
      assertThat(json.err()).contains("NO_SUCH").doesNotContain("\tat ");
      assertThat(
              rig.firn("sql", "--format", "csv", "SELECT 'a,\"b' AS X, '' AS Y, NULL AS Z")
                  .out()
                  .lines())
          .containsExactly("X,Y,Z", "\"a,\"\"b\",\"\",");
      assertThat(rig.firn("sql", "SELECT 'long text' AS X, NULL AS Y").out().lines())
          .containsExactly("X          Y", "long text  NULL");
    }
  }

  @Test
  void runWaitsOutAnUnreachableSourceAndStopsCleanlyWithItsEmbeddedBroker() throws IOException {
    try (LocalPostgres server = LocalPostgres.start(dir.resolve("source"), "fsync=off");
        Rig rig = new Rig(new Database(server)).set("kafka.brokers", "embedded")) {
      rig.source.execute("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)");
      server.kill();
      try (FirnProcess run =
          new FirnProcess(
              dir.resolve("run.log"),
              "run",
              "--log-json",
              "--config",
              rig.settingsFile().toString())) {
        Rig.eventually(
            () ->
                assertThat(run.output())
                    .contains("Cannot reach PostgreSQL", "source.src.url", "/health"));
        assertThat(health(run)).isEqualTo(503);
        server.restart();
        rig.assertExact();
        Rig.eventually(() -> assertThat(health(run)).isEqualTo(200));
        Rig.eventually(() -> assertThat(rig.status().hasFault()).isFalse());
        assertThat(run.terminate()).isZero();
        assertThat(run.output()).doesNotContain("\tat ", server.password());
        for (String line : run.output().lines().toList()) {
          assertThat(new ObjectMapper().readTree(line).fieldNames())
              .toIterable()
              .containsExactly("time", "level", "logger", "message");
        }
      }
      Ended status = rig.firn("status", "--json");
      assertThat(status.code()).isZero();
      assertThat(status.json().at("/sources/0/stages").findValuesAsText("state"))
          .containsOnly("stopped");
      assertThat(status.json().at("/sources/0/tables/0/state").asText()).isEqualTo("current");
    }
  }

  @Test
  void theFailureThatEndsACommandIsAJsonLineToo() throws IOException {
    try (FirnProcess run =
        new FirnProcess(dir.resolve("run.log"), "run", "--log-json", "--config", "no\"such")) {
      assertThat(run.awaitExit()).isEqualTo(2);
      assertThat(new ObjectMapper().readTree(run.output()).path("message").asText())
          .startsWith("The settings file no\"such does not exist.");
    }
  }

  private static int health(FirnProcess run) throws IOException {
    Matcher address = Pattern.compile("http://\\S+/health").matcher(run.output());
    assertThat(address.find()).isTrue();
    return ((HttpURLConnection) URI.create(address.group()).toURL().openConnection())
        .getResponseCode();
  }

  /** PlatformsIT runs it on PostgreSQL. */
  @Test
  void theDemoProvesItsCopyWithoutLogNoise() throws IOException {
    Servers.assumeMariaDb();
    String[] arguments = ArrayUtils.addAll(new Readme().demo().toArray(), "--source", "mariadb");
    try (FirnProcess demo = new FirnProcess(dir.resolve("demo.log"), arguments)) {
      assertThat(demo.awaitExit()).as(demo.output()).isZero();
      assertThat(demo.output())
          .containsPattern("shop.shop.people +ANALYTICS.SHOP.PEOPLE +[0-9,]+ +equal")
          .contains("First load [####", "Landing them", "REVENUE")
          .doesNotContain("INFO", "WARN");
    }
  }
}
