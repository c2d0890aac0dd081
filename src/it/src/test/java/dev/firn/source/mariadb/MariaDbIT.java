package dev.firn.source.mariadb;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.firn.change.TableId;
import dev.firn.change.TableState;
import dev.firn.config.Settings;
import dev.firn.config.SourceSettings;
import dev.firn.demo.database.LocalEngine;
import dev.firn.source.SourceTable;
import dev.firn.source.TableReader;
import dev.firn.source.mysql.BinlogTail;
import dev.firn.source.mysql.MySqlTestDatabase;
import dev.firn.source.mysql.admin.MySqlCheckup;
import dev.firn.source.mysql.connection.MySqlGrants;
import dev.firn.testing.Database;
import dev.firn.testing.Rig;
import dev.firn.testing.Servers;
import java.sql.Connection;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/** What MariaDB has and MySQL lacks, through Firn's commands. */
class MariaDbIT {

  private static final String TABLES =
      """
      CREATE TABLE typed (id uuid PRIMARY KEY, v4 inet4, v6 inet6, doc json, packed varchar(400) COMPRESSED CHARSET latin1,
        bytes blob COMPRESSED, hidden int INVISIBLE, word varchar(9) COLLATE utf8mb4_uca1400_ai_ci, shape geometrycollection, y year(2));
      SET GLOBAL mysql56_temporal_format = OFF;
      CREATE TABLE old (n int, t time, t3 time(3), t6 time(6), d datetime, d1 datetime(1), d6 datetime(6), s timestamp NULL, s5 timestamp(5) NULL);
      SET GLOBAL mysql56_temporal_format = ON;
      CREATE TABLE hashed (url text NOT NULL UNIQUE, n int);
      CREATE TABLE versioned (id int PRIMARY KEY, note text UNIQUE, n int) WITH SYSTEM VERSIONING;
      CREATE TABLE child (id int PRIMARY KEY, parent int REFERENCES versioned (id) ON DELETE CASCADE);
      CREATE TABLE spans (id int PRIMARY KEY, n int, since timestamp(6) AS ROW START, until timestamp(6) AS ROW END, PERIOD FOR SYSTEM_TIME (since, until)) WITH SYSTEM VERSIONING;
      CREATE TABLE by_id (id int PRIMARY KEY, n int, since bigint unsigned AS ROW START, until bigint unsigned AS ROW END, PERIOD FOR SYSTEM_TIME (since, until)) WITH SYSTEM VERSIONING;
      INSERT INTO by_id (id, n) VALUES (1, 1), (2, 1); UPDATE by_id SET n = 2; DELETE FROM by_id WHERE id = 1;
      CREATE TABLE aged (n int) WITH SYSTEM VERSIONING PARTITION BY SYSTEM_TIME;
      CREATE TABLE rooms (id int, n int, since date, until date, PERIOD FOR stay (since, until), PRIMARY KEY (id, stay WITHOUT OVERLAPS));
      CREATE TABLE listed (id int PRIMARY KEY) PARTITION BY LIST (id) (PARTITION few VALUES IN (1), PARTITION others DEFAULT);
      CREATE TABLE years (y year(2) PRIMARY KEY);
      INSERT INTO years SELECT seq FROM seq_1901_to_2155;
      CREATE SEQUENCE numbers""";

  /** Once for the snapshot, and again for the stream. */
  private static final String WRITES =
      """
      SET sql_mode = '', @n = NEXTVAL(numbers) * 10;
      INSERT INTO typed (id, v4, v6, doc, packed, bytes, hidden, word, shape, y) VALUES
        (UUID(), '10.0.0.0', '1:0:2:3:4:5:6:7', '{"a":  [1.50, "é"]}', REPEAT('é', 300), REPEAT(x'00ff', 200), 1, 'É', ST_GeomFromText('GEOMETRYCOLLECTION(POINT(1 2))'), 24),
        (CONCAT('018f3c00-0000-7000-8000-0000000', @n, '000'), '0.0.0.0', '::ffff:1.2.3.4', 'null', '', '', NULL, '', NULL, 99),
        (UUID(), '255.1.2.3', '::', '[]', 'short', x'00', 3, 'e', NULL, 0),
        (UUID(), NULL, '1:0:0:2:0:0:3:0', NULL, NULL, NULL, 4, NULL, NULL, NULL),
        (UUID(), NULL, '::1.2.3.4', '"text"', NULL, NULL, 5, NULL, NULL, NULL);
      UPDATE typed SET hidden = @n WHERE hidden = 1;
      INSERT INTO old VALUES
        (@n, '-838:59:59', '-1:02:03.5', '838:59:59.999999', '9999-12-31 23:59:59', '2024-02-29 01:02:03.4', '1000-01-01 00:00:00.000001', '2024-06-01 12:00:00', '2038-01-01 00:00:00.12345'),
        (@n, '0:00:01', '0:00:00', '-0:00:00.000001', '0000-00-00', '0000-00-00', '2024-00-00', 0, 0);
      UPDATE old SET n = n + 1;
      INSERT INTO hashed VALUES (CONCAT(REPEAT('x', 9000), @n), 1), (CONCAT(REPEAT('x', 9000), @n + 1), 1);
      UPDATE hashed SET n = n + 1;
      INSERT INTO versioned VALUES (@n, @n, 1), (@n + 1, NULL, 1); INSERT INTO child VALUES (@n, @n), (@n + 1, @n + 1);
      UPDATE versioned SET n = n + 1; DELETE FROM versioned WHERE id = @n; REPLACE INTO spans (id, n) VALUES (1, @n), (@n, 1), (@n + 1, 1);
      UPDATE spans SET n = n + 1; DELETE FROM spans WHERE id = @n;

      INSERT INTO aged VALUES (@n), (@n), (0); UPDATE aged SET n = n + 1; DELETE FROM aged WHERE n = 1;
      INSERT INTO rooms VALUES (@n, 1, '2024-01-01', '2025-01-01');
      UPDATE rooms FOR PORTION OF stay FROM '2024-03-01' TO '2024-04-01' SET n = n + 1;
      DELETE FROM rooms FOR PORTION OF stay FROM '2024-06-01' TO '2024-07-01';
      INSERT IGNORE INTO listed VALUES (1), (@n);
      SET binlog_format = STATEMENT; DELETE FROM mysql.time_zone WHERE FALSE; SET binlog_format = ROW""";

  @Test
  void itsOwnTypesTablesAndEventsArriveExactly() throws Exception {
    try (Rig rig = new Rig(LocalEngine.MARIADB)) {
      Database db = rig.source;
      db.execute(
          TABLES, WRITES, MySqlGrants.setupScript(settings(rig, "least"), "secret") + "DO 0");
      rig.set("source.src.url", url(db, "least")).set("source.src.password", "secret");
      rig.set("source.src.snapshot-records", "chunks").rule("versioned", "mode", "history").load();
      Map<TableId, Long> firstReads = lastReads(rig);
      db.execute(WRITES);
      rig.assertExact();
      assertThat(
              rig.warehouse(
                  "SELECT DOC:a[1]::string, V6, LENGTH(PACKED) FROM TYPED WHERE HIDDEN = 20"))
          .containsExactly("é|1::2:3:4:5:6:7|300");
      assertThat(rig.warehouse("SELECT N FROM VERSIONED WHERE ID = 21 ORDER BY _FIRN_SEQ"))
          .containsExactly("1", "2");

      try (Connection xa = db.connect()) {
        Database.send(
            xa,
            "XA START 'a', 'b', 3; INSERT INTO hashed VALUES ('kept', 1); XA END 'a', 'b', 3; XA PREPARE 'a', 'b', 3");
        db.execute(
            "XA START 'c'; INSERT INTO hashed VALUES ('undone', 1); XA END 'c'; XA PREPARE 'c'; XA ROLLBACK 'c'");
        rig.assertExact("hashed");
        rig.stop();
        Database.send(xa, "XA COMMIT 'a', 'b', 3");
      }
      try {
        db.execute(
            "SET GLOBAL log_bin_compress = ON, GLOBAL log_bin_compress_min_len = 10, GLOBAL binlog_row_metadata = FULL");
        db.execute(
            WRITES,
            "ALTER TABLE child ADD at timestamp(6) NOT NULL DEFAULT NOW(6); DELETE HISTORY FROM versioned; FLUSH BINARY LOGS");
      } finally {
        db.execute("SET GLOBAL log_bin_compress = OFF, GLOBAL binlog_row_metadata = NO_LOG");
      }
      rig.load();
      assertThat(lastReads(rig)).as("nothing was read again").hasSize(11).isEqualTo(firstReads);

      db.execute(
          "ALTER TABLE listed TRUNCATE PARTITION others",
          "CREATE TABLE later (url text NOT NULL UNIQUE); INSERT INTO later SELECT url FROM hashed; DELETE FROM later LIMIT 1",
          "SET check_constraint_checks = OFF; INSERT INTO typed (id, doc) VALUES (UUID(), '{no json'), (UUID(), ''), (UUID(), '{\"a\": 1, \"a\": 2}')");
      rig.assertExact();
    }
  }

  /** The server logs a commit, begins a new binlog, and waits for a replica that never answers. */
  @Test
  void aReadWaitsForACommitThatIsLoggedButNotVisible() throws Exception {
    try (MySqlTestDatabase db = new MySqlTestDatabase(Servers.mariadb()).asUserOfSetup();
        Connection writer = db.server.connect(db.name);
        TableReader reader = db.source().reader()) {
      db.run("CREATE TABLE t (n int PRIMARY KEY, filler text)");
      SourceTable table = db.table("t");
      CompletableFuture<Void> commit;
      try (BinlogTail tail = db.tail()) {
        db.run(
            "SET GLOBAL max_binlog_size = 4096, GLOBAL rpl_semi_sync_master_wait_point = AFTER_SYNC, GLOBAL rpl_semi_sync_master_timeout = 60000, GLOBAL rpl_semi_sync_master_enabled = ON");
        commit =
            CompletableFuture.runAsync(
                () -> MySqlTestDatabase.run(writer, "INSERT INTO t VALUES (1, SPACE(5000))"));
        assertThat(tail.next().events()).hasSize(1);
        Rig.eventually(
            () ->
                assertThat(
                        db.text(
                            "SELECT VARIABLE_VALUE FROM information_schema.GLOBAL_STATUS WHERE VARIABLE_NAME = 'Rpl_semi_sync_master_wait_sessions'"))
                    .isEqualTo("1"));
        assertThat(reader.awaitWriters(table)).isFalse();
      } finally {
        db.run("SET GLOBAL rpl_semi_sync_master_enabled = OFF, GLOBAL max_binlog_size = DEFAULT");
      }
      commit.join();
      assertThat(reader.awaitWriters(table)).isTrue();
    }
  }

  /** Nothing shows whether its commit has been logged, and it holds no metadata lock. */
  @Test
  void aReadWaitsForAPreparedXaTransactionThatHasLostItsSession() throws Exception {
    try (MySqlTestDatabase db = new MySqlTestDatabase(Servers.mariadb()).asUserOfSetup();
        TableReader reader = db.source().reader()) {
      db.run("CREATE TABLE t (n int); CREATE TABLE other (n int)");
      SourceTable table = db.table("t");
      try (Connection xa = db.server.connect(db.name)) {
        Database.send(xa, "XA START 'x'; INSERT INTO t VALUES (1); XA END 'x'; XA PREPARE 'x'");
      }
      try {
        assertThat(reader.awaitWriters(db.table("other"))).isTrue();
        assertThatThrownBy(() -> reader.openConsistentRead(table).close())
            .hasMessageContaining("a transaction that writes to it stays open");
        assertThat(reader.awaitWriters(table)).isFalse();
      } finally {
        db.run("XA COMMIT 'x'");
      }
      assertThat(reader.awaitWriters(table)).isTrue();
    }
  }

  @Test
  void doctorSaysWhatToChange() throws Exception {
    try (MySqlTestDatabase db = new MySqlTestDatabase(Servers.mariadb())) {
      db.unlogged(
          "CREATE USER bare IDENTIFIED BY 'secret'; GRANT SELECT ON %s.* TO bare"
              .formatted(db.name));
      String url = db.server.url(db.name).replace("root@", "bare@");
      assertThat(findings(db.set("url", url.replace("mariadb:", "mysql:"))))
          .contains("Begin the URL with mariadb://");
      try {
        db.run("SET GLOBAL binlog_format = MIXED");
        assertThat(findings(db.set("url", url)))
            .contains(
                "SET GLOBAL binlog_format = 'ROW';",
                "GRANT REPLICATION SLAVE, BINLOG MONITOR ON *.* TO `bare`@`%`;");
      } finally {
        db.run("SET GLOBAL binlog_format = ROW");
      }
    }
  }

  private static Map<TableId, Long> lastReads(Rig rig) {
    return rig.buffer().state().checkpoint().orElseThrow().tables().values().stream()
        .collect(Collectors.toMap(TableState::table, TableState::lastReadEnd));
  }

  private static String findings(MySqlTestDatabase db) {
    return MySqlCheckup.of(db.settings()).findings().toString();
  }

  private static String url(Database db, String user) {
    return db.server().url(db.name()).replace("root@", user + "@");
  }

  private static SourceSettings settings(Rig rig, String user) {
    return Settings.of(Map.of("source.src.url", url(rig.source, user))).source("src");
  }
}
