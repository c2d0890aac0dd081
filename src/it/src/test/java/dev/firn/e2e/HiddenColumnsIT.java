package dev.firn.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.firn.buffer.CaptureWriter;
import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.format.RecordFormat;
import dev.firn.buffer.state.CapturePosition;
import dev.firn.buffer.state.CaptureStateUpdate;
import dev.firn.buffer.state.StateTopic;
import dev.firn.buffer.state.StoredTable;
import dev.firn.demo.database.LocalEngine;
import dev.firn.status.PipelineStage;
import dev.firn.testing.Rig;
import dev.firn.warehouse.changelog.ChangeLog;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** A column that is hidden after the first load leaves Snowflake. */
@Timeout(value = 5, unit = TimeUnit.MINUTES)
class HiddenColumnsIT {
  private static final String MASKS =
      """
      - from:
          uri: before-kafka:src.public.versions,src.public.events,src.public.east
          steps:
            - kamelet: {name: firn-mask-action, parameters: {columns: phone, keepLast: %d}}
      - from:
          uri: before-kafka:src.public.plain
          steps:
            - kamelet: {name: firn-mask-action, parameters: {columns: born}}
      - from:
          uri: before-kafka:src.public.logins
          steps:
            - kamelet: {name: firn-hash-action, parameters: {columns: login, secret: "0123456789abcdef"}}
      """;

  @TempDir Path dir;

  @Test
  void itsValuesLeaveTablesTwinsHistoryAndChangeLogs() throws Exception {
    try (Rig rig = new Rig(LocalEngine.POSTGRES)) {
      for (String table : List.of("versions", "events", "east", "west")) {
        rig.source.execute(
            "CREATE TABLE %s (id int PRIMARY KEY, phone text, note text)".formatted(table),
            "INSERT INTO %s VALUES (1, 'CANARY-12', 'CANARY')".formatted(table));
      }
      rig.source.execute(
          "CREATE TABLE plain (id int PRIMARY KEY, born date, pin int, due date, gone text, kept text)",
          "INSERT INTO plain VALUES (1, '1971-02-03', 424242, 'infinity', 'CANARY', 'stays')",
          "CREATE TABLE logins (login text PRIMARY KEY, n int)",
          "INSERT INTO logins VALUES ('CANARY-a', 1), ('CANARY-b', 2)",
          "CREATE TABLE keyless (n int, ssn text)",
          "ALTER TABLE keyless REPLICA IDENTITY FULL",
          "INSERT INTO keyless VALUES (1, 'CANARY'), (2, 'CANARY')");
      rig.rule("versions", "mode", "history")
          .rule("events", "mode", "log")
          .rule("logins", "mode", "soft-delete")
          .rule("keyless", "mode", "history");
      for (String shard : List.of("east", "west")) {
        rig.rule(shard, "shared", "true", "name", rig.schema() + ".SHARED");
      }
      rig.load();
      rig.source.execute(
          "UPDATE versions SET phone = 'CANARY-34'",
          "UPDATE events SET phone = 'CANARY-34'",
          "DELETE FROM logins WHERE n = 2",
          "DELETE FROM keyless WHERE n = 2",
          "ALTER TABLE plain ALTER pin TYPE text, DROP gone, DROP kept");
      rig.assertExact();
      rig.source.execute("ALTER TABLE plain RENAME pin TO code");
      rig.assertExact();
      assertThat(rig.warehouse("SELECT PIN_OLD FROM PLAIN")).containsExactly("424242");
      rig.stop();

      Path routes = Files.writeString(dir.resolve("masks.yaml"), MASKS.formatted(2));
      rig.routes(routes)
          .rule("plain", "exclude-columns", "code, due, gone")
          .rule("keyless", "include-columns", "n");
      for (String table : List.of("versions", "events", "east")) {
        rig.rule(table, "exclude-columns", "note");
      }
      rig.load();

      for (String table : List.of("plain", "versions", "events", "logins", "keyless")) {
        assertThat(rig.warehouse("SELECT * FROM " + table).toString())
            .as(table)
            .doesNotContain("CANARY", "1971", "424242", "infinity");
        assertThat(changeLog(rig, table))
            .as(table)
            .doesNotContain("CANARY", "1971-02", "\"424242", "infinity");
      }
      assertThat(rig.warehouse("SELECT BORN, KEPT FROM PLAIN")).containsExactly("***|stays");
      assertThat(rig.warehouse("SELECT COUNT(*), MAX(PHONE) FROM VERSIONS"))
          .containsExactly("2|***34");
      assertThat(
              rig.warehouse(
                  "SELECT COUNT(*), COUNT(_FIRN_KEY) FROM KEYLESS WHERE NOT _FIRN_CURRENT"))
          .containsExactly("2|0");
      assertThat(rig.warehouse("SELECT * FROM SHARED WHERE _FIRN_ORIGIN LIKE '%east'").toString())
          .contains("***12")
          .doesNotContain("CANARY");
      assertThat(rig.warehouse("SELECT PHONE, NOTE FROM SHARED WHERE _FIRN_ORIGIN LIKE '%west'"))
          .containsExactly("CANARY-12|CANARY");
      assertThat(changeLog(rig, "east")).doesNotContain("CANARY");

      rig.stop();
      rig.routes(Files.writeString(routes, MASKS.formatted(0))).load();
      assertThat(rig.warehouse("SELECT DISTINCT PHONE FROM VERSIONS WHERE PHONE IS NOT NULL"))
          .as("a mask that shows less")
          .containsExactly("***");
    }
  }

  @Test
  void anUpgradeErasesNothingUnaskedAndOnlyReportsRulesThatMatchNothing() throws Exception {
    try (Rig rig = new Rig(LocalEngine.POSTGRES)) {
      rig.source.execute(
          "CREATE TABLE users (id int PRIMARY KEY, ssn text)",
          "INSERT INTO users VALUES (1, 'CANARY')",
          "CREATE TABLE other (id int PRIMARY KEY)");
      rig.load().stop();
      storeAsFirstRelease(rig);

      rig.rule("users", "exclude-columns", "ssn").rule("later", "mode", "history").start();
      rig.source.execute("INSERT INTO other VALUES (1)");
      rig.awaitWarehouse("SELECT ID FROM OTHER", "1");
      Rig.eventually(
          () ->
              assertThat(rig.firn("status").out())
                  .contains(
                      "still has values of SSN",
                      "firn resume src.public.users",
                      "table.later.match"));
      assertThat(rig.warehouse("SELECT SSN FROM USERS")).containsExactly("CANARY");

      rig.stop();
      rig.start();
      rig.source.execute("CREATE TABLE later (id int PRIMARY KEY)");
      assertThat(rig.firn("resume", rig.name("users")).code()).isZero();
      rig.assertExact();
      assertThat(rig.warehouse("SELECT * FROM USERS").toString()).doesNotContain("CANARY");
      Rig.eventually(
          () -> assertThat(rig.buffer().controlTopic().read(ControlEntry.RULE_FAULTS)).isEmpty());
    }
  }

  @Test
  void theSourcesOwnChangesEraseOnlyWhatIsHidden() throws Exception {
    try (Rig rig = new Rig(LocalEngine.POSTGRES)) {
      rig.source.execute(
          "CREATE TABLE renamed (id int PRIMARY KEY, tel text)",
          "INSERT INTO renamed VALUES (1, 'CANARY')",
          "CREATE TABLE swapped (id int PRIMARY KEY, phone text, phone_new text)",
          "INSERT INTO swapped VALUES (1, 'CANARY', 'CANARY')",
          "CREATE TABLE rekeyed (id int PRIMARY KEY, code text NOT NULL, other text)",
          "INSERT INTO rekeyed VALUES (7, 'a', 'CANARY')",
          "CREATE TABLE kept (id int PRIMARY KEY, code text NOT NULL)",
          "INSERT INTO kept VALUES (7, 'a')",
          "CREATE TABLE replaced (id int PRIMARY KEY, price int)",
          "INSERT INTO replaced VALUES (1, 42)");
      String mask =
          "- from: {uri: 'before-kafka:src.public.renamed,src.public.swapped', steps: [{kamelet: {name: firn-mask-action, parameters: {columns: phone}}}]}";
      String keep =
          "- from: {uri: 'before-kafka:src.public.kept', steps: [{kamelet: {name: firn-keep-columns-action, parameters: {columns: code}}}]}";
      rig.routes(Files.writeString(dir.resolve("mask.yaml"), mask + "\n" + keep))
          .rule("kept", "mode", "history")
          .rule("rekeyed", "mode", "history", "include-columns", "code")
          .rule("replaced", "mode", "history", "include-columns", "price")
          .load();

      rig.source.execute(
          "ALTER TABLE renamed RENAME tel TO phone",
          "ALTER TABLE swapped DROP phone",
          "ALTER TABLE swapped RENAME phone_new TO phone",
          "ALTER TABLE rekeyed DROP CONSTRAINT rekeyed_pkey, ADD PRIMARY KEY (code)",
          "ALTER TABLE kept DROP CONSTRAINT kept_pkey, ADD PRIMARY KEY (code)",
          "ALTER TABLE replaced RENAME price TO cents",
          "INSERT INTO replaced VALUES (2, 43)",
          "ALTER TABLE replaced ADD price numeric(9,2), DROP cents");
      rig.assertExact();
      assertKeptAndMasked(rig);

      rig.stop();
      rig.source.execute("ALTER TABLE rekeyed DROP id");
      rig.load();
      assertKeptAndMasked(rig);
    }
  }

  private static void assertKeptAndMasked(Rig rig) {
    for (String table : List.of("renamed", "swapped")) {
      assertThat(rig.warehouse("SELECT PHONE FROM " + table)).containsExactly("***");
      assertThat(rig.warehouse("SELECT * FROM " + table) + changeLog(rig, table))
          .doesNotContain("CANARY");
    }
    assertThat(rig.warehouse("SELECT MAX(ID) FROM REKEYED")).containsExactly("7");
    assertThat(rig.warehouse("SELECT MAX(ID) FROM KEPT")).containsExactly("7");
    assertThat(rig.warehouse("SELECT MIN(CENTS) FROM REPLACED")).containsExactly("42");
  }

  @Test
  void anUpgradeErasesOnlyWhatAPersonWasToldOfAndWaitsForNothingElse() throws Exception {
    try (Rig rig = new Rig(LocalEngine.POSTGRES)) {
      List<String> tables = List.of("careful", "events", "tidied");
      for (String table : tables) {
        rig.source.execute(
            "CREATE TABLE %s (id int PRIMARY KEY, ssn text)".formatted(table),
            "INSERT INTO %s VALUES (1, 'OLD')".formatted(table));
      }
      rig.rule("careful", "on-schema-change", "hold").rule("events", "mode", "log").load();
      rig.source.execute("UPDATE events SET ssn = 'NEW'");
      rig.assertExact();
      rig.source.execute("ALTER TABLE careful ADD note text");
      awaitHold(rig, "careful", "on-schema-change");
      rig.stop();
      storeAsFirstRelease(rig);
      rig.warehouse("ALTER TABLE TIDIED DROP COLUMN SSN");

      tables.forEach(table -> rig.rule(table, "exclude-columns", "ssn"));
      rig.start(PipelineStage.CAPTURE);
      Rig.eventually(
          () ->
              assertThat(rig.captured("careful").schemaChanges().toString())
                  .contains("dropped ssn"));
      assertThat(rig.firn("resume", rig.name("careful")).code()).isZero();
      rig.start(PipelineStage.LOAD, PipelineStage.APPLY);
      awaitHold(rig, "events", "still has values of ssn");
      awaitHold(rig, "careful", "still has values of SSN");
      rig.stop();

      rig.firn("resume", rig.name("careful"));
      rig.rule("events", "exclude-columns", "").load();
      assertThat(rig.warehouse("SELECT * FROM CAREFUL").toString()).doesNotContain("OLD");
      assertThat(rig.warehouse("SELECT SSN_OLD FROM EVENTS")).contains("OLD", "NEW");
    }
  }

  private static void awaitHold(Rig rig, String table, String words) {
    Rig.eventually(
        () ->
            assertThat(
                    rig.buffer()
                        .controlTopic()
                        .read(ControlEntry.APPLIED_TABLES)
                        .get(rig.id(table).key())
                        .held())
                .contains(words));
  }

  private static String changeLog(Rig rig, String table) {
    String log = ChangeLog.of(rig.settings().get("name"), rig.id(table)).sqlName();
    return rig.warehouse("SELECT ROW_KEY, DATA, BEFORE FROM " + log).toString();
  }

  /** Takes out of capture's state what release 0.1.0 did not write. */
  private static void storeAsFirstRelease(Rig rig) {
    try (CaptureWriter writer = rig.buffer().takeOver()) {
      StateTopic.Stored stored = rig.buffer().state().stored();
      writer.begin();
      writer.commit(
          new CaptureStateUpdate(
              without("toleratedNames", stored.position(), CapturePosition.class),
              stored.tables().stream()
                  .map(entry -> without("hiddenColumns", entry, StoredTable.class))
                  .toList(),
              List.of(),
              Map.of()));
    }
  }

  private static <T> T without(String field, T stored, Class<T> type) {
    ObjectNode json = RecordFormat.JSON.valueToTree(stored);
    assertThat(json.remove(field)).isNotNull();
    return RecordFormat.JSON.convertValue(json, type);
  }
}
