package dev.firn.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.demo.database.LocalEngine;
import dev.firn.status.TableStatus;
import dev.firn.testing.Database;
import dev.firn.testing.Rig;
import java.io.IOException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Every kind of change, on each engine, through one pipeline with several partitions. */
class ChangesIT {

  @ParameterizedTest
  @EnumSource(names = {"POSTGRES", "MYSQL"})
  void everyKindOfChangeArrives(LocalEngine engine) throws IOException {
    try (Rig rig =
        new Rig(engine)
            .set("kafka.topic.partitions", "3")
            .set("kafka.max.poll.records", "10")
            .rule("shifted", "key", "id")) {
      Database db = rig.source;
      db.execute(
          "CREATE TABLE keyed (id int PRIMARY KEY, v varchar(20))",
          "INSERT INTO keyed SELECT n, 'first' FROM " + db.numbers(500),
          "CREATE TABLE pairs (a varchar(9), b date, v int, PRIMARY KEY (b, a))",
          "INSERT INTO pairs VALUES ('x', '2024-01-01', 1), ('y', '2024-01-01', 2)",
          "CREATE TABLE twins (a int, b varchar(9))",
          "INSERT INTO twins VALUES (1, 'x'), (1, 'x'), (1, 'x'), (2, NULL)",
          "CREATE TABLE shifted (id int, v int); INSERT INTO shifted VALUES (1, 1), (2, 2), (3, 3)",
          "CREATE TABLE emptied (id int PRIMARY KEY)",
          "INSERT INTO emptied SELECT n FROM " + db.numbers(50),
          "CREATE TABLE derived (id int PRIMARY KEY, net int, gross int GENERATED ALWAYS AS (net * 2) STORED)",
          "INSERT INTO derived (id, net) VALUES (1, 10)");
      if (db.isPostgres()) {
        db.execute(
            "ALTER TABLE twins REPLICA IDENTITY FULL; ALTER TABLE shifted REPLICA IDENTITY FULL");
      }
      rig.load();

      db.execute(
          "BEGIN; UPDATE keyed SET id = 999 WHERE id = 1; UPDATE keyed SET id = 1, v = 'was 2' WHERE id = 2; UPDATE keyed SET id = 2, v = 'was 1' WHERE id = 999; COMMIT",
          "BEGIN; DELETE FROM keyed WHERE id = 3; INSERT INTO keyed VALUES (3, 'again'), (600, 'brief'); DELETE FROM keyed WHERE id = 600 OR id > 4; COMMIT",
          "BEGIN; DELETE FROM keyed; ROLLBACK",
          "UPDATE shifted SET id = id + 1; UPDATE shifted SET id = 5 - id WHERE id < 4",
          "UPDATE pairs SET b = '2024-02-29' WHERE a = 'x'",
          db.isPostgres()
              ? "DELETE FROM twins WHERE ctid = (SELECT min(ctid) FROM twins WHERE a = 1)"
              : "DELETE FROM twins WHERE a = 1 LIMIT 1",
          "UPDATE twins SET a = 3 WHERE b IS NULL; INSERT INTO twins VALUES (3, NULL)",
          "INSERT INTO emptied VALUES (51), (52), (53); TRUNCATE emptied; INSERT INTO emptied VALUES (2), (60)",
          "UPDATE derived SET net = 11; INSERT INTO derived (id, net) VALUES (2, 20)");

      rig.assertExact();
      assertThat(rig.warehouse("SELECT ID, V FROM KEYED ORDER BY ID"))
          .containsExactly("1|was 2", "2|was 1", "3|again", "4|first");
      assertThat(rig.warehouse("SELECT A, B FROM TWINS ORDER BY A"))
          .containsExactly("1|x", "1|x", "3|null", "3|null");
      assertThat(rig.warehouse("SELECT ID FROM EMPTIED ORDER BY ID")).containsExactly("2", "60");
      assertThat(rig.warehouse("SELECT ID, V, _FIRN_OP FROM SHIFTED ORDER BY ID"))
          .containsExactly("2|2|c", "3|1|u", "4|3|c");
      assertThat(rig.warehouse("SELECT GROSS FROM DERIVED ORDER BY ID"))
          .containsExactly("22", "40");
      assertThat(rig.status().tables())
          .extracting(TableStatus::state)
          .containsOnly(TableStatus.State.CURRENT);
    }
  }
}
