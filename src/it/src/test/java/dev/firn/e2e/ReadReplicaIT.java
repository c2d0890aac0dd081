package dev.firn.e2e;

import static dev.firn.testing.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.firn.demo.database.LocalDatabase;
import dev.firn.demo.database.LocalMariaDb;
import dev.firn.demo.database.LocalMySql;
import dev.firn.demo.database.LocalPostgres;
import dev.firn.status.PipelineStage;
import dev.firn.testing.Database;
import dev.firn.testing.Rig;
import dev.firn.testing.Servers;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Snapshots and verify on real replicas, whose replay is paused and resumed under writes. */
class ReadReplicaIT {
  private static final int ROWS = 4400;
  private static final String REPLICA_URL = "source.src.replica-url";

  /** This makes a table take many chunks, and several readers. */
  private static final String PADDED = "n int, pad varchar(300) DEFAULT '" + "x".repeat(300) + "'";

  private static final String SUMS = "SELECT COUNT(*), SUM(n) FROM ";

  @TempDir Path dir;

  private Rig rig;
  private Database db;
  private LocalDatabase replica;

  @Test
  void aPostgresStandbyIsReadInPlaceOfThePrimary() throws Exception {
    try (LocalPostgres primary =
            LocalPostgres.start(
                dir.resolve("primary"), "fsync=off", "log_statement=all", "autovacuum=off");
        LocalPostgres standby =
            primary.startStandby(dir.resolve("standby"), "fsync=off", "log_statement=all");
        Rig opened = open(primary, standby)) {
      // Otherwise a read could start over, and wait for the replay that the test has paused.
      setOnStandby("hot_standby_feedback = on");
      loadsExactlyWhileReplayStopsAndGoes();
      setOnStandby("hot_standby_feedback = off");
      otherTablesFlowAndVerifyWaitsWhileItLags();
      readsDoNotHoldUpReplay();
      aDeadReplicaIsWaitedFor();
      assertThat(dir.resolve("standby/server.log")).content().contains("COPY (SELECT");
      assertThat(dir.resolve("primary/server.log")).content().doesNotContain("COPY (SELECT");

      db.execute("CREATE UNLOGGED TABLE cache AS SELECT 1 AS id");
      opened.assertExact("cache");
      assertThat(doctor()).contains("cache is read on the primary", "hot_standby_feedback = off");
      opened.stop();

      try (LocalPostgres follower = standby.startStandby(dir.resolve("follower"), "fsync=off")) {
        onReplica("SELECT pg_promote()");
        onReplica("CREATE TABLE diverged (id int); SELECT pg_switch_wal(); CHECKPOINT");
        assertRefused("has been promoted");
        String url = primary.url(db.name());
        String both = ":%d,127.0.0.1:%d/".formatted(primary.port(), standby.port());
        opened.set("source.src.url", url.replace(":" + primary.port() + "/", both));
        Rig.Ended promoted = opened.firn("verify", opened.name("quiet"));
        assertThat(promoted.code()).as(promoted.toString()).isZero();
        assertThat(doctor()).contains("It is the primary now");
        opened.set("source.src.url", url);
        opened.set(REPLICA_URL, follower.url(db.name()));
        eventually(() -> assertThat(doctor()).contains("it is on timeline 2, and the source on 1"));
      }
      LocalPostgres other = Servers.postgres();
      try (Connection admin = other.connect("")) {
        Database.send(admin, "CREATE DATABASE " + db.name());
      }
      opened
          .set(REPLICA_URL, other.url(db.name()))
          .set("source.src.replica-password", other.password());
      assertRefused("another system identifier");
    }
  }

  @Test
  void aMySqlReplicaIsReadInPlaceOfThePrimary() throws Exception {
    Servers.assumeMySql();
    try (LocalMySql server =
        LocalMySql.start(
            dir,
            false,
            "server-id=2",
            "skip-log-bin",
            "read-only=ON",
            "innodb-flush-method=nosync",
            "innodb-flush-log-at-trx-commit=2")) {
      replica = server;
      follow(Servers.mysqlWithoutGtids());
      try (Rig opened = open(Servers.mysqlWithoutGtids(), server)) {
        loadsExactlyWhileReplayStopsAndGoes();
        aDeadReplicaIsWaitedFor();
        opened.stop();
        onReplica(
            "STOP REPLICA; CHANGE REPLICATION FILTER REPLICATE_WILD_IGNORE_TABLE = ('own%.ke_ed')");
        assertRefused("filter that leaves out " + opened.name("keyed"));
      }

      onReplica("CHANGE REPLICATION FILTER REPLICATE_WILD_IGNORE_TABLE = (); RESET REPLICA ALL");
      onReplica("SET GLOBAL replica_preserve_commit_order = OFF, enforce_gtid_consistency = ON");
      for (String mode : List.of("OFF_PERMISSIVE", "ON_PERMISSIVE", "ON")) {
        onReplica("SET GLOBAL gtid_mode = " + mode);
      }
      follow(Servers.mysql());
      try (Rig opened = open(Servers.mysql(), server)) {
        loadsExactlyWhileReplayStopsAndGoes();
        otherTablesFlowAndVerifyWaitsWhileItLags();
        String fetched =
            "SELECT COUNT_FETCH FROM performance_schema.table_io_waits_summary_by_table WHERE OBJECT_SCHEMA = DATABASE() AND OBJECT_NAME = 'quiet'";
        assertThat(db.query(fetched)).containsExactly("0");
        opened.stop();

        onReplica("STOP REPLICA; CHANGE REPLICATION SOURCE TO SOURCE_DELAY = 3600; START REPLICA");
        db.execute("DELETE FROM quiet");
        assertThat(doctor())
            .contains("The replica lags", "SOURCE_DELAY of 3600")
            .doesNotContain("FAULT");
        onReplica("STOP REPLICA; SET GLOBAL read_only = OFF");
        assertRefused("as after a promotion");
        onReplica(
            "START REPLICA; SET GTID_NEXT = '%s:1'; BEGIN; COMMIT".formatted(UUID.randomUUID()));
        assertRefused("lacks its transactions");
        onReplica("STOP REPLICA; RESET REPLICA ALL");
        assertRefused("does not replicate from the source");
      }
    }
  }

  @Test
  void aMariaDbReplicaIsReadToo() throws Exception {
    Servers.assumeMariaDb();
    try (LocalMariaDb server = LocalMariaDb.start(dir, "server-id=2", "read-only=ON")) {
      replica = server;
      follow(Servers.mariadb());
      try (Rig opened = open(Servers.mariadb(), server)) {
        loadsExactlyWhileReplayStopsAndGoes();
        opened.stop();
        // Its number is lower than those that came after it from the primary.
        onReplica("SET gtid_seq_no = 1; CREATE DATABASE diverged");
        assertRefused("lacks its transactions");
      }
    }
  }

  private void follow(LocalMySql primary) throws SQLException {
    try (Connection admin = primary.connect("")) {
      boolean isMySql = !(primary instanceof LocalMariaDb);
      String[] end =
          Database.rows(admin, isMySql ? "SHOW BINARY LOG STATUS" : "SHOW MASTER STATUS")
              .get(0)
              .split("\\|", -1);
      Database.send(
          admin,
          "SET sql_log_bin = 0; CREATE USER IF NOT EXISTS applier IDENTIFIED BY 'secret'; GRANT REPLICATION SLAVE ON *.* TO applier");
      String change =
          "CHANGE REPLICATION SOURCE TO SOURCE_HOST = '127.0.0.1', SOURCE_PORT = %d, SOURCE_USER = 'applier', SOURCE_PASSWORD = 'secret', SOURCE_SSL = 1, SOURCE_LOG_FILE = '%s', SOURCE_LOG_POS = %s; START REPLICA"
              .formatted(primary.port(), end[0], end[1]);
      onReplica(
          isMySql
              ? change
              : change
                  .replace("SOURCE_SSL = 1,", "")
                  .replaceAll("(REPLICATION )?SOURCE", "MASTER"));
    }
  }

  private Rig open(LocalDatabase primary, LocalDatabase copy) throws IOException {
    db = new Database(primary);
    replica = copy;
    rig =
        ChunksIT.chunked(new Rig(db))
            .set(REPLICA_URL, copy.url(db.name()))
            .set("source.src.exclude-tables", "*.later")
            .set("source.src.snapshot-buffer-bytes", "1");
    return db.isPostgres() ? rig : rig.set("source.src.replica-password", copy.password());
  }

  private void loadsExactlyWhileReplayStopsAndGoes() throws Exception {
    db.execute("CREATE TABLE quiet (id int PRIMARY KEY, n int); INSERT INTO quiet VALUES (1, 1)");
    eventually(
        () -> onReplica("SELECT 1 FROM " + (db.isPostgres() ? "" : db.name() + ".") + "quiet"));
    replay(false);
    db.execute(
        "CREATE TABLE later (id int PRIMARY KEY, %s); INSERT INTO later (id, n) SELECT n, 0 FROM %s"
            .formatted(PADDED, db.numbers(ROWS / 2)),
        "CREATE TABLE keyless (%s); INSERT INTO keyless (n) SELECT n FROM %s"
            .formatted(PADDED, db.numbers(ROWS)));
    if (db.isPostgres()) {
      db.execute("ALTER TABLE keyless REPLICA IDENTITY FULL");
    }
    // Until something loads the first chunks, no further ones are read.
    rig.start(PipelineStage.CAPTURE);
    awaitNote("keyless", "paused|stopped");
    try (Connection older = db.connect();
        Writer writer = new Writer()) {
      // It is older than commits that the snapshot sees, and has more savepoints than PostgreSQL
      // tracks. A snapshot that was shared on the standby would hide its rows there for good.
      Database.send(
          older, "BEGIN;" + "SAVEPOINT s; INSERT INTO keyless (n) VALUES (-1);".repeat(70));
      writer.awaitWrites();
      replay(true);
      eventually(() -> assertThat(rig.captured("keyless").chunks().rows()).isPositive());
      Database.send(older, "COMMIT");
    }
    db.execute("ALTER TABLE later RENAME TO keyed");
    eventually(() -> assertThat(rig.status("keyed").note()).contains("earlier chunks"));
    replay(false);
    db.execute(
        "UPDATE keyed SET n = n + 1000 WHERE id % 5 = 0; DELETE FROM keyed WHERE id % 7 = 0",
        "DELETE FROM keyless WHERE n = 7");
    rig.start(PipelineStage.LOAD, PipelineStage.APPLY);
    // The reads end on a replica that lacks those changes.
    for (String table : List.of("keyed", "keyless")) {
      rig.awaitWarehouse(SUMS + table, db.query(SUMS + table).get(0));
    }
    replay(true);
    rig.assertExact();
  }

  private void otherTablesFlowAndVerifyWaitsWhileItLags() throws Exception {
    replay(false);
    db.execute("ALTER TABLE quiet ADD COLUMN added int");
    assertThat(rig.firn("snapshot", rig.name("quiet")).code()).isZero();
    awaitNote("quiet", "paused|stopped");
    db.execute(
        "ALTER TABLE keyed ADD COLUMN made int "
            + (db.isPostgres() ? "DEFAULT random() * 99" : "AS (id * 2) STORED"));
    awaitNote("keyed", "paused|stopped");
    assertThat(rig.captured("keyed").partialReads().running()).isNotNull();
    db.execute("INSERT INTO keyed (id, n) VALUES (-1, 5)");
    rig.awaitWarehouse("SELECT N FROM KEYED WHERE ID = -1", "5");
    Rig.Ended behind = rig.firn("verify", "--json", "--wait", "1ms");
    assertThat(behind.code()).as(behind.toString()).isEqualTo(3);
    assertThat(behind.json().get("tables"))
        .hasSize(3)
        .allSatisfy(
            table -> {
              assertThat(table.get("result").asText()).isEqualTo("unfinished");
              assertThat(table.get("note").asText()).contains("until the replica");
            });

    replay(true);
    String made = "SELECT SUM(made) FROM keyed";
    rig.awaitWarehouse(made, db.query(made).get(0));
    rig.warehouse("UPDATE KEYED SET N = 0 WHERE ID = -1");
    Rig.Ended repair =
        rig.firn("verify", rig.name("keyed"), "--where", "id < 9", "--repair", "--wait", "2m");
    assertThat(repair.code()).as(repair.toString()).isZero();
    assertThat(rig.warehouse("SELECT N FROM KEYED WHERE ID = -1")).containsExactly("5");
    assertThat(rig.firn("preview", rig.name("quiet")).out()).containsIgnoringCase("added");
  }

  /** The scan stands at a lock of the test's, with its snapshot and its table's lock. */
  private void readsDoNotHoldUpReplay() throws Exception {
    String vacuumed = "UPDATE keyed SET n = n + 1 WHERE id = 1";
    try (Connection gate = replica.connect(db.name())) {
      Database.send(gate, "SELECT pg_advisory_lock(1)");
      CompletableFuture<Rig.Ended> scan =
          CompletableFuture.supplyAsync(
              () ->
                  rig.firn(
                      "snapshot",
                      rig.name("keyed"),
                      "--where",
                      "id = 1 AND (SELECT pg_advisory_xact_lock_shared(1)) IS NOT NULL"));
      replaysBesideScan(gate, -1, "BEGIN; LOCK TABLE keyed; COMMIT");
      replaysBesideScan(gate, -1, vacuumed, "VACUUM keyed");
      String cancelled = "SELECT sum(confl_snapshot) > 0 FROM pg_stat_database_conflicts";
      assertThat(Database.rows(gate, cancelled)).containsExactly("f");
      replaysBesideScan(gate, 0, vacuumed, "VACUUM keyed");
      Database.send(gate, "SELECT pg_advisory_unlock(1)");
      assertThat(scan.get().out()).contains("rows to be resynced: 1");
      eventually(() -> assertThat(Database.rows(gate, cancelled)).containsExactly("t"));
    }
  }

  private void replaysBesideScan(Connection standby, int mostDelay, String... statements)
      throws SQLException {
    setOnStandby("max_standby_streaming_delay = " + mostDelay);
    eventually(
        () ->
            assertThat(
                    Database.rows(
                        standby,
                        "SELECT 1 FROM pg_locks WHERE locktype = 'advisory' AND NOT granted"))
                .isNotEmpty());
    db.execute(statements);
    String replayed =
        "SELECT pg_last_wal_replay_lsn() >= '%s'"
            .formatted(db.query("SELECT pg_logical_emit_message(true, 'test', '')").get(0));
    // Not the minute after which the scan would stop waiting for its lock.
    await().until(() -> Database.rows(standby, replayed).equals(List.of("t")));
  }

  private void aDeadReplicaIsWaitedFor() throws IOException {
    replica.kill();
    assertThat(rig.firn("snapshot", rig.name("quiet")).code()).isZero();
    awaitNote("quiet", "Cannot reach .* " + REPLICA_URL);
    db.execute("INSERT INTO quiet VALUES (2, 2)");
    rig.awaitWarehouse(SUMS + "quiet", "2|3");
    if (!db.isPostgres()) {
      db.execute("FLUSH BINARY LOGS");
    }
    replica.restart();
    rig.assertExact("quiet");
  }

  private void awaitNote(String table, String why) {
    eventually(
        () ->
            assertThat(rig.status(table).note())
                .containsPattern("waits until the replica at .*(" + why + ")"));
  }

  private void assertRefused(String why) {
    Rig.Ended verify = rig.firn("verify", rig.name("keyed"));
    assertThat(verify.code()).isNotZero();
    assertThat(verify.err()).contains(REPLICA_URL, why);
  }

  private String doctor() {
    return rig.firn("doctor", "--no-trial").out().replaceAll("\\s+", " ");
  }

  private void replay(boolean goes) throws SQLException {
    onReplica(
        db.isPostgres()
            ? "SELECT pg_wal_replay_%s()".formatted(goes ? "resume" : "pause")
            : (goes ? "START" : "STOP") + " REPLICA SQL_THREAD");
  }

  private void setOnStandby(String setting) throws SQLException {
    try (Connection admin = replica.connect("")) {
      Database.send(admin, "ALTER SYSTEM SET " + setting);
      Database.send(admin, "SELECT pg_reload_conf()");
    }
  }

  private void onReplica(String sql) throws SQLException {
    try (Connection admin = replica.connect(replica instanceof LocalPostgres ? db.name() : "")) {
      Database.send(admin, sql);
    }
  }

  /** Adds to the table without a key until it is closed. */
  private final class Writer implements AutoCloseable {
    private final AtomicInteger writes = new AtomicInteger();
    private final ScheduledExecutorService thread = Executors.newSingleThreadScheduledExecutor();
    private final Future<?> writing =
        thread.scheduleWithFixedDelay(this::write, 0, 5, TimeUnit.MILLISECONDS);

    private void write() {
      db.execute("INSERT INTO keyless (n) VALUES (%d)".formatted(writes.incrementAndGet()));
    }

    void awaitWrites() {
      eventually(() -> assertThat(writes).hasValueGreaterThan(10));
    }

    @Override
    public void close() {
      assertThat(writing).isNotDone();
      thread.shutdown();
      eventually(() -> assertThat(thread.isTerminated()).isTrue());
    }
  }
}
