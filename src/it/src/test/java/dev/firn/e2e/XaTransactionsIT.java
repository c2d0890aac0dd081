package dev.firn.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.demo.database.LocalEngine;
import dev.firn.testing.Database;
import dev.firn.testing.Rig;
import java.sql.Connection;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class XaTransactionsIT {

  private static final String PREPARE =
      """
      XA START 'x%1$d';
      UPDATE t SET v = %1$d WHERE id = 100 + %1$d;
      INSERT INTO twins VALUES (%1$d %% 9);
      INSERT INTO events VALUES (%1$d);
      XA END 'x%1$d'; XA PREPARE 'x%1$d'""";

  @Test
  void noVersionIsLostAcrossARestartOrBesideASnapshot() throws Exception {
    try (Rig rig = new Rig(LocalEngine.MYSQL).rule("events", "mode", "log");
        Connection manager = rig.source.connect()) {
      Database db = rig.source;
      db.execute(
          "CREATE TABLE t (id int PRIMARY KEY, v int); INSERT INTO t SELECT n, -1 FROM "
              + db.numbers(3000),
          "CREATE TABLE twins (a int); CREATE TABLE events (id int PRIMARY KEY)");
      rig.load();
      Database.send(manager, PREPARE.formatted(0));
      db.execute("DELETE FROM t WHERE id = 1");
      rig.awaitWarehouse("SELECT MIN(ID) FROM T", "2");
      rig.stop();
      Database.send(manager, "XA COMMIT 'x0'");

      try (Writer writer =
          new Writer(
              Duration.ofMillis(5),
              turn ->
                  db.execute(
                      PREPARE.formatted(turn),
                      "XA %s 'x%d'".formatted(turn % 3 == 0 ? "ROLLBACK" : "COMMIT", turn)))) {
        rig.start();
        long before = rig.captured("twins").baseline().startSeq();
        long beforeKeyed = rig.captured("t").baseline().startSeq();
        assertThat(rig.firn("snapshot", rig.name("t*")).code()).isZero();
        Rig.eventually(
            () -> {
              assertThat(rig.captured("twins").baseline().startSeq()).isGreaterThan(before);
              assertThat(rig.captured("t").baseline().startSeq()).isGreaterThan(beforeKeyed);
            });
        writer.awaitTurns(3);
      }
      rig.assertExact();
      assertThat(rig.warehouse("SELECT ID, _FIRN_OP FROM EVENTS ORDER BY ID"))
          .isEqualTo(db.query("SELECT id, 'c' FROM events ORDER BY id"));
      assertThat(rig.captured("events").lostVersions()).isNull();
    }
  }
}
