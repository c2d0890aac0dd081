package dev.firn.source.mysql;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.source.CheckupFinding;
import dev.firn.source.SourceEvent;
import dev.firn.source.mysql.admin.MySqlCheckup;
import dev.firn.testing.Servers;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/** Rows change, and the binlog has only the cause. */
class MySqlUnloggedChangesIT {

  @Test
  void aCascadeIsNoticedHoweverFarOutOfSightItStarts() throws Exception {
    try (MySqlTestDatabase far = new MySqlTestDatabase(Servers.mysql());
        MySqlTestDatabase near = new MySqlTestDatabase(Servers.mysql());
        MySqlTestDatabase db = new MySqlTestDatabase(Servers.mysql())) {
      far.run(
          "CREATE TABLE top (id int PRIMARY KEY, v int); INSERT INTO top VALUES (1, 1), (2, 2), (3, 3), (4, 4)");
      near.run(
          child("middle", far.name + ".top")
              + "; CREATE TABLE other (id int); INSERT INTO other VALUES (1), (2)");
      db.run(child("child", near.name + ".middle") + ";" + child("grandchild", "child"));
      db.asUserOfSetup();
      try (BinlogTail tail = db.tail()) {
        far.run("INSERT INTO top VALUES (9, 9); UPDATE top SET v = 0");
        assertThat(tail.eventLines())
            .as("no key acts on an update, but system versioning logs a delete as one")
            .hasSize(Servers.MARIADB_FOR_MYSQL ? 2 : 0);
        far.run("DELETE FROM top WHERE id = 1");
        List<SourceEvent> events = tail.catchUp();
        assertThat(events)
            .map(BinlogTail::describe)
            .containsOnly("SnapshotNeeded child", "SnapshotNeeded grandchild");
        assertThat(((SourceEvent.SnapshotNeeded) events.get(0)).reason())
            .contains("GRANT REFERENCES ON `" + near.name + "`.*");
        far.run(
            "SET binlog_format = STATEMENT; DELETE FROM top WHERE id = 2; SET binlog_format = ROW");
        assertThat(tail.eventLines())
            .containsOnly("SnapshotNeeded child", "SnapshotNeeded grandchild");
      }
      for (int level = 0; level < 2; level++) {
        db.unlogged(grantsOfDoctor(db).get(0).replace(";", ""));
      }
      assertThat(grantsOfDoctor(db)).isEmpty();
      try (BinlogTail tail = db.tail()) {
        near.run("DELETE FROM other");
        assertThat(tail.eventLines()).isEmpty();
        far.run("DELETE FROM top WHERE id = 3");
        assertThat(tail.eventLines())
            .containsExactly("cascade middle[3]{}, child[]{}, grandchild[]{}");
      }
    }
  }

  @Test
  void aKeyToADroppedTableCascadesNothing() throws Exception {
    try (MySqlTestDatabase db = new MySqlTestDatabase(Servers.mysql())) {
      db.run(
          "SET foreign_key_checks = 0;"
              + child("child", "absent")
              + "; SET foreign_key_checks = 1");
      try (BinlogTail tail = db.tail()) {
        db.run("DELETE FROM child WHERE id = 1");
        assertThat(tail.eventLines()).containsExactly("d child {id=1}");
      }
    }
  }

  @Test
  void aLoggedStatementSpoilsWhatItsTriggersAndViewsMayWrite() throws Exception {
    try (MySqlTestDatabase other = new MySqlTestDatabase(Servers.mysql());
        MySqlTestDatabase db = new MySqlTestDatabase(Servers.mysql())) {
      db.run("CREATE TABLE t (id int PRIMARY KEY)");
      other.run(
          """
          CREATE TABLE t (id int); CREATE TABLE fires (id int); CREATE VIEW v AS SELECT * FROM %s.t;
          CREATE TRIGGER copy AFTER INSERT ON fires FOR EACH ROW INSERT INTO %1$s.t VALUES (NEW.id)"""
              .formatted(db.name));
      try (BinlogTail tail = db.tail()) {
        other.run("SET binlog_format = STATEMENT; INSERT INTO fires VALUES (1)");
        assertThat(tail.eventLines()).containsExactly("SnapshotNeeded t");
        other.run("UPDATE v SET id = 2");
        assertThat(tail.eventLines()).containsExactly("SnapshotNeeded t");
        other.run("INSERT INTO t VALUES (1)");
        assertThat(tail.eventLines()).as("a namesake in another database").isEmpty();
      }
    }
  }

  @Test
  void aLoggedStatementSpoilsOnlyWhatItWrote() throws Exception {
    try (MySqlTestDatabase db = new MySqlTestDatabase(Servers.mysql())) {
      db.run(
          """
          CREATE TABLE a (id int PRIMARY KEY, v int); CREATE TABLE b LIKE a; CREATE TABLE `c c` LIKE a;
          CREATE TABLE kid (id int, FOREIGN KEY (id) REFERENCES a (id) ON DELETE CASCADE ON UPDATE CASCADE);
          CREATE VIEW w AS SELECT * FROM b""");
      db.asUserOfSetup();
      try (BinlogTail tail = db.tail()) {
        db.run("SET binlog_format = STATEMENT");
        String all = "a, b, c c, kid";
        String[][] cases = {
          {"INSERT INTO a VALUES (1, LENGTH('b')), (2, NULL), (3, -3)", "a"},
          {"INSERT b SELECT * FROM a", "b"},
          {"REPLACE INTO " + db.name + ".`c c` SELECT * FROM b", "c c"},
          {"UPDATE b x JOIN a USING (id) SET x.v = 7", "b"},
          {"UPDATE b, `c c` SET b.v = 8, `c c`.v = 9", "b, c c"},
          {"DELETE x.* FROM a JOIN b AS x USING (id) WHERE a.id = 1", "b"},
          {"DELETE FROM a WHERE id IN (SELECT id FROM b)", "a, kid"},
          {"UPDATE a SET v = 1", "a"},
          {"UPDATE a SET v = 2, `ID` = 4", "a, kid"},
          {"INSERT INTO a VALUES (4, 4) ON DUPLICATE KEY UPDATE v = 3", "a"},
          {"INSERT INTO a VALUES (4, 4) ON DUPLICATE KEY UPDATE a.id = 1", "a, kid"},
          {"REPLACE INTO a VALUES (1, 1)", "a, kid"},
          {"UPDATE w SET v = 0", all},
          {
            "CREATE FUNCTION bump() RETURNS int DETERMINISTIC BEGIN UPDATE b SET v = v + 1; RETURN 1; END; INSERT INTO a VALUES (5, ABS(bump()))",
            all
          },
          {"INSERT INTO a VALUES (6, ABS(1))", "a"},
          {
            "CREATE TRIGGER gone AFTER INSERT ON a FOR EACH ROW DELETE FROM b; INSERT INTO a VALUES (7, 7); DROP TRIGGER gone",
            all
          },
          {
            "CREATE TRIGGER kept AFTER INSERT ON a FOR EACH ROW DELETE FROM b; INSERT INTO a VALUES (8, 8)",
            all
          },
        };
        for (String[] each : cases) {
          db.run(each[0]);
          assertThat(spoilt(tail)).as(each[0]).isEqualTo(each[1]);
        }
        db.unlogged("GRANT TRIGGER ON %s.* TO %1$s".formatted(db.name));
      }
      try (BinlogTail tail = db.tail()) {
        db.run("INSERT INTO b VALUES (9, 9)");
        assertThat(spoilt(tail)).as("the trigger is seen to be another table's").isEqualTo("b");
      }
    }
  }

  private static String spoilt(BinlogTail tail) {
    return tail.catchUp().stream()
        .filter(SourceEvent.SnapshotNeeded.class::isInstance)
        .map(event -> event.table().table())
        .sorted()
        .collect(Collectors.joining(", "));
  }

  private static String child(String name, String parent) {
    return "CREATE TABLE %s (id int PRIMARY KEY, FOREIGN KEY (id) REFERENCES %s (id) ON DELETE CASCADE); INSERT INTO %1$s VALUES (1), (2), (3)"
        .formatted(name, parent);
  }

  private static List<String> grantsOfDoctor(MySqlTestDatabase db) {
    return MySqlCheckup.of(db.settings()).findings().stream()
        .map(CheckupFinding::steps)
        .flatMap(List::stream)
        .filter(step -> step.startsWith("GRANT"))
        .toList();
  }
}
