package dev.firn.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.firn.config.ServerAddress;
import dev.firn.config.Settings;
import dev.firn.config.SourceSettings;
import dev.firn.demo.database.LocalMySql;
import dev.firn.demo.database.LocalPostgres;
import dev.firn.source.postgres.connection.PostgresServer;
import dev.firn.source.postgres.connection.PostgresSession;
import dev.firn.status.PipelineStage;
import dev.firn.testing.Database;
import dev.firn.testing.PostgresPair;
import dev.firn.testing.Rig;
import dev.firn.testing.Servers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FailoverIT {
  @TempDir Path dir;

  @Test
  void postgresFailsOverUnderLoadWithoutAReload() throws Exception {
    try (PostgresPair pair = new PostgresPair(dir);
        Rig rig = new Rig(pair.db)) {
      rig.set(
          "source.src.url",
          pair.url(pair.standby, pair.primary) + "?target_session_attrs=read-write");
      Bank bank = new Bank(rig, 1);
      String slot = pair.db.name() + "_src";
      // As an earlier release made it.
      pair.db.execute(
          "SELECT pg_create_logical_replication_slot('%s', 'pgoutput')".formatted(slot));
      Rig.Ended doctor = rig.firn("doctor", "--no-trial");
      Fixes.finding(doctor, "WARNING", "no failover slot yet");
      fix(pair, pair.standby, doctor, "hot_standby_feedback = on");
      fix(pair, pair.standby, doctor, "sync_replication_slots = on");
      fix(pair, pair.primary, doctor, "changes that a standby lacks");
      rig.load();
      List<?> reads = reads(rig);

      try (Writer moves = new Writer(turn -> bank.move())) {
        pair.awaitSyncedSlot();
        pair.shutDownPrimary();
        pair.promote();
        moves.awaitTurns(5);
        pair.rejoin();

        doctor = rig.firn("doctor", "--no-trial");
        fix(pair, pair.standby, doctor, "of its own, as a former primary does");
        fix(pair, pair.primary, doctor, "changes that a standby lacks");
        String query =
            Fixes.finding(doctor, "WARNING", "no dbname")
                .replaceFirst("(?s).*(SELECT format.*)\\\\gexec.*", "$1");
        pair.run(pair.standby, pair.run(pair.standby, query).get(0));
        pair.syncSlots();
        pair.awaitSyncedSlot();
        moves.awaitTurns(5);
        // Firn read ahead of the standby until the primary was told to wait for it.
        pair.awaitReplay();
        pair.primary.kill();
        pair.promote();
        moves.awaitTurns(5);
      }

      rig.assertExact();
      bank.audit();
      assertThat(reads(rig)).isEqualTo(reads);
      assertThat(rig.status("counter").lostVersions()).isNull();
    }
  }

  @Test
  void whatAPromotedStandbyNeverGotIsAGap() throws Exception {
    try (PostgresPair pair = new PostgresPair(dir);
        Rig rig = new Rig(pair.db)) {
      pair.syncSlots();
      rig.set("source.src.url", pair.url(pair.primary, pair.standby)).rule("t", "mode", "history");
      pair.db.execute("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)");
      rig.load();
      pair.awaitSyncedSlot();
      pair.cutStandbyOff();
      Instant cut = Instant.now();
      pair.db.execute("INSERT INTO t VALUES (2)");
      rig.assertExact();

      // The former primary stays up.
      pair.promote();
      pair.db.execute("INSERT INTO t SELECT generate_series(3, 500)");
      awaitProblem(rig, "was promoted without changes that Firn had read");
      assertThat(rig.firn("snapshot", "src.*.*").code()).isZero();
      Rig.eventually(() -> assertThat(rig.problem(PipelineStage.CAPTURE)).isNull());
      rig.assertExact();
      assertThat(rig.firn("status").out())
          .contains("a failover undid changes that had been copied");
      assertThat(rig.status("t").lostVersions().from()).isBefore(cut);

      rig.stop();
      assertSessionsKeepToOneServer(pair);
      Rig.eventually(() -> assertThat(rig.firn("teardown", "src", "--yes").code()).isZero());
      assertThat(logicalSlots(pair, pair.primary)).isEmpty();
      assertThat(logicalSlots(pair, pair.standby)).isEmpty();
    }
  }

  @Test
  void theStreamMovesToAStandbyAndOutlivesItsPromotion() throws Exception {
    try (PostgresPair pair = new PostgresPair(dir);
        Rig rig = new Rig(pair.db)) {
      rig.set("source.src.url", pair.url(pair.primary, pair.standby));
      Bank bank = new Bank(rig, 1);
      rig.load().stop();
      List<?> reads = reads(rig);
      rig.set("source.src.replica-url", pair.standby.url(pair.db.name()))
          .set("source.src.stream-from", "replica");
      pair.run(
          pair.standby,
          Fixes.statements(
              Fixes.finding(
                  rig.firn("doctor", "--no-trial"), "FAULT", "would invalidate the slot")));

      try (Writer moves = new Writer(turn -> bank.move())) {
        rig.start();
        Rig.eventually(() -> assertThat(logicalSlots(pair, pair.primary)).isEmpty());
        assertThat(logicalSlots(pair, pair.standby)).containsExactly("f");
        pair.db.execute("CREATE TABLE later (id int PRIMARY KEY); INSERT INTO later VALUES (1)");
        Rig.eventually(() -> assertThat(rig.captured("later").baseline()).isNotNull());
        pair.primary.kill();
        pair.promote();
        moves.awaitTurns(5);
      }

      rig.assertExact();
      bank.audit();
      assertThat(reads(rig)).isEqualTo(reads);
      assertThat(rig.warehouse("SELECT ID FROM LATER")).containsExactly("1");
      assertThat(logicalSlots(pair, pair.primary)).containsExactly("t");
    }
  }

  @Test
  void mysqlMovesToThePromotedReplica() throws Exception {
    LocalMySql primary = Servers.mysql();
    Files.writeString(dir.resolve("password"), primary.password());
    try (LocalMySql replica = LocalMySql.start(dir, "server-id=2", "innodb-flush-method=nosync");
        Connection onPrimary = primary.connect("");
        Connection onReplica = replica.connect("");
        Relay relay = new Relay(primary.port())) {
      Database.send(
          onPrimary,
          "CREATE USER follower IDENTIFIED BY 'secret'; GRANT REPLICATION SLAVE ON *.* TO follower");
      Database.send(
          onReplica,
          "SET GLOBAL gtid_purged = '+%s'; SET GLOBAL read_only = ON; CHANGE REPLICATION SOURCE TO SOURCE_HOST = '127.0.0.1', SOURCE_PORT = %d, SOURCE_USER = 'follower', SOURCE_PASSWORD = 'secret', SOURCE_AUTO_POSITION = 1, SOURCE_SSL = 1; START REPLICA"
              .formatted(executed(onPrimary), primary.port()));
      try (Rig rig = new Rig(new Database(primary))) {
        rig.set(
            "source.src.url",
            replica
                .url(rig.source.name())
                .replace(
                    ":" + replica.port(),
                    ":%d,127.0.0.1:%d".formatted(replica.port(), relay.port())));
        Bank bank = new Bank(rig, 1);
        rig.load();
        List<?> reads = reads(rig);

        try (Writer moves = new Writer(turn -> bank.move())) {
          moves.awaitTurns(10);
          // No move is made meanwhile.
          synchronized (rig.source) {
            Database.rows(
                onReplica,
                "SELECT WAIT_FOR_EXECUTED_GTID_SET('%s')".formatted(executed(onPrimary)));
            Database.send(onReplica, "STOP REPLICA; RESET REPLICA ALL; SET GLOBAL read_only = OFF");
            rig.source.moveTo(replica);
          }
          relay.cut();
          awaitProblem(rig, "each take writes, so Firn cannot tell which is the primary");
          relay.close();
          moves.awaitTurns(10);
        }
        Fixes.finding(
            rig.firn("doctor", "--no-trial"), "WARNING", "So it was not checked as a replica");

        rig.assertExact();
        bank.audit();
        assertThat(reads(rig)).isEqualTo(reads);
      }
    }
  }

  /** As when a DNS name moves while the former primary stays up. */
  private static void assertSessionsKeepToOneServer(PostgresPair pair) throws Exception {
    try (Relay name = new Relay(pair.standby.port())) {
      SourceSettings source = Settings.of(pair.db.settings()).source("src");
      PostgresServer server =
          new PostgresServer(source.at(new ServerAddress("127.0.0.1", name.port())), Map.of())
              .pinned();
      try (PostgresSession first = server.session("test");
          PostgresSession second = server.forReads().session("test")) {
        first.connection();
        server.requireNotMoved();
        name.leadTo(pair.primary.port());
        assertThatThrownBy(second::connection).hasMessageContaining("leads to another server");
        assertThatThrownBy(server::requireNotMoved).hasMessageContaining("leads to another server");
      }
    }
  }

  private static String executed(Connection server) throws Exception {
    return Database.rows(server, "SELECT @@gtid_executed").get(0);
  }

  private static void fix(PostgresPair pair, LocalPostgres server, Rig.Ended doctor, String words) {
    pair.run(server, Fixes.statements(Fixes.finding(doctor, "WARNING", words)));
  }

  private static List<String> logicalSlots(PostgresPair pair, LocalPostgres server) {
    return pair.run(
        server, "SELECT failover FROM pg_replication_slots WHERE slot_type = 'logical'");
  }

  private static void awaitProblem(Rig rig, String words) {
    Rig.eventually(() -> assertThat(rig.problem(PipelineStage.CAPTURE)).contains(words));
  }

  /** Each table's last snapshot. */
  private static List<?> reads(Rig rig) {
    return Stream.of("checking", "savings", "counter", "journal")
        .map(table -> rig.captured(table).baseline())
        .toList();
  }
}
