package dev.firn.source.mysql;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.testing.Servers;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class MySqlDdlIT {

  private static final String TABLE = "CREATE TABLE t (id int PRIMARY KEY, a varchar(9), b int)";

  private static Arguments expect(String sql, String... expected) {
    return Arguments.of(sql, List.of(expected));
  }

  static Stream<Arguments> changes() {
    return Stream.of(
        expect("ALTER TABLE t ADD c int", "t(id a b +c) key[id]"),
        expect(
            "ALTER TABLE t ADD c int DEFAULT 5 NOT NULL FIRST, ADD d date DEFAULT NULL AFTER c; INSERT INTO t VALUES (9, NULL, 1, 'x', 2)",
            "t(+c +d id a b) key[id]",
            "BulkChanged t",
            "c t {c=9, d=null, id=1, a=x, b=2}"),
        expect(
            "ALTER TABLE t ADD (c int, d text), ADD INDEX (b), ALGORITHM = INPLACE, LOCK = NONE",
            "t(id a b +c +d) key[id]"),
        expect(
            "ALTER TABLE t ADD KEY k (b), COMMENT 'x', ALTER b SET DEFAULT 3; ALTER TABLE t DROP KEY k; OPTIMIZE TABLE t"),
        expect(
            "ALTER TABLE t DROP a; ALTER TABLE t ADD a int",
            "t(id b) key[id]",
            "t(id b +a) key[id]"),
        expect("ALTER TABLE t DROP b, ADD b int", "t(id a +b) key[id] rewritten"),
        expect(
            "ALTER TABLE t RENAME COLUMN ID TO `the ``id```", "t(the `id`<id a b) key[the `id`]"),
        expect("ALTER TABLE t CHANGE a b varchar(9), CHANGE b a int", "t(id b<a a<b) key[id]"),
        expect(
            "ALTER TABLE t MODIFY id bigint, MODIFY b bigint FIRST, MODIFY a varchar(99)",
            "t(b id a) key[id]"),
        expect("ALTER TABLE t MODIFY a varchar(2)", "t(id a b) key[id]", "SnapshotNeeded t"),
        expect("ALTER TABLE t MODIFY b int NOT NULL"),
        expect(
            "ALTER TABLE t MODIFY b int unsigned; INSERT INTO t VALUES (1, '', 4294967295)",
            "t(id a b) key[id]",
            "c t {id=1, a=, b=4294967295}"),
        expect("ALTER TABLE t DROP PRIMARY KEY, ADD PRIMARY KEY (B, a(3))", "t(id a b) key[b, a]"),
        expect(
            "ALTER TABLE t DROP PRIMARY KEY; CREATE UNIQUE INDEX u ON t (id); DROP INDEX u ON t",
            "t(id a b) key[]",
            "t(id a b) key[id]",
            "t(id a b) key[]"),
        expect(
            "ALTER TABLE t ADD e enum('a', 'c'); ALTER TABLE t MODIFY e enum('c', 'b', 'a'); INSERT INTO t (id, e) VALUES (1, 'a'); ALTER TABLE t MODIFY e enum('A')",
            "t(id a b +e) key[id]",
            "t(id a b e) key[id]",
            "c t {id=1, a=null, b=null, e=a}",
            "t(id a b e) key[id]",
            "SnapshotNeeded t"),
        expect(
            "ALTER TABLE t ADD s set('a', 'b'); ALTER TABLE t MODIFY s set('b', 'a')",
            "t(id a b +s) key[id]",
            "t(id a b s) key[id]",
            "SnapshotNeeded t"),
        expect(
            "ALTER TABLE t CONVERT TO CHARACTER SET latin1; INSERT INTO t VALUES (1, 'é', 1)",
            "SnapshotNeeded t",
            "c t {id=1, a=é, b=1}"),
        expect(
            "ALTER TABLE t ADD c text, DEFAULT CHARSET = cp1251; INSERT INTO t VALUES (1, 'я', 1, 'я')",
            "t(id a b +c) key[id]",
            "c t {id=1, a=я, b=1, c=я}"),
        expect(
            "ALTER TABLE t ADD v int AS (b + 1) VIRTUAL, ADD s int AS (b + 2) STORED, ADD h int /*!80023 INVISIBLE */; CREATE INDEX f ON t ((b * 2)); INSERT INTO t (id, b, h) VALUES (1, 1, 7); UPDATE t SET a = 'x'; DELETE FROM t",
            "t(id a b +v +s +h) key[id]",
            "SnapshotNeeded t",
            "SnapshotNeeded t",
            "c t {id=1, a=null, b=1, v=2, s=3, h=7}",
            "u t {id=1, a=x, b=1, v=2, s=3, h=7}",
            "d t {id=1, a=x, b=1, v=2, s=3, h=7}"),
        expect(
            "SET sql_generate_invisible_primary_key = ON; CREATE TABLE u (v int); INSERT INTO u VALUES (5)",
            "u(+my_row_id +v) key[my_row_id] rewritten",
            "c u {my_row_id=1, v=5}"),
        expect(
            "CREATE TABLE u (g point NOT NULL /*!80003 SRID 0 */, n int DEFAULT -1 NOT NULL UNIQUE);  DROP TABLE u",
            "u(+g +n) key[n] rewritten",
            "TableRemoved u"),
        expect("CREATE TABLE u LIKE t", "u(+id +a +b) key[id] rewritten"),
        expect(
            "CREATE TABLE u AS SELECT 1 AS n, 'x' AS `s s`",
            "u(+n +s s) key[] rewritten",
            "c u {n=1, s s=x}"),
        expect(
            "CREATE TABLE IF NOT EXISTS t (other int); CREATE TEMPORARY TABLE u (v int); DROP TABLE u; CREATE VIEW w AS SELECT 1"),
        expect(
            "DROP TABLE t; CREATE TABLE t (id serial, z int)",
            "TableRemoved t",
            "t(+id +z) key[id] rewritten"),
        expect("/* app */ truncate t", "Truncated t"),
        expect(
            "RENAME TABLE t TO _t; ALTER TABLE _t RENAME u",
            "TableRemoved t",
            "u(+id +a +b) key[id] rewritten"),
        expect(
            "CREATE TABLE _new LIKE t; ALTER TABLE _new ADD n int DEFAULT 4; RENAME TABLE t TO _old, _new TO t; DROP TABLE _old; INSERT INTO t (id) VALUES (1)",
            "t(id a b +n) key[id] rewritten",
            "c t {id=1, a=null, b=null, n=4}"),
        expect(
            "ALTER TABLE t PARTITION BY RANGE (id) (PARTITION p0 VALUES LESS THAN (5), PARTITION p1 VALUES LESS THAN (9)); INSERT INTO t (id) VALUES (6); ALTER TABLE t TRUNCATE PARTITION p0; ALTER TABLE t DROP PARTITION p1",
            "c t {id=6, a=null, b=null}",
            "SnapshotNeeded t",
            "SnapshotNeeded t"),
        expect(
            "CREATE TABLE u LIKE t; ALTER TABLE t PARTITION BY HASH (id); ALTER TABLE t EXCHANGE PARTITION p0 WITH TABLE u",
            "u(+id +a +b) key[id] rewritten",
            "u(id a b) key[id] rewritten",
            "SnapshotNeeded t"),
        expect(
            "SET sql_mode = 'ANSI_QUOTES'; CREATE TABLE \"雪.u\" (\"é\" int KEY); INSERT INTO `雪.u` VALUES (1)",
            "雪.u(+é) key[é] rewritten",
            "c 雪.u {é=1}"),
        expect("SET NAMES latin1; ALTER TABLE t ADD `é` int", "t(id a b +Ã©) key[id]"));
  }

  /** The stream is stopped meanwhile, so the server's own catalog is of no help to it. */
  @ParameterizedTest
  @MethodSource("changes")
  void definitionsFollowTheBinlog(String sql, List<String> expected) throws Exception {
    try (MySqlTestDatabase db =
        new MySqlTestDatabase(Servers.mysql()).set("exclude-tables", "*._*")) {
      db.run(TABLE);
      Map<String, String> sourceState = db.tail().stop();
      db.run(sql);
      try (BinlogTail tail = new BinlogTail(db.source(), sourceState)) {
        assertThat(tail.first).map(BinlogTail::describe).containsExactly("t(id a b) key[id]");
        assertThat(tail.eventLines()).isEqualTo(expected);
        assertThat(tail.eventLines()).as("corrections from the server's catalog").isEmpty();
      }
    }
  }

  @Test
  void aDroppedDatabaseTakesItsTables() throws Exception {
    try (MySqlTestDatabase db = new MySqlTestDatabase(Servers.mysql())) {
      db.run(TABLE);
      try (BinlogTail tail = db.tail()) {
        db.run(
            "DROP DATABASE %s; CREATE DATABASE %1$s CHARSET latin1; USE %1$s; CREATE TABLE u (v text); INSERT INTO u VALUES ('é')"
                .formatted(db.name));
        assertThat(tail.eventLines())
            .containsExactly("TableRemoved t", "u(+v) key[] rewritten", "c u {v=é}");
      }
    }
  }

  @Test
  void aTableFromAnotherDatabaseIsLookedUp() throws Exception {
    try (MySqlTestDatabase db = new MySqlTestDatabase(Servers.mysql());
        MySqlTestDatabase other = new MySqlTestDatabase(Servers.mysql());
        BinlogTail tail = db.tail()) {
      other.run(TABLE + "; RENAME TABLE t TO " + db.name + ".t");
      assertThat(tail.eventLines()).containsExactly("t(+id +a +b) key[id] rewritten");
    }
  }

  @Test
  void unloggedDdlIsFoundAndNoRowIsMisread() throws Exception {
    try (MySqlTestDatabase db = new MySqlTestDatabase(Servers.mysql())) {
      db.run(TABLE);
      try (BinlogTail tail = db.tail()) {
        db.unlogged("ALTER TABLE t ADD c int FIRST");
        db.run("INSERT INTO t VALUES (9, 1, 'x', 2)");
        assertThat(tail.eventLines())
            .containsExactly(
                "t(id a b) key[id] rewritten",
                "SnapshotNeeded t",
                "t(+c id a b) key[id] rewritten");
        db.run("DELETE FROM t");
        assertThat(tail.eventLines()).containsExactly("d t {c=9, id=1, a=x, b=2}");
      }
    }
  }

  @Test
  void aCascadeFromATableThatTheUserMayNotSeeIsNoticed() throws Exception {
    try (MySqlTestDatabase other = new MySqlTestDatabase(Servers.mysql());
        MySqlTestDatabase db = new MySqlTestDatabase(Servers.mysql())) {
      other.run("CREATE TABLE parent (id int PRIMARY KEY); INSERT INTO parent VALUES (1), (2)");
      db.run(
          "CREATE TABLE child (id int PRIMARY KEY, p int, FOREIGN KEY (p) REFERENCES %s.parent (id) ON DELETE CASCADE ON UPDATE CASCADE)"
              .formatted(other.name));
      db.asUserOfSetup();
      try (BinlogTail tail = db.tail()) {
        other.run("INSERT INTO parent VALUES (3)");
        assertThat(tail.eventLines()).isEmpty();
        other.run("UPDATE parent SET id = 4 WHERE id = 2");
        assertThat(tail.eventLines()).containsExactly("SnapshotNeeded child");
        other.run("DELETE FROM parent WHERE id = 1");
        assertThat(tail.eventLines()).containsExactly("SnapshotNeeded child");
      }
    }
  }

  @Test
  void cascadesFollowTheForeignKeysOfTheirTime() throws Exception {
    try (MySqlTestDatabase db =
        new MySqlTestDatabase(Servers.mysql()).set("exclude-tables", "*.parent")) {
      db.run(
          """
          CREATE TABLE parent (id int PRIMARY KEY, v int);
          CREATE TABLE child (id int PRIMARY KEY, p int,
            FOREIGN KEY (p) REFERENCES parent (id) ON DELETE CASCADE ON UPDATE CASCADE);
          CREATE TABLE grandchild (id int PRIMARY KEY, c int);
          INSERT INTO parent VALUES (1, 1), (2, 2), (3, 3)""");
      try (BinlogTail tail = db.tail()) {
        db.run(
            "ALTER TABLE grandchild ADD CONSTRAINT k FOREIGN KEY (c) REFERENCES child (id) ON DELETE SET NULL");
        assertThat(tail.eventLines()).isEmpty();
        db.run("UPDATE parent SET v = 5; INSERT INTO parent VALUES (4, 4)");
        assertThat(tail.eventLines()).isEmpty();
        db.run("ALTER TABLE parent RENAME COLUMN id TO n; UPDATE parent SET n = 9 WHERE n = 1");
        assertThat(tail.eventLines()).containsExactly("cascade child[1]{p=9}");
        db.run("DELETE FROM parent WHERE n = 2");
        assertThat(tail.eventLines()).containsExactly("cascade child[2]{}, grandchild[]{c=null}");
        db.run(
            "SET foreign_key_checks = 0; DELETE FROM parent WHERE n = 3; SET foreign_key_checks = 1");
        assertThat(tail.eventLines()).isEmpty();

        db.run("ALTER TABLE child ADD twice int AS (p * 2)");
        tail.catchUp();
        db.run("UPDATE parent SET n = 8 WHERE n = 9");
        assertThat(tail.eventLines()).containsExactly("cascade child[]{p=8} unproven");
        db.unlogged("ALTER TABLE grandchild DROP FOREIGN KEY k");
        assertThat(tail.eventLines())
            .as("it may have been applied since")
            .contains("grandchild(id c) key[id] rewritten");

        db.run(
            """
            CREATE TABLE loose (id int PRIMARY KEY, FOREIGN KEY (id) REFERENCES parent (n) ON DELETE CASCADE);
            ALTER TABLE loose DROP FOREIGN KEY loose_ibfk_1; DELETE FROM parent WHERE n = 4""");
        assertThat(tail.eventLines())
            .filteredOn(line -> line.startsWith("cascade"))
            .containsExactly("cascade child[4]{}");
      }
    }
  }
}
