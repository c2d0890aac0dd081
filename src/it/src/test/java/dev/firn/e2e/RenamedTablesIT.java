package dev.firn.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.buffer.ChangeTopicScan;
import dev.firn.change.Change;
import dev.firn.change.Op;
import dev.firn.demo.database.LocalEngine;
import dev.firn.testing.Database;
import dev.firn.testing.Rig;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A renamed table keeps its warehouse table, and so does a name that another table takes over. */
class RenamedTablesIT {
  @ParameterizedTest
  @EnumSource(names = {"POSTGRES", "MYSQL"})
  void renamesAndSwapsAreFollowed(LocalEngine engine) throws IOException {
    try (Rig rig =
        new Rig(engine)
            .set("source.src.snapshot-records", "chunks")
            .set("source.src.exclude-tables", "*.unseen*")
            .rule("secret", "include-columns", "v")) {
      rig.set("table.past.match", rig.name("past*")).set("table.past.mode", "history");
      Database db = rig.source;
      List<String> guarded = List.of("quiet", "past", "swapped", "blind");
      for (String table :
          List.of(
              "quiet",
              "past",
              "swapped",
              "blind",
              "cased",
              "back",
              "x",
              "y",
              "stale",
              "stale_new")) {
        db.execute(
            "CREATE TABLE %s (id int PRIMARY KEY, v varchar(9)); INSERT INTO %1$s VALUES (1, '%1$s'), (2, 'two')"
                .formatted(table));
      }
      db.execute(
          "CREATE TABLE keyless (v int); INSERT INTO keyless VALUES (1), (1)",
          db.isPostgres() ? "ALTER TABLE keyless REPLICA IDENTITY FULL" : "DO 0",
          "CREATE TABLE secret (id int PRIMARY KEY, v int, ssn varchar(9)); INSERT INTO secret VALUES (1, 1, 'hush')",
          "CREATE TABLE ghost (added int, v varchar(9), id int PRIMARY KEY)",
          "CREATE TABLE unseen (id int PRIMARY KEY, v varchar(9)); INSERT INTO unseen VALUES (8, 'new')");
      if (db.isPostgres()) {
        db.execute("CREATE SCHEMA s1; CREATE TABLE s1.nested (id int PRIMARY KEY)");
      }
      rig.load();
      rig.warehouse("CREATE MASKING POLICY CLEAR AS (V VARCHAR) RETURNS VARCHAR -> V");
      for (String table : guarded) {
        rig.warehouse("ALTER TABLE %s ALTER COLUMN V SET MASKING POLICY CLEAR".formatted(table));
        rig.warehouse("GRANT SELECT ON TABLE %s TO ROLE PUBLIC".formatted(table));
      }
      String made = createdOn(rig, "SWAPPED");
      long swappedBefore = rig.captured("swapped").lastSeq();
      String upper = db.isPostgres() ? "\"Cased\"" : "Cased";

      db.execute(
          "ALTER TABLE quiet RENAME TO moved",
          "ALTER TABLE cased RENAME TO %s; INSERT INTO %1$s VALUES (3, 'three')".formatted(upper),
          "ALTER TABLE back RENAME TO away; DELETE FROM away WHERE id = 1",
          "ALTER TABLE secret RENAME TO shown; INSERT INTO shown VALUES (2, 2, 'hush')",
          "ALTER TABLE ghost ADD flag int DEFAULT 1",
          "INSERT INTO ghost (added, v, id) VALUES (5, 'gone', 1), (6, 'old', 2), (7, NULL, 3)",
          "DELETE FROM ghost WHERE id = 1; UPDATE ghost SET v = 'new' WHERE id = 2",
          "ALTER TABLE swapped RENAME TO retired; ALTER TABLE ghost RENAME TO swapped",
          "UPDATE swapped SET added = 8 WHERE id = 3",
          // Rows of an earlier schema cannot be taken over, which only apply finds out.
          "ALTER TABLE stale_new ADD n int",
          "DROP TABLE stale; ALTER TABLE stale_new RENAME TO stale");
      if (db.isPostgres()) {
        db.execute("INSERT INTO s1.nested VALUES (1)", "ALTER SCHEMA s1 RENAME TO s2");
        rig.assertExact();
        // The server need not have described it under its schema's new name.
        db.execute("INSERT INTO s2.nested VALUES (2)", "ALTER TABLE s2.nested SET SCHEMA public");
        rig.assertExact();
        assertThat(rig.warehouse("SELECT ID FROM NESTED ORDER BY ID")).containsExactly("1", "2");
        assertThat(records(rig, "nested", 0)).isEmpty();
      } else {
        rig.assertExact();
      }
      rig.stop();
      db.execute(
          "UPDATE past SET v = 'a' WHERE id = 1; ALTER TABLE past RENAME TO past2",
          "UPDATE past2 SET v = 'b' WHERE id = 1; ALTER TABLE past2 RENAME TO past3",
          "ALTER TABLE past3 RENAME COLUMN v TO w; UPDATE past3 SET w = 'c' WHERE id = 1",
          "ALTER TABLE away RENAME TO back; INSERT INTO back VALUES (3, 'three')",
          "INSERT INTO keyless VALUES (2); ALTER TABLE keyless RENAME TO heap; DELETE FROM heap WHERE v = 1",
          "CREATE TABLE quiet (id int PRIMARY KEY, v varchar(9)); INSERT INTO quiet VALUES (9, 'later')",
          "ALTER TABLE blind RENAME TO unseen_old; ALTER TABLE unseen RENAME TO blind",
          db.isPostgres()
              ? "ALTER TABLE x RENAME TO z; ALTER TABLE y RENAME TO x; ALTER TABLE z RENAME TO y"
              : "RENAME TABLE x TO z, y TO x, z TO y",
          "INSERT INTO x VALUES (3, 'three')");
      rig.load();

      assertThat(rig.warehouse("SELECT V FROM MOVED ORDER BY ID")).containsExactly("quiet", "two");
      assertThat(rig.warehouse("SELECT ID FROM CASED ORDER BY ID")).containsExactly("1", "2", "3");
      assertThat(rig.warehouse("SELECT ID FROM BACK ORDER BY ID")).containsExactly("2", "3");
      assertThat(rig.warehouse("SELECT V FROM HEAP")).containsExactly("2");
      assertThat(rig.warehouse("SELECT W FROM PAST3 WHERE ID = 1 ORDER BY _FIRN_SEQ"))
          .containsExactly("past", "a", "b", "c");
      assertThat(rig.warehouse("SELECT ID, V, ADDED FROM SWAPPED ORDER BY ID"))
          .containsExactly("2|new|6", "3|null|8");
      assertThat(createdOn(rig, "SWAPPED")).isEqualTo(made);
      assertThat(rig.warehouse("SELECT V FROM RETIRED WHERE ID = 1")).containsExactly("swapped");
      assertThat(rig.warehouse("SELECT V FROM QUIET")).containsExactly("later");
      assertThat(rig.warehouse("SELECT V FROM BLIND")).containsExactly("new");
      assertThat(rig.warehouse("SELECT V FROM X ORDER BY ID")).containsExactly("y", "two", "three");
      assertThat(rig.warehouse("SELECT V FROM Y ORDER BY ID")).containsExactly("x", "two");
      for (String table : List.of("MOVED", "PAST3", "SWAPPED", "RETIRED", "QUIET", "BLIND")) {
        assertThat(rig.warehouse("DESCRIBE TABLE " + table).get(1)).as(table).contains("CLEAR");
        assertThat(rig.warehouse("SHOW GRANTS ON TABLE " + table))
            .as(table)
            .anySatisfy(grant -> assertThat(grant).contains("SELECT", "PUBLIC"));
      }
      for (String table : List.of("PAST", "PAST2", "AWAY", "KEYLESS")) {
        assertThat(rig.warehouse("SHOW TABLES LIKE '%s'".formatted(table))).isEmpty();
      }
      for (String table : List.of("moved", "Cased", "away", "past2", "past3", "heap", "retired")) {
        assertThat(records(rig, table, 0)).as(table).noneMatch(change -> change.op() == Op.READ);
      }
      assertThat(records(rig, "swapped", swappedBefore)).map(Change::op).containsExactly(Op.UPDATE);
      assertThat(records(rig, "shown", 0))
          .singleElement()
          .satisfies(insert -> assertThat(insert.row()).containsOnlyKeys("id", "v"));
      assertThat(rig.status("past").note()).contains("renamed to " + rig.name("past2"));
    }
  }

  private static String createdOn(Rig rig, String table) {
    return rig.warehouse("SHOW TABLES LIKE '%s'".formatted(table)).get(0).split("\\|", -1)[0];
  }

  private static List<Change> records(Rig rig, String table, long afterSeq) {
    List<Change> changes = new ArrayList<>();
    new ChangeTopicScan(rig.buffer(), rig.captured(table)).after(afterSeq, changes::add);
    return changes;
  }
}
