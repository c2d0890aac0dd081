package dev.firn.debeziumtopic;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.buffer.control.ControlEntry;
import dev.firn.change.CapturePhase;
import dev.firn.change.TableState;
import dev.firn.testing.Rig;
import dev.firn.wiring.userroutes.UserRoutes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Records wait in their topic until a person has acted, while the block's others go on. */
class WithheldRecordsIT {

  private static final String STEPS =
      """
      - from:
          uri: before-kafka:feed.*.masked
          steps:
            - kamelet: {name: firn-mask-action, parameters: {columns: %s}}
      - from:
          uri: before-kafka:feed.*.%s
          steps:
            - kamelet: {name: firn-drop-columns-action, parameters: {columns: pin}}
      """;

  @TempDir Path dir;
  private ExternalDebezium external;

  @Test
  void nothingIsLostOrTakenTwiceOnceTheSettingsAreCorrected() throws Exception {
    try (ExternalDebezium opened = new ExternalDebezium(dir)) {
      external = opened;
      external.rule("people", "exclude-columns", "snn");
      external.rule("people", "mode", "log");
      steps("crad", "droped");
      send("all", "old", "bag", "c", null, "'n':1");
      send("all", "old", "people", "c", 1, "'ssn':'CANARY'");
      send("all", "old", "bag", "c", null, "'n':2");
      send("masked", "old", "masked", "c", 1, "'card':'CANARY'");
      send("dropped", "old", "dropped", "c", 1, "'pin':'CANARY'");
      send("first", "old", "moved", "c", 1, "'v':'old'");
      send("first", "old", "moved", "c", 2, "'v':'old'");
      external.start();
      awaitRows("SELECT N FROM BAG ORDER BY 1", "1", "2");
      awaitRows("SELECT V FROM MOVED", "old", "old");

      external.stop();
      send("all", "old", "people", "u", 1, "'ssn':'CANARY'");
      send("second", "new", "moved", "u", 1, "'v':'new'");
      external.send("second", "{'id':2}", null);
      send("first", "old", "moved", "c", 3, "'v':'old'");
      send("all", "old", "bag", "c", null, "'n':3");
      external.start();
      awaitRows("SELECT N FROM BAG ORDER BY 1", "1", "2", "3");
      awaitRows("SELECT V FROM MOVED", "old", "old", "old");
      assertThat(external.buffer().state().checkpoint().orElseThrow().tables().values())
          .filteredOn(table -> table.phase() == CapturePhase.HELD)
          .map(table -> table.table().table())
          .containsExactlyInAnyOrder("people", "masked", "dropped");
      Rig.eventually(
          () ->
              assertThat(external.firn("status").out())
                  .contains("topic.feed.same-database = old/erp, new/erp"));

      external.stop();
      external.rule("people", "exclude-columns", "ssn");
      external.settings.put("topic.feed.same-database", "old/*, new/*");
      steps("card", "dropped");
      send("all", "old", "people", "c", 2, "'ssn':'CANARY'");
      external.start();
      external.settle();

      assertThat(external.rows("SELECT ID FROM PEOPLE ORDER BY _FIRN_SEQ"))
          .containsExactly("1", "1", "2");
      assertThat(external.rows("SELECT CARD FROM MASKED")).containsExactly("***");
      assertThat(external.rows("SELECT ID FROM DROPPED")).containsExactly("1");
      assertThat(external.rows("SELECT N FROM BAG ORDER BY 1")).containsExactly("1", "2", "3");
      assertThat(external.rows("SELECT ID, V FROM MOVED ORDER BY 1"))
          .containsExactly("1|new", "3|old");
      assertThat(external.buffer().controlTopic().read(ControlEntry.RULE_FAULTS)).isEmpty();
      assertThat(external.buffer().state().checkpoint().orElseThrow().tables().values())
          .map(TableState::note)
          .noneMatch(note -> note != null && note.contains("needs a snapshot"));
      assertThat(external.ownRecords()).isNotEmpty().noneMatch(record -> record.contains("CANARY"));
    }
  }

  private void steps(String masked, String table) throws IOException {
    Path file = Files.writeString(dir.resolve("steps.yaml"), STEPS.formatted(masked, table));
    external.routes = UserRoutes.read(List.of(file), List.of());
  }

  private void send(String topic, String server, String table, String op, Integer id, String row) {
    String key = id == null ? null : "'id':" + id;
    external.send(
        topic,
        key == null ? null : "{" + key + "}",
        "{'op':'%s','source':{'name':'%s','db':'erp','table':'%s'},'after':{%s}}"
            .formatted(op, server, table, key == null ? row : key + "," + row));
  }

  private void awaitRows(String sql, String... rows) {
    Rig.eventually(() -> assertThat(external.rows(sql)).containsExactly(rows));
  }
}
