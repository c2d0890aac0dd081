package dev.firn.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.demo.database.LocalEngine;
import dev.firn.source.postgres.admin.ScriptedDatabase;
import dev.firn.testing.Database;
import dev.firn.testing.Rig;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** New tables, and tables without a replica identity, for the user that the setup script makes. */
class PostgresNewTablesIT {
  private static final String INSERTED =
      "SELECT n_tup_ins FROM pg_stat_user_tables WHERE relname = 'bare'";

  @Test
  void theyAreStreamedWithoutAnAdministrator() throws IOException {
    try (Rig rig = new Rig(LocalEngine.POSTGRES)) {
      Database db = rig.source;
      ScriptedDatabase scripted =
          ScriptedDatabase.of(
              db,
              """
              CREATE TABLE bare (n int); CREATE TABLE updated (n int); CREATE TABLE chosen (n int);
              CREATE TABLE loses (id int PRIMARY KEY);
              CREATE TABLE nothing (id int PRIMARY KEY, v text); ALTER TABLE nothing REPLICA IDENTITY NOTHING;
              CREATE TABLE parent (n int); CREATE TABLE child () INHERITS (parent);
              CREATE TABLE parted (n int NOT NULL UNIQUE) PARTITION BY LIST (n);
              CREATE TABLE low PARTITION OF parted FOR VALUES IN (1);
              CREATE TABLE days (n int) PARTITION BY LIST (n); CREATE TABLE first PARTITION OF days FOR VALUES IN (1);
              CREATE TABLE second PARTITION OF days FOR VALUES IN (2);
              INSERT INTO days VALUES (1), (2); UPDATE first SET n = 1;
              INSERT INTO bare VALUES (1); INSERT INTO updated VALUES (0); INSERT INTO chosen VALUES (1);
              INSERT INTO nothing VALUES (1, 'a'); INSERT INTO parted VALUES (1)""");
      rig.set("source.src.user", db.name())
          .set("source.src.password", ScriptedDatabase.PASSWORD)
          .set("source.src.refresh-interval", "1s")
          .set("source.src.snapshot-records", "chunks")
          .set("source.src.exclude-tables", "public.child")
          .rule("chosen", "key", "n")
          .rule("nothing", "mode", "history", "key", "id")
          .load();
      List<Long> reads = lastReads(rig);
      Instant time = rig.captured("bare").baseline().time();

      scripted.asApplication(
          """
          CREATE TABLE later (id int PRIMARY KEY); CREATE TABLE later_bare (n int);
          CREATE TABLE high PARTITION OF parted DEFAULT; INSERT INTO parted VALUES (2);
          TRUNCATE bare; INSERT INTO bare VALUES (2), (2); INSERT INTO child VALUES (1);
          INSERT INTO nothing VALUES (2, 'b'); DROP TABLE first""");
      rig.awaitWarehouse("SELECT N FROM BARE", "2", "2");
      rig.stop();
      scripted.asApplication("INSERT INTO bare VALUES (3)");
      Rig.eventually(() -> assertThat(db.query(INSERTED)).containsExactly("4"));
      scripted.asApplication("UPDATE updated SET n = 1");
      rig.start();
      // So Firn has seen the counts of all those inserts.
      rig.awaitWarehouse("SELECT N FROM UPDATED", "1");
      rig.awaitWarehouse("SELECT N FROM BARE ORDER BY N", "2", "2", "3");
      rig.awaitWarehouse("SELECT N FROM PARTED ORDER BY N", "1", "2");
      rig.awaitWarehouse("SELECT N FROM PARENT", "1");
      rig.awaitWarehouse("SELECT V FROM NOTHING ORDER BY ID", "a", "b");
      rig.awaitWarehouse("SELECT N FROM DAYS", "2");
      assertThat(lastReads(rig)).isEqualTo(reads);
      assertThat(rig.status("bare").sourceTime()).isEqualTo(time);
      assertThat(rig.captured("later").streamed()).isTrue();
      assertThat(scripted.published()).contains("later", "later_bare-inserts");

      String[] advised = Fixes.statements(rig.status("parted").note());
      assertThat(advised).hasSize(3).allMatch(statement -> statement.contains("USING INDEX"));
      assertThat(rig.status("parted").note()).contains("each new partition");
      scripted.asApplication(
          """
          DROP TABLE low; DELETE FROM bare WHERE n = 3; UPDATE child SET n = 5; INSERT INTO later VALUES (1);
          DELETE FROM nothing WHERE id = 1; INSERT INTO nothing VALUES (1, 'c');
          DELETE FROM chosen; INSERT INTO chosen VALUES (1), (2);
          ALTER TABLE loses DROP CONSTRAINT loses_pkey; INSERT INTO loses VALUES (1), (1)""");
      rig.awaitWarehouse("SELECT N FROM BARE", "2", "2");
      rig.awaitWarehouse("SELECT N FROM PARENT", "5");
      rig.awaitWarehouse("SELECT N FROM PARTED", "2");
      rig.awaitWarehouse("SELECT V FROM NOTHING WHERE _FIRN_CURRENT ORDER BY ID", "c", "b");
      rig.awaitWarehouse("SELECT N FROM CHOSEN ORDER BY N", "1", "2");
      rig.awaitWarehouse("SELECT ID FROM LATER", "1");

      scripted.asApplication(
          String.join(" ", Fixes.statements(rig.status("parted").note()))
              + " INSERT INTO parted VALUES (3); UPDATE parted SET n = n + 10");
      Rig.eventually(
          () ->
              assertThat(scripted.published())
                  .contains("loses-inserts", "parted")
                  .doesNotContain("loses", "parted-inserts"));
      scripted.asApplication("UPDATE loses SET id = 2");
      rig.assertExact();
      assertThat(rig.warehouse("SELECT N FROM PARTED ORDER BY N")).containsExactly("12", "13");
      assertThat(rig.captured("parted").streamed()).isTrue();
    }
  }

  private static List<Long> lastReads(Rig rig) {
    return Stream.of("bare", "parted", "parent", "nothing", "days")
        .map(table -> rig.captured(table).baseline().startSeq())
        .toList();
  }
}
