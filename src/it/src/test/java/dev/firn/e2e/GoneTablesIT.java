package dev.firn.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.control.ControlTopic;
import dev.firn.buffer.control.DestinationControlTopic;
import dev.firn.demo.database.LocalEngine;
import dev.firn.testing.Rig;
import dev.firn.warehouse.changelog.ChangeLog;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;

class GoneTablesIT {
  private static final List<String> REMOVED = List.of("soon", "empty", "later");

  private static void create(Rig rig, String table, String rows) {
    rig.source.execute(
        "CREATE TABLE %1$s (id int PRIMARY KEY); INSERT INTO %1$s SELECT generate_series(%2$s)"
            .formatted(table, rows));
  }

  private static boolean hasTopic(Rig rig, String table) {
    return !rig.buffer().topicIds(List.of(rig.captured(table).topic())).isEmpty();
  }

  private static boolean hasLog(Rig rig, String table) {
    String log = ChangeLog.of(rig.source.name(), rig.id(table)).name();
    return rig.warehouse("SHOW TABLES IN SCHEMA " + rig.source.name()).toString().contains(log);
  }

  @Test
  void goneTablesLeaveTheStatusCanBeRemovedWhileFirnRunsAndComeBackExactly() throws IOException {
    try (Rig rig = new Rig(LocalEngine.POSTGRES)) {
      List.of("stays", "soon", "empty", "later", "logged", "waiting", "former")
          .forEach(table -> create(rig, table, "1, 3"));
      rig.set("kafka.topic.partitions", "2");
      rig.rule("logged", "mode", "log").rule("later", "mode", "history").load();
      rig.firn("pause", rig.name("waiting"), rig.name("former"));
      rig.source.execute("INSERT INTO waiting VALUES (4)");
      Rig.eventually(() -> assertThat(rig.status("waiting").pendingChanges()).isOne());
      rig.source.execute(
          "DROP TABLE soon, empty, later, logged, waiting; ALTER TABLE former RENAME TO renamed");
      Rig.eventually(
          () ->
              assertThat(rig.firn("status").out())
                  .contains("5 tables; `firn teardown src --gone`", "public.stays")
                  .containsPattern("public.waiting .* gone")
                  .doesNotContain("public.soon"));

      assertThat(TeardownIT.typing("no\n", () -> rig.firn("teardown", "src", "--gone")).code())
          .isEqualTo(2);
      assertThat(REMOVED).allMatch(table -> hasTopic(rig, table) && hasLog(rig, table));
      // A further destination that has applied nothing.
      ControlTopic further = new DestinationControlTopic(rig.buffer().controlTopic(), "eu");
      further.post(ControlEntry.WARNED_EPOCH, "any", 1L);
      assertThat(rig.firn("teardown", "src", "--gone", "--yes").out())
          .contains(
              "all of src.public.soon, because destination eu has not applied",
              "nothing to remove");
      further.remove(ControlEntry.WARNED_EPOCH, "any");

      ControlTopic control = rig.buffer().controlTopic();
      assertThat(control.read(ControlEntry.GONE_IN_USE)).containsKey(rig.id("soon").key());
      Rig.Ended removal = rig.firn("teardown", "src", "--gone", "--yes");
      assertThat(control.read(ControlEntry.GONE_IN_USE))
          .as("capture has let go")
          .doesNotContainKey(rig.id("soon").key());
      assertThat(removal.out())
          .as(removal.toString())
          .contains(
              "all of src.public.waiting",
              "all of src.public.former, because the first destination has yet to follow",
              "LOGGED reads it",
              "Removed.");
      Rig.eventually(
          () -> assertThat(REMOVED).noneMatch(table -> hasTopic(rig, table) || hasLog(rig, table)));
      assertThat(hasTopic(rig, "waiting") && hasLog(rig, "waiting")).isTrue();
      assertThat(rig.warehouse("SELECT COUNT(*) FROM SOON")).containsExactly("3");
      assertThat(rig.warehouse("SELECT COUNT(*) FROM LOGGED")).containsExactly("3");
      assertThat(rig.firn("status").out()).contains("1 table; `firn teardown");
      rig.firn("resume", rig.name("former"));

      create(rig, "soon", "3, 9");
      create(rig, "empty", "1, 0");
      create(rig, "logged", "7, 7");
      // Has capture look at the catalog now.
      rig.assertExact("stays");
      rig.awaitWarehouse("SELECT COUNT(*) FROM SOON", "7");
      rig.awaitWarehouse("SELECT COUNT(*) FROM EMPTY", "0");
      rig.source.execute("INSERT INTO empty VALUES (8); DELETE FROM soon WHERE id = 4");
      rig.assertExact();

      assertThat(rig.firn("teardown", "src", "--gone", "--yes").out())
          .contains("the topic " + rig.captured("former").topic());
      rig.source.execute("ALTER TABLE renamed RENAME TO former; INSERT INTO former VALUES (4)");
      rig.awaitWarehouse("SELECT COUNT(*) FROM FORMER", "4");
      rig.stop();
      rig.load();
      assertThat(hasTopic(rig, "later")).isFalse();
      create(rig, "later", "2, 5");
      rig.awaitWarehouse("SELECT COUNT(*) FROM LATER WHERE _FIRN_CURRENT", "4");
      rig.assertExact();
      assertThat(rig.firn("status").code()).isZero();
    }
  }
}
