package dev.firn.source.mariadb;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.source.mysql.BinlogTail;
import dev.firn.source.mysql.MySqlTestDatabase;
import dev.firn.testing.Servers;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** MariaDB's own DDL, followed without asking the server, and that which only it can explain. */
class MariaDbDdlIT {

  private static final String TABLE = "CREATE TABLE t (id int PRIMARY KEY, a varchar(9), b int)";

  private static Arguments expect(String sql, String... events) {
    return Arguments.of(sql, List.of(events));
  }

  static List<Arguments> changes() {
    return List.of(
        expect(
            "ALTER ONLINE TABLE IF EXISTS t WAIT 5 ADD COLUMN IF NOT EXISTS a int, ADD IF NOT EXISTS (b int, rank int), DROP IF EXISTS z, MODIFY COLUMN IF EXISTS y int, ALGORITHM = NOCOPY",
            "t(id a b +rank) key[id]"),
        expect(
            "ALTER TABLE t DROP COLUMN IF EXISTS a, CHANGE IF EXISTS b c int, ADD INDEX IF NOT EXISTS i (id) IGNORED, DROP FOREIGN KEY IF EXISTS f; ALTER TABLE t ALTER INDEX i NOT IGNORED; DROP INDEX IF EXISTS i ON t NOWAIT",
            "t(id c<b) key[id]"),
        expect(
            "SET STATEMENT max_statement_time = 9 FOR ALTER TABLE t ADD u uuid, ADD j json, ADD z text /*M!100301 COMPRESSED*/, ADD c char(2) COLLATE uca1400_ai_ci, ADD h inet6 INVISIBLE; INSERT INTO t (id, u, j, z, c, h) VALUES (1, '00000000-0000-1000-8000-000000000100', '[ 1]', 'z', 'é', '::1')",
            "t(id a b +u +j +z +c +h) key[id]",
            "c t {id=1, a=null, b=null, u=00000000-0000-1000-8000-000000000100, j=[ 1], z=z, c=é, h=::1}"),
        expect(
            "CREATE OR REPLACE TABLE t (id uuid DEFAULT uuid() PRIMARY KEY, j longtext CHECK (json_valid(j)), k json CHECK (k <> ''), at timestamp DEFAULT current_timestamp()) ENGINE = Aria PAGE_CHECKSUM = 1 TRANSACTIONAL = 1 DEFAULT COLLATE = uca1400_as_cs",
            "t(id +j +k +at) key[id] rewritten"),
        expect(
            "ALTER TABLE t ADD v int AS (b + 1) VIRTUAL, ADD p int AS (b + 2) PERSISTENT; INSERT INTO t (id, b) VALUES (1, 1); UPDATE t SET a = 'x'; DELETE FROM t",
            "t(id a b +v +p) key[id]",
            "SnapshotNeeded t",
            "SnapshotNeeded t",
            "c t {id=1, a=null, b=1, v=2, p=3}",
            "u t {id=1, a=x, b=1, v=2, p=3}",
            "d t {id=1, a=x, b=1, v=2, p=3}"),
        expect(
            "ALTER TABLE t ADD d date DEFAULT now()", "t(id a b +d) key[id]", "SnapshotNeeded t"),
        expect(
            "CREATE SEQUENCE s; ALTER TABLE t ADD n int DEFAULT NEXT VALUE FOR s; INSERT INTO t (id) VALUES (1)",
            "t(id a b +n) key[id]",
            "SnapshotNeeded t",
            "c t {id=1, a=null, b=null, n=1}"),
        expect(
            "SET binlog_alter_two_phase = ON; ALTER TABLE t ADD c int; INSERT INTO t (id) VALUES (1)",
            "t(id a b +c) key[id]",
            "c t {id=1, a=null, b=null, c=null}"),
        expect(
            "CREATE TABLE u (id int PRIMARY KEY, t int REFERENCES t (id) ON DELETE CASCADE); INSERT INTO t (id) VALUES (1); DELETE FROM t",
            "u(+id +t) key[id] rewritten",
            "c t {id=1, a=null, b=null}",
            "d t {id=1, a=null, b=null}",
            "cascade u[1]{}"),
        expect(
            "CREATE TABLE u (t int, FOREIGN KEY f (t) REFERENCES t (id) ON DELETE CASCADE); ALTER TABLE u DROP FOREIGN KEY f; INSERT INTO t (id) VALUES (1); DELETE FROM t",
            "u(+t) key[] rewritten",
            "c t {id=1, a=null, b=null}",
            "d t {id=1, a=null, b=null}"),
        expect(
            "ALTER TABLE t DROP PRIMARY KEY; CREATE UNIQUE INDEX IF NOT EXISTS i ON t (id); CREATE OR REPLACE INDEX i ON t (id)",
            "t(id a b) key[]",
            "t(id a b) key[id]",
            "t(id a b) key[]"),
        expect(
            "TRUNCATE t NOWAIT; RENAME TABLE IF EXISTS t WAIT 1 TO u",
            "Truncated t",
            "TableRemoved t",
            "u(id a b) key[id]"),
        expect(
            "SET binlog_format = STATEMENT; ANALYZE UPDATE t SET b = 1; SET STATEMENT sql_notes = 0 FOR ANALYZE FORMAT=JSON DELETE FROM t; ANALYZE TABLE t",
            "SnapshotNeeded t",
            "SnapshotNeeded t"),
        // A table that is versioned by transactions has its writes logged as statements.
        expect(
            "CREATE OR REPLACE TABLE t (id int PRIMARY KEY, s bigint unsigned AS ROW START, e bigint unsigned AS ROW END, PERIOD FOR SYSTEM_TIME (s, e)) WITH SYSTEM VERSIONING; INSERT INTO t (id) VALUES (1)",
            "t(id +s +e) key[id] rewritten",
            "SnapshotNeeded t"),
        expect("ALTER IGNORE TABLE t ADD UNIQUE (b)", "t(id a b) key[id] rewritten"),
        expect(
            "ALTER TABLE t PARTITION BY LIST (id) (PARTITION p VALUES IN (1), PARTITION q VALUES IN (2)); ALTER TABLE t CONVERT PARTITION q TO TABLE u",
            "t(id a b) key[id] rewritten",
            "u(+id +a +b) key[id] rewritten"),
        expect(
            "ALTER TABLE t ADD SYSTEM VERSIONING; INSERT INTO t (id) VALUES (1); SET foreign_key_checks = 0, sql_if_exists = 1, system_versioning_alter_history = KEEP; ALTER TABLE t ADD c int; UPDATE t SET c = 2; DELETE FROM t; DELETE HISTORY FROM t",
            "t(id a b) key[id] rewritten",
            "c t {id=1, a=null, b=null}",
            "t(id a b +c) key[id]",
            "u t {id=1, a=null, b=null, c=2}",
            "d t {id=1, a=null, b=null, c=2}"));
  }

  /** The stream is stopped meanwhile, and then its catalog must be the server's. */
  @ParameterizedTest
  @MethodSource("changes")
  void definitionsFollowTheBinlog(String sql, List<String> expected) throws Exception {
    try (MySqlTestDatabase db = new MySqlTestDatabase(Servers.mariadb()).asUserOfSetup()) {
      db.run(TABLE);
      Map<String, String> sourceState = db.tail().stop();
      db.run(sql);
      try (BinlogTail tail = new BinlogTail(db.source(), sourceState)) {
        assertThat(tail.eventLines()).isEqualTo(expected);
        assertThat(tail.eventLines()).as("corrections from the server's catalog").isEmpty();
      }
    }
  }
}
