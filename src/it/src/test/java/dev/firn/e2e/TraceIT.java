package dev.firn.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.firn.buffer.control.ControlEntry;
import dev.firn.demo.database.LocalEngine;
import dev.firn.status.PipelineStage;
import dev.firn.testing.Rig;
import dev.firn.transform.action.UnrollAction;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Finding one wrong row: {@code trace}, and {@code --where}. */
class TraceIT {
  private static final String STEPS =
      """
      - from:
          uri: before-kafka:src.public.people
          steps:
            - kamelet: {name: firn-filter-action, parameters: {condition: "${body[id]} < 100"}}
      - from:
          uri: before-kafka:src.public.people,src.public.events
          steps:
            - kamelet: {name: firn-mask-action, parameters: {columns: phone}}
            - kamelet: {name: firn-rename-action, parameters: {column: id, to: number}}
      - from:
          uri: before-kafka:src.public.logins
          steps:
            - kamelet: {name: firn-hash-action, parameters: {columns: login, secret: "0123456789abcdef"}}
      - from:
          uri: before-kafka:src.public.carts
          steps:
            - kamelet: {name: firn-unroll-action, parameters: {column: items, table: items, type: text}}
      - from:
          uri: before-kafka:src.public.early
          steps:
            - setBody: {jq: 'if .id > 1 then .phone = "x" else . end'}
      - from:
          uri: before-snowflake:src.public.late
          steps:
            - setBody: {jq: 'if .name == "bad" then error("no") else .phone = "x" end'}
      """;

  @TempDir Path dir;

  @Test
  void aRowIsFollowedThroughEachStageWithoutWhatIsHidden() throws Exception {
    try (Rig rig = new Rig(LocalEngine.POSTGRES)) {
      for (String table : List.of("people", "events", "early", "late")) {
        rig.source.execute(
            "CREATE TABLE %s (id int PRIMARY KEY, name text, phone text, pin text)"
                .formatted(table),
            "INSERT INTO %s VALUES (1, 'Ann', '%s', 'CANARY')"
                .formatted(table, table.equals("early") ? "open" : "CANARY"));
        rig.rule(table, "exclude-columns", "pin");
      }
      rig.source.execute(
          "INSERT INTO people VALUES (2, 'Bob', 'CANARY'), (3, 'Cy', 'CANARY'), (100, 'CANARY', 'CANARY')",
          "CREATE TABLE logins (login text PRIMARY KEY, n int)",
          "INSERT INTO logins VALUES ('CANARY', 1)",
          "CREATE TABLE odd (u uuid, at timestamptz, d numeric(6,2), b bytea, t text, n int, PRIMARY KEY (u, at, d, b, t))",
          "INSERT INTO odd VALUES ('a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', '2024-02-29 10:00Z', 1.5, '\\x01ff', 'o''k \\ = --', 1)",
          "CREATE TABLE carts (id int PRIMARY KEY, items text[])",
          "ALTER TABLE carts REPLICA IDENTITY FULL",
          "INSERT INTO carts VALUES (1, '{tea,jam}')",
          "CREATE TABLE keyless (n int)",
          "ALTER TABLE keyless REPLICA IDENTITY FULL");
      rig.rule("events", "mode", "log").rule("logins", "mode", "soft-delete");
      rig.rule("odd", "mode", "history").load();
      rig.stop();

      String routes = Files.writeString(dir.resolve("steps.yaml"), STEPS).toString();
      assertThat(trace(rig, "people", "1", "--routes", routes).at("/source/row/phone").toString())
          .as("a mask that does not run yet")
          .contains("hidden");
      rig.routes(Path.of(routes)).start(PipelineStage.CAPTURE);
      AutoCloseable load = rig.start(PipelineStage.LOAD);
      AutoCloseable apply = rig.start(PipelineStage.APPLY);
      Rig.eventually(
          () -> assertThat(rig.warehouse("SELECT PHONE FROM LATE")).containsExactly("x"));
      rig.assertExact("people", "events", "early", "items");
      keysOfAnyKind(rig, routes);
      partsOfTables(rig, routes);

      rig.source.execute("INSERT INTO late VALUES (2, 'bad', 'CANARY')");
      Rig.eventually(() -> assertThat(progress(rig, "late", "2")).containsExactly("dead letter"));
      apply.close();
      rig.source.execute("UPDATE people SET name = 'Anna' WHERE id = 1");
      Rig.eventually(
          () -> assertThat(progress(rig, "people", "1")).endsWith("applied", "in the change log"));
      load.close();
      rig.source.execute(
          "UPDATE people SET name = 'Anne' WHERE id = 1; UPDATE late SET phone = 'CANARY 2' WHERE id = 1");
      Rig.eventually(
          () -> assertThat(progress(rig, "people", "1")).endsWith("in the change log", "in Kafka"));
      assertThat(rig.firn("trace", "people", "id=1").out())
          .containsPattern("name +Anne +Ann +<- differs")
          .containsPattern("phone +\\*\\*\\* +\\*\\*\\*\n")
          .containsPattern("Z +update +in Kafka +name = Anne\n")
          .doesNotContain("CANARY", "pin");
      assertThat(progress(rig, "late", "1")).endsWith("in Kafka");
      assertThat(progress(rig, "events", "1")).containsExactly("applied", "applied");
      assertThat(trace(rig, "people", "100").at("/source/state").asText()).isEqualTo("filtered");

      rig.stop();
      rig.source.execute("INSERT INTO early VALUES (2, 'Bob', 'CANARY')");
      assertThat(trace(rig, "early", "2").at("/source/state").asText())
          .as("a step of the user's own that has changed nothing so far")
          .isEqualTo("present");

      rig.source.execute(
          "ALTER TABLE people DROP name; ALTER TABLE people RENAME phone TO name",
          "ALTER TABLE events DROP name; ALTER TABLE events RENAME pin TO name");
      for (String table : List.of("people", "events")) {
        assertThat(rig.firn("trace", table, "1").out())
            .as("a hidden column under another's name")
            .doesNotContain("CANARY")
            .contains("(hidden)", "may have been renamed");
      }

      // The search for a hash is a scan, so it goes to the replica, which here is none.
      rig.set("source.src.replica-url", rig.settings().get("source.src.url"));
      assertRefused(
          rig.firn("trace", "logins", "0".repeat(64), "--routes", routes), "src.replica-url");
    }
  }

  private static void keysOfAnyKind(Rig rig, String routes) {
    List<String> key =
        List.of(
            "odd",
            "U=A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11",
            "at=2024-02-29 12:00:00+02:00",
            "d=1.5",
            "b=\\x01ff",
            "t=o'k \\ = --");
    JsonNode odd = trace(rig, key.toArray(String[]::new));
    assertThat(odd.at("/snowflake/row")).isNotEmpty().isEqualTo(odd.at("/source/row"));
    assertThat(odd.at("/changes/0/op").asText()).isEqualTo("snapshot");
    assertThat(rig.firn("trace", "odd", "u=x", "at=x", "d=1", "b=", "t=' OR TRUE --").out())
        .contains("missing at the source, and is missing in Snowflake");
    assertThat(rig.firn("trace", "items", "id=1", UnrollAction.POSITION + "=1").out())
        .containsPattern("(tea|jam) +\\1\n");
    assertRefused(rig.firn("trace", "odd", "1"), "u=VALUE at=VALUE");
    assertRefused(rig.firn("trace", "people", "1 OR 1=1"), "a whole number");
    assertRefused(rig.firn("trace", "keyless", "1"), "has no key");

    assertRefused(rig.firn("trace", "logins", "CANARY"), "Give --routes");
    JsonNode login = trace(rig, "logins", "CANARY", "--routes", routes);
    assertThat(login.at("/snowflake/row")).isNotEmpty().isEqualTo(login.at("/source/row"));
    String hash = login.at("/key/login").asText();
    assertThat(trace(rig, "logins", hash, "--routes", routes).get("source"))
        .isEqualTo(login.get("source"));
    rig.source.execute("DELETE FROM logins");
    rig.awaitWarehouse("SELECT COUNT(*) FROM LOGINS WHERE NOT _FIRN_DELETED", "0");
    assertThat(rig.firn("trace", "logins", hash).out())
        .contains("not looked up at the source, and is kept as deleted in Snowflake");
  }

  private static void partsOfTables(Rig rig, String routes) {
    rig.warehouse("UPDATE PEOPLE SET NAME = 'Bo' WHERE NUMBER = 2");
    rig.warehouse("INSERT INTO PEOPLE (NUMBER, NAME) VALUES (9, 'Ghost')");
    assertThat(rig.firn("verify", "people", "--where", "name = 'Bob'").out())
        .contains("number = 2: differs in name", "firn trace src.public.people number=2")
        .doesNotContain("number = 9");
    assertThat(rig.firn("verify", "people", "--where", "name IN ('Bo', 'Ghost')").out())
        .contains("number = 2: differs in name", "number = 9: only in the warehouse");
    assertThat(
            rig.buffer()
                .controlTopic()
                .get(ControlEntry.VERDICTS, rig.id("people").key())
                .differences())
        .isZero();
    assertThat(rig.firn("verify", "people").code()).isEqualTo(1);
    Rig.Ended part = rig.firn("verify", "people", "--where", "id = 3");
    assertThat(part.code()).isZero();
    assertThat(part.out()).contains("Rows that only Snowflake has were not looked for");
    assertThat(
            rig.buffer()
                .controlTopic()
                .get(ControlEntry.VERDICTS, rig.id("people").key())
                .differences())
        .isEqualTo(2);
    assertThat(rig.firn("verify", "keyless", "--where", "n = 1").code()).isEqualTo(3);
    assertRefused(rig.firn("verify", "people", "--where", "nope"), "does not take the condition");
    assertThat(rig.firn("verify", "people", "--where", "phone::int = 1").err())
        .doesNotContain("CANARY")
        .contains("22P02");
    assertThat(rig.firn("preview", "people", "--routes", routes, "--where", "id = 3").out())
        .containsPattern("3 +Cy +\\*\\*\\*")
        .doesNotContain("Bob");

    assertThat(rig.firn("snapshot", "people", "--where", "name IN ('Bob', 'Ghost')").out())
        .contains("rows to be resynced: 2.");
    rig.assertExact("people");
    assertThat(rig.firn("snapshot", "logins", "--where", "n = 1").out()).contains("all of it");
  }

  @Test
  void mySqlIsAskedForAKeyAsItSpellsIt() throws Exception {
    try (Rig rig = new Rig(LocalEngine.MYSQL)) {
      rig.source.execute(
          "CREATE TABLE t (at datetime(3), d decimal(6,2), n int, PRIMARY KEY (at, d))",
          "INSERT INTO t VALUES ('2024-02-29 10:00:00.5', 1.5, 1), ('2024-02-29 10:00:00.5', 2, 2)");
      rig.load();
      rig.warehouse("UPDATE T SET N = 7 WHERE N = 1");
      assertThat(rig.firn("verify", "--where", "n = 1").out())
          .contains(".t at=2024-02-29T10:00:00.5 d=1.50");
      assertThat(rig.firn("trace", "t", "at=2024-02-29 10:00:00.500", "d=1.5").out())
          .containsPattern("n +1 +7 +<- differs")
          .containsPattern("snapshot +applied +n = 1");
    }
  }

  private static JsonNode trace(Rig rig, String... arguments) {
    Rig.Ended ended =
        rig.firn(
            "trace",
            Stream.concat(Stream.of("--json"), Stream.of(arguments)).toArray(String[]::new));
    assertThat(ended.code()).as(ended.err()).isZero();
    assertThat(ended.out() + ended.err()).doesNotContain("CANARY");
    return ended.json();
  }

  private static List<String> progress(Rig rig, String table, String key) {
    return trace(rig, table, key).findValuesAsText("progress");
  }

  private static void assertRefused(Rig.Ended ended, String cause) {
    assertThat(ended.err()).contains(cause).doesNotContain("CANARY");
    assertThat(ended.code()).isEqualTo(2);
  }
}
