package dev.firn.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import dev.firn.demo.database.LocalEngine;
import dev.firn.testing.Rig;
import dev.firn.testing.Rig.Ended;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Map;
import org.apache.commons.lang3.StringUtils;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What saves typing: short names, settings that are found, and advice that can be pasted. */
class CommandLineIT {
  private static Rig rig;

  @TempDir Path dir;

  @BeforeAll
  static void start() throws IOException {
    rig = new Rig(LocalEngine.POSTGRES).set("snowflake.table-name", "{source}.{schema}_{table}");
    rig.source.execute(
        """
        CREATE TABLE people (id int PRIMARY KEY, email text, phone text);
        CREATE TABLE "it's an $order" (id int PRIMARY KEY);
        CREATE TABLE events (id int PRIMARY KEY);
        CREATE SCHEMA old;
        CREATE TABLE old.events (id int PRIMARY KEY);
        INSERT INTO people VALUES (1, 'ada@example.com', 'call 555')""");
    rig.load();
  }

  @AfterAll
  static void stop() throws IOException {
    rig.close();
  }

  @Test
  void aShortNameWillDoWhereItIsUnambiguous() {
    assertThat(rig.firn("status", "People").out())
        .contains("src.public.people", "replica", "last verify")
        .doesNotContain("events");
    assertThat(rig.firn("status", "--json", "old.events").json().findValuesAsText("table"))
        .containsExactly("src.old.events");
    assertThat(rig.firn("verify", "people").out()).containsPattern("src.public.people .* equal");
    assertThat(rig.firn("preview", "people").out()).contains("ada@example.com");

    for (String command : new String[] {"status", "verify", "preview", "snapshot", "pause"}) {
      Ended ambiguous = rig.firn(command, "events");
      assertThat(ambiguous.code()).as(command).isEqualTo(2);
      assertThat(ambiguous.err()).contains("src.old.events, src.public.events");
      assertThat(rig.firn(command, "poeple").err()).contains("Did you mean src.public.people?");
    }
  }

  @Test
  void adviceCanBePastedAndOnlyWhatFinishedIsListedAsDone() throws IOException {
    assertThat(rig.firn("pause", "it's an $order").code()).isZero();
    String note = rig.status("it's an $order").note();
    String advice = StringUtils.substringBetween(note, "`firn resume ", "`");
    Process shell = new ProcessBuilder("sh", "-c", "printf '%s\\n' " + advice).start();
    String[] arguments = new String(shell.getInputStream().readAllBytes(), UTF_8).split("\n");

    assertThat(rig.firn("resume", arguments).code()).isZero();
    assertThat(rig.firn("snapshot", "people", "--where", "no_such = 1").code()).isNotZero();

    assertThat(rig.firn("status").out())
        .containsPattern("firn snapshot people --where +not finished")
        .contains("firn resume " + advice + "\n");
  }

  @Test
  void theSettingsCanNameTheRoutes() throws IOException {
    Path routes = Files.createDirectory(dir.resolve("my routes"));
    Files.writeString(
        routes.resolve("mask.yaml"),
        """
        - from:
            uri: before-kafka:src.public.people
            steps:
              - kamelet:
                  name: firn-mask-action
                  parameters:
                    columns:
                      - phone
                      - "{{route.hidden}}"
        """);
    Path more =
        Files.writeString(
            dir.resolve("more.properties"), "routes.dir = " + routes + "\nroute.hidden = email\n");

    Ended preview = rig.firn("preview", "--config", more.toString(), "people");

    assertThat(StringUtils.substringAfter(preview.out(), "in Snowflake:"))
        .as(preview.err())
        .contains("EMAIL")
        .doesNotContain("ada@", "call 555");
    assertThat(rig.firn("status", "--config", more.toString()).code()).isZero();
  }

  @Test
  void dbtGetsDescriptionsAndAQueryForFreshness() throws IOException {
    String comment = "no: {{ env_var('KEY') }} {%";
    rig.firn("sql", "COMMENT ON COLUMN SRC.PUBLIC_PEOPLE.EMAIL IS $$" + comment + "$$");

    Ended dbt = rig.firn("dbt", "people", "it's an $order");

    JsonNode tables = new YAMLMapper().readTree(dbt.out()).at("/sources/0/tables");
    assertThat(tables.findValuesAsText("identifier"))
        .as(dbt.err())
        .hasSize(2)
        .contains("PUBLIC_PEOPLE");
    assertThat(tables.findValuesAsText("description"))
        .containsExactly("no: {{ '{' }}{ env_var('KEY') }} {{ '{' }}%");
    for (JsonNode table : tables) {
      String query = table.at("/config/loaded_at_query").asText();
      JsonNode time = rig.firn("sql", "--format", "json", query).json().get(0).elements().next();
      assertThat(Instant.parse(time.asText()))
          .isBetween(Instant.now().minusSeconds(3600), Instant.now());
      assertThat(table.at("/config/freshness/warn_after/count").asInt()).isEqualTo(3);
    }
  }

  @Test
  void sqlRunsAFile() throws IOException {
    Path script =
        Files.writeString(
            dir.resolve("a.sql"), "\uFEFFSELECT ';' AS A; -- one\r\nSELECT 2 AS B;\r\n-- the end");

    assertThat(rig.firn("sql", "--format", "csv", "-f", script.toString()).out())
        .isEqualTo("A\n;\nB\n2\n");
    assertThat(rig.firn("sql", "-f", dir.resolve("none.sql").toString()).err())
        .contains("none.sql");
  }

  @Test
  void aVariableNamesTheSettingsAndATerminalGetsColour() throws IOException {
    Map<String, String> variables =
        Map.of("FIRN_CONFIG", rig.settingsFile().toString(), "CLICOLOR_FORCE", "1");
    try (FirnProcess status = new FirnProcess(dir.resolve("status"), dir, variables, "status");
        FirnProcess sql = new FirnProcess(dir.resolve("sql"), dir, variables, "sql")) {
      sql.type("SELECT EMAIL FROM SRC.PUBLIC_PEOPLE");

      assertThat(sql.awaitExit()).as(sql.output()).isZero();
      assertThat(sql.output()).contains("ada@example.com");
      assertThat(status.awaitExit()).as(status.output()).isZero();
      assertThat(status.output()).contains("\033[32mcurrent");
    }
    assertThat(rig.firn("status").out()).doesNotContain("\033");
  }

  @Test
  void helpAndCompletionKnowTheCommands() throws IOException {
    assertThat(Rig.command("help", "verify").out()).contains("firn verify", "--repair");

    Path script = Files.writeString(dir.resolve("completion"), Rig.command("completion").out());
    String tab =
        "source \"$0\"; COMP_WORDS=(firn verify --rep); COMP_CWORD=2; COMP_LINE='firn verify --rep'; _complete_firn; echo $COMPREPLY";
    Process bash = new ProcessBuilder("bash", "-c", tab, script.toString()).start();
    assertThat(new String(bash.getInputStream().readAllBytes(), UTF_8)).isEqualTo("--repair\n");
  }
}
