package dev.firn.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.demo.database.LocalEngine;
import dev.firn.status.PipelineStage;
import dev.firn.testing.Database;
import dev.firn.testing.Rig;
import java.io.IOException;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Guarantee 9: one repair for everything. */
class SnapshotIT {

  @ParameterizedTest
  @EnumSource(names = {"POSTGRES", "MYSQL"})
  void aSnapshotUnderWritesUndoesNothingAndSweepsWhatIsGone(LocalEngine engine) throws IOException {
    try (Rig rig = new Rig(engine)) {
      Database db = rig.source;
      db.execute(
          "CREATE TABLE t (id int PRIMARY KEY, v int, pad varchar(300)); INSERT INTO t SELECT n, 0, repeat('x', 300) FROM "
              + db.numbers(12_000),
          "CREATE TABLE twins (a int); INSERT INTO twins SELECT n % 9 FROM "
              + db.numbers(500)
              + (db.isPostgres() ? "; ALTER TABLE twins REPLICA IDENTITY FULL" : ""));
      // Each turn touches rows all over the table, and never again, so that an undone change stays
      // undone.
      try (Writer writer =
          new Writer(
              Duration.ofMillis(5),
              turn ->
                  db.execute(
                      "UPDATE t SET v = %1$d WHERE id IN (%1$d, 4000 + %1$d); DELETE FROM t WHERE id = 8000 + %1$d; INSERT INTO twins VALUES (%1$d %% 9)"
                          .formatted(turn)))) {
        rig.start();
        rig.awaitWarehouse("SELECT COUNT(*) FROM T WHERE ID = 8000", "1");
        rig.warehouse("UPDATE T SET ID = -1 WHERE ID = 8000");
        long asked = rig.captured("t").baseline().startSeq();
        assertThat(rig.firn("snapshot", rig.name("t*")).code()).isZero();
        Rig.eventually(
            () -> assertThat(rig.captured("t").baseline().startSeq()).isGreaterThan(asked));
        writer.awaitTurns(3);
      }
      rig.assertExact();
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"POSTGRES", "MYSQL"})
  void aCappedSnapshotShowsProgressAndResumesFromItsLastRange(LocalEngine engine)
      throws IOException {
    try (Rig rig = new Rig(engine).set("source.src.snapshot-rows-per-second", "500")) {
      rig.source.execute(
          "CREATE TABLE t (id int PRIMARY KEY, pad varchar(300)); INSERT INTO t SELECT n, repeat('x', 300) FROM "
              + rig.source.numbers(30_000));
      rig.start(PipelineStage.CAPTURE);
      Rig.eventually(() -> assertThat(rig.status("t").snapshot().rows()).isBetween(300L, 29_000L));
      rig.stop();

      rig.set("source.src.snapshot-rows-per-second", "0").load();
      assertThat(rig.captured("t").records()).isEqualTo(30_000);
    }
  }

  @Test
  void aBusyRowIsMendedEvenInALargeValueThatItsUpdatesOmit() throws IOException {
    try (Rig rig = new Rig(LocalEngine.POSTGRES)) {
      rig.source.execute(
          "CREATE TABLE t (id int PRIMARY KEY, n int, big text); INSERT INTO t SELECT 1, 0, string_agg(md5(g::text), '') FROM generate_series(1, 900) g");
      rig.load().warehouse("UPDATE T SET BIG = 'wrong'");
      try (Writer writer =
          new Writer(Duration.ofMillis(1), turn -> rig.source.execute("UPDATE t SET n = n + 1"))) {
        writer.awaitTurns(1);
        rig.firn("snapshot", rig.name("t"), "--where", "id = 1");
        rig.awaitWarehouse("SELECT LENGTH(BIG) FROM T", "28800");
      }
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"POSTGRES", "MYSQL"})
  void neverStartsFromNowAndWhereReadsOnlySomeRows(LocalEngine engine) throws IOException {
    try (Rig rig = new Rig(engine).set("source.src.snapshot", "never")) {
      rig.source.execute(
          "CREATE TABLE t (id int PRIMARY KEY, v int); INSERT INTO t SELECT n, 0 FROM "
              + rig.source.numbers(10));
      rig.start();
      Rig.eventually(() -> assertThat(rig.captured("t")).isNotNull());
      rig.source.execute("INSERT INTO t VALUES (11, 0), (12, 0)");
      rig.awaitWarehouse("SELECT ID FROM T ORDER BY ID", "11", "12");

      rig.warehouse("UPDATE T SET ID = -ID WHERE ID = 12");
      assertThat(rig.firn("snapshot", rig.name("t"), "--where", "id < 3").out())
          .contains("rows to be resynced: 3");
      rig.awaitWarehouse("SELECT ID FROM T ORDER BY ID", "1", "2", "11");
      assertThat(rig.firn("snapshot", rig.name("t"), "--where", "no_such = 1").code()).isEqualTo(2);
    }
  }
}
