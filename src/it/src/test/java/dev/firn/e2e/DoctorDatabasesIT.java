package dev.firn.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.demo.database.LocalEngine;
import dev.firn.demo.database.LocalMySql;
import dev.firn.demo.database.LocalPostgres;
import dev.firn.status.PipelineStage;
import dev.firn.testing.Database;
import dev.firn.testing.Rig;
import dev.firn.testing.Servers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Each finding is provoked on a real server, and cured by what doctor prints. */
class DoctorDatabasesIT {
  @TempDir static Path dir;
  private static LocalPostgres own;

  @BeforeAll
  static void startAServerThatMayBeMisconfigured() throws IOException {
    own = LocalPostgres.start(dir, "fsync=off");
  }

  @AfterAll
  static void stop() {
    own.close();
  }

  private static Rig.Ended doctor(Rig rig) {
    return rig.firn("doctor", "--no-trial");
  }

  private static void cure(Rig rig, Rig.Ended doctor, String level, String... findings) {
    for (String words : findings) {
      rig.source.execute(Fixes.statements(Fixes.finding(doctor, level, words)));
    }
  }

  private static void assertWell(Rig rig) {
    Rig.eventually(() -> assertThat(doctor(rig).out()).containsPattern("Source src at \\S+: ok"));
  }

  /** As a user of the database's name, who has no right but to log in. */
  private static void asNewUser(Rig rig) {
    String user = rig.source.name();
    rig.source.execute(
        rig.source.isPostgres()
            ? "CREATE ROLE %s LOGIN PASSWORD 'pw'".formatted(user)
            : "CREATE USER %s IDENTIFIED BY 'pw'".formatted(user));
    rig.set("source.src.user", user).set("source.src.password", "pw");
  }

  @Test
  void postgresServerSettingsAreMendedAndWordedForEachHost() throws IOException {
    try (Rig rig = new Rig(new Database(own))) {
      Database db = rig.source;
      asNewUser(rig);
      db.execute(
          "CREATE PUBLICATION " + db.name() + "_src",
          "ALTER SYSTEM SET wal_level = replica",
          "ALTER SYSTEM SET max_replication_slots = 0",
          "ALTER SYSTEM SET max_wal_senders = 0",
          "ALTER SYSTEM RESET max_slot_wal_keep_size");
      own.restart();

      db.execute("CREATE ROLE cloudsqlsuperuser");
      assertThat(doctor(rig).out())
          .contains(
              "database flag cloudsql.logical_decoding to on",
              "database flag max_slot_wal_keep_size")
          .doesNotContain("ALTER SYSTEM");
      db.execute("CREATE ROLE rds_replication");
      Rig.Ended onRds = doctor(rig);
      assertThat(onRds.out())
          .contains(
              "rds.logical_replication to 1 in the RDS instance's parameter group, and reboot");
      cure(rig, onRds, "FAULT", "GRANT rds_replication");
      db.execute("CREATE FUNCTION aurora_version() RETURNS text RETURN '15'");
      assertThat(doctor(rig).out())
          .contains("Aurora cluster's parameter group")
          .doesNotContain("lacks REPLICATION");
      db.execute("DROP FUNCTION aurora_version; DROP ROLE rds_replication, cloudsqlsuperuser");

      Rig.Ended doctor = doctor(rig);
      assertThat(doctor.code()).isEqualTo(1);
      cure(
          rig,
          doctor,
          "FAULT",
          "wal_level = replica",
          "no free replication slot",
          "no further replication connection",
          "lacks REPLICATION");
      cure(rig, doctor, "WARNING", "no max_slot_wal_keep_size");
      own.restart();
      Files.createFile(dir.resolve("data/standby.signal"));
      own.restart();
      Fixes.finding(doctor(rig), "FAULT", "is a standby. Promote it");
      db.execute("SELECT pg_promote()");
      db.execute(
          "CREATE TABLE t (id int PRIMARY KEY); GRANT SELECT ON t TO PUBLIC; ALTER PUBLICATION "
              + db.name()
              + "_src ADD TABLE t");
      assertWell(rig);
    }
  }

  @Test
  void slotsThatKeepLogOrHaveLostItAreNamedAndCured() throws IOException, SQLException {
    try (Rig rig = new Rig(new Database(own))) {
      Database db = rig.source;
      String slot = db.name() + "_src";
      db.execute(
          "CREATE TABLE t (id int PRIMARY KEY)",
          "CREATE PUBLICATION early",
          "ALTER SYSTEM SET wal_sender_timeout = 0",
          "ALTER SYSTEM SET max_wal_size = '32MB'",
          "ALTER SYSTEM SET max_slot_wal_keep_size = '1GB'",
          "SELECT pg_reload_conf()");
      db.execute(
          "SELECT pg_create_logical_replication_slot('forgotten', 'pgoutput')",
          "SELECT pg_create_logical_replication_slot('" + slot + "', 'pgoutput')");
      writeLog(db);
      try (Connection one = reader(db, slot);
          Connection other = reader(db, "forgotten")) {
        Rig.Ended behind = doctor(rig);
        Fixes.finding(behind, "WARNING", "`firn status` says what capture is waiting for");
        Fixes.finding(behind, "WARNING", "its reader is behind");
      }
      Rig.eventually(
          () -> assertThat(db.query("SELECT 1 FROM pg_replication_slots WHERE active")).isEmpty());

      Rig.Ended doctor = doctor(rig);
      assertThat(doctor.code()).as(doctor.out()).isZero();
      cure(rig, doctor, "WARNING", "slot forgotten keeps");
      String keeps = Fixes.finding(doctor, "WARNING", slot + " keeps");
      assertThat(keeps).containsPattern("\\d+ MB of WAL");
      Fixes.runFirn(rig, keeps, "--yes");
      assertWell(rig);

      rig.start(PipelineStage.CAPTURE);
      Rig.eventually(() -> assertThat(rig.captured("t").records()).isEqualTo(5));
      rig.stop();
      writeLog(db);
      db.execute("ALTER SYSTEM SET max_slot_wal_keep_size = '16MB'", "SELECT pg_reload_conf()");
      String invalidated = "invalidated the replication slot " + slot;
      Rig.eventually(
          () -> {
            db.execute("CHECKPOINT");
            Fixes.finding(doctor(rig), "FAULT", invalidated);
          });
      db.execute("ALTER SYSTEM SET max_slot_wal_keep_size = '1GB'", "SELECT pg_reload_conf()");
      Fixes.runFirn(rig, Fixes.finding(doctor(rig), "FAULT", invalidated));
      rig.start(PipelineStage.CAPTURE);
      Rig.eventually(() -> assertThat(rig.captured("t").records()).isGreaterThanOrEqualTo(5 + 10));
      assertWell(rig);
      rig.stop();
      Rig.eventually(() -> assertThat(rig.firn("teardown", "src", "--yes").code()).isZero());

      db.execute("SELECT pg_create_physical_replication_slot('" + slot + "')");
      Fixes.finding(doctor(rig), "FAULT", "Name another in source.src.slot");
      assertThat(rig.firn("teardown", "src", "--yes").out()).contains("nothing of src to remove");
      assertWell(rig.set("source.src.slot", "another"));
      db.execute("SELECT pg_drop_replication_slot('" + slot + "')");
      Fixes.finding(
          doctor(rig.set("kafka.topic.replication", "3")),
          "FAULT",
          "Lower kafka.topic.replication");
      Rig.Ended lowered =
          doctor(rig.set("kafka.topic.replication", "1").set("source.src.tables", "t.*"));
      assertThat(lowered.code()).as(lowered.out()).isZero();
      Fixes.finding(lowered, "WARNING", "source.src.tables selects no table");
      assertWell(rig.set("source.src.tables", "public.t"));
    }
  }

  /** Five rows, in a segment each. */
  private static void writeLog(Database db) {
    for (int i = 0; i < 5; i++) {
      db.execute("INSERT INTO t SELECT count(*) FROM t", "SELECT pg_switch_wal()");
    }
  }

  /** Holds a slot, and never confirms anything. */
  private static Connection reader(Database db, String slot) throws SQLException {

    Connection reader =
        DriverManager.getConnection(
            "jdbc:postgresql://127.0.0.1:%d/%s?replication=database&assumeMinServerVersion=14&preferQueryMode=simple"
                .formatted(own.port(), db.name()),
            own.user(),
            own.password());
    reader
        .unwrap(org.postgresql.PGConnection.class)
        .getCopyAPI()
        .copyDual(
            "START_REPLICATION SLOT %s LOGICAL 0/0 (proto_version '1', publication_names 'early')"
                .formatted(slot));
    return reader;
  }

  @Test
  void postgresTablesAreListedAndTheirObstaclesRemoved() throws IOException {
    try (Rig rig = new Rig(new Database(own))) {
      Database db = rig.source;
      asNewUser(rig);
      db.execute(
          "ALTER SYSTEM SET max_slot_wal_keep_size = '1GB'",
          "SELECT pg_reload_conf()",
          """
          ALTER ROLE %s REPLICATION;
          CREATE TABLE people (id int PRIMARY KEY, balance numeric);
          INSERT INTO people SELECT generate_series(1, 1200); ANALYZE people;
          CREATE TABLE notes (body text);
          CREATE UNLOGGED TABLE cache (id int PRIMARY KEY);
          CREATE SCHEMA "Odd one"; CREATE TABLE "Odd one"."it's" (id int PRIMARY KEY);
          ALTER TABLE people ENABLE ROW LEVEL SECURITY"""
              .formatted(db.name()));
      rig.rule("notes", "mode", "history", "name", "DW.NOTES");

      Rig.Ended doctor = doctor(rig);
      assertThat(doctor.out())
          .containsPattern(
              "src.public.people +~1,200 +\\d+ kB +replica +ANALYTICS." + rig.schema() + ".PEOPLE")
          .containsPattern("src.public.notes +\\? +\\d+ kB +history +ANALYTICS.DW.NOTES");
      assertThat(
              db.query(
                  "SELECT pubname FROM pg_publication UNION SELECT slot_name FROM pg_replication_slots"))
          .isEmpty();
      cure(
          rig,
          doctor,
          "FAULT",
          "may not create the publication",
          "may not read every",
          "Row security");
      cure(rig, doctor, "WARNING", "no usable replica identity", "is unlogged");

      db.execute("ALTER PUBLICATION " + db.name() + "_src SET (publish = 'insert')");
      doctor = doctor(rig);
      cure(rig, doctor, "FAULT", "leaves out some kinds of change");
      cure(
          rig,
          doctor,
          "WARNING",
          "src.public.notes: It is synced",
          "src.public.cache: It is synced");
      assertWell(rig);

      if (Integer.parseInt(db.query("SHOW server_version_num").get(0)) >= 150_000) {
        db.execute(
            "ALTER PUBLICATION %1$s_src DROP TABLE people; ALTER PUBLICATION %1$s_src ADD TABLE people WHERE (id > 5)"
                .formatted(db.name()));
        cure(rig, doctor(rig), "WARNING", "only some of its rows");
        assertWell(rig);
      }
      db.execute("ALTER TABLE notes ADD size int GENERATED ALWAYS AS (length(body)) STORED");
      doctor = doctor(rig);
      db.execute("ALTER TABLE notes ADD id int PRIMARY KEY");
      cure(rig, doctor, "WARNING", "has a generated column");
      assertWell(rig);

      db.execute(
          "DROP PUBLICATION %1$s_src; GRANT CREATE ON DATABASE %1$s TO %1$s".formatted(db.name()));
      cure(rig, doctor(rig), "WARNING", "Only a table's owner");
      assertWell(rig);

      rig.rule("cache", "name", "DW.NOTES");
      Fixes.finding(
          doctor(rig),
          "FAULT",
          "src.public.cache and src.public.notes would both become ANALYTICS.DW.NOTES");
      doctor = doctor(rig.rule("people", "exclude-columns", "id, ssn"));
      Fixes.finding(doctor, "FAULT", "names the column ssn");
      Fixes.finding(doctor, "FAULT", "leaves out a column of its key");
      rig.set("source.src.password", "hunter2");
      assertThat(Fixes.finding(doctor(rig), "FAULT", "Correct source.src.password"))
          .doesNotContain("hunter2");

      rig.set("source.src.password", "pw")
          .rule("cache", "name", "DW.CACHE")
          .rule("people", "exclude-columns", "balance");
      assertThat(doctor(rig).out()).contains("0 faults, 0 warnings");

      Path routes = Files.createDirectory(dir.resolve("routes"));
      String steps =
          """
          - from:
              uri: "before-kafka:src.public.people"
              steps:
                - to:
                    uri: "kamelet:firn-route-action"
                    parameters:
                      condition: "${body[id]} > 5"
                      table: %s
          """;
      Files.writeString(routes.resolve("steps.yaml"), steps.formatted("cache"));
      Fixes.finding(
          rig.firn("doctor", "--no-trial", "--routes", routes.toString()),
          "FAULT",
          "Your steps make the table src.public.cache");
      Files.writeString(routes.resolve("steps.yaml"), steps.formatted("elders"));
      assertThat(
              rig.rule("elders", "name", "DW.OLD")
                  .firn("doctor", "--no-trial", "--routes", routes.toString())
                  .out())
          .containsPattern("src.public.elders \\(from people\\) .* ANALYTICS.DW.OLD")
          .contains("0 faults");
    }
  }

  @Test
  void mysqlOptionsAreMendedAndWordedForEachHost(@TempDir Path home) throws Exception {
    Servers.assumeMySql();
    List<String> options =
        new ArrayList<>(
            List.of("innodb-flush-method=nosync", "skip-log-bin", "log-replica-updates=OFF"));
    try (LocalMySql first = LocalMySql.start(home, false, options.toArray(String[]::new));
        Rig rig = new Rig(new Database(first))) {
      Database db = rig.source;
      db.execute("CREATE TABLE t (id int PRIMARY KEY)");
      asNewUser(rig);
      cure(rig, doctor(rig), "FAULT", "lacks REPLICATION");
      mysqlIsWordedForEachHost(rig);
      mysqlsClockIsCompared(rig);
      options.addAll(Fixes.options(Fixes.finding(doctor(rig), "FAULT", "log_bin = OFF")));
      options.add("binlog-ignore-db=" + db.name());
      db.execute(
          "CHANGE REPLICATION SOURCE TO SOURCE_HOST = '127.0.0.1', SOURCE_PORT = " + first.port());
      options.add("skip-replica-start");
      first.kill();

      Rig.Ended doctor;
      try (LocalMySql second = LocalMySql.start(home, false, options.toArray(String[]::new))) {
        doctor = doctor(rig.set("source.src.url", second.url(db.name())));
      }
      options.addAll(Fixes.options(Fixes.finding(doctor, "FAULT", "log_replica_updates = OFF")));
      assertThat(doctor.out()).contains("does not notice a TRUNCATE");
      options.remove(Fixes.finding(doctor, "WARNING", "Remove `binlog-").split("`", -1)[1]);
      try (LocalMySql third = LocalMySql.start(home, false, options.toArray(String[]::new))) {
        assertWell(rig.set("source.src.url", third.url(db.name())));
      }
    }
  }

  /** MySQL's own Rewriter plugin gives the answers by which each host is known. */
  private static void mysqlIsWordedForEachHost(Rig rig) {
    Database db = rig.source;
    db.execute(
        """
        CREATE DATABASE query_rewrite;
        CREATE TABLE query_rewrite.rewrite_rules (id int AUTO_INCREMENT PRIMARY KEY, pattern varchar(5000) NOT NULL,
          pattern_database varchar(20), replacement varchar(5000) NOT NULL, enabled enum('YES', 'NO') NOT NULL DEFAULT 'YES',
          message varchar(1000), pattern_digest varchar(64), normalized_pattern varchar(100));
        INSTALL PLUGIN rewriter SONAME 'rewriter.so';
        CREATE FUNCTION load_rewrite_rules RETURNS STRING SONAME 'rewriter.so';
        SET GLOBAL binlog_row_image = MINIMAL, GLOBAL binlog_expire_logs_seconds = 3600""");
    answer(db, "SELECT @@version", "8.0.39-azure");
    db.execute("SET GLOBAL binlog_expire_logs_seconds = 0");
    assertThat(doctor(rig).out())
        .contains("after a few minutes", "Azure server's parameter binlog_expire_logs_seconds");
    db.execute(
        "SET GLOBAL binlog_expire_logs_seconds = 3600", "DELETE FROM query_rewrite.rewrite_rules");

    answer(db, "SELECT @@version", "8.4.0-google");
    assertThat(doctor(rig).out())
        .contains(
            "Cloud SQL instance's point-in-time recovery",
            "database flag binlog_row_image to FULL",
            "database flag binlog_expire_logs_seconds to 604800")
        .doesNotContain("SET PERSIST");

    answer(db, "SELECT @@basedir", "/rdsdbbin/mysql-8.4.0.R1/");
    db.execute(
        "CREATE TABLE mysql.rds_configuration (name varchar(100), value varchar(100))",
        "INSERT INTO mysql.rds_configuration VALUES ('binlog retention hours', NULL)",
        "CREATE PROCEDURE mysql.rds_set_configuration (setting text, hours int) UPDATE mysql.rds_configuration SET value = hours WHERE name = setting");
    Rig.Ended onRds = doctor(rig);
    assertThat(onRds.out())
        .contains("backup retention period", "binlog_row_image to FULL in the RDS instance's");
    cure(rig, onRds, "WARNING", "may not see how long the binlog is kept");
    assertThat(doctor(rig).out()).doesNotContain("WARNING");

    answer(
        db,
        "SELECT VARIABLE_VALUE FROM performance_schema.global_variables WHERE VARIABLE_NAME = 'aurora_version'",
        "3.08.0");
    db.execute("UPDATE mysql.rds_configuration SET value = NULL");
    Rig.Ended onAurora = doctor(rig);
    assertThat(onAurora.out())
        .contains("binlog_format to ROW in the Aurora cluster's parameter group, and reboot");
    cure(rig, onAurora, "WARNING", "deletes its binlog after a few minutes");
    assertThat(doctor(rig).out()).doesNotContain("WARNING");
    answer(db, "SELECT @@innodb_read_only", "1");
    Fixes.finding(doctor(rig), "FAULT", "An Aurora reader has no binlog");
    answer(db, "select @@version_comment limit 1", "(ProxySQL)");
    Fixes.finding(doctor(rig), "FAULT", "connection pooler: ProxySQL");
    db.execute(
        "DELETE FROM query_rewrite.rewrite_rules",
        "SELECT load_rewrite_rules()",
        "SET GLOBAL binlog_expire_logs_seconds = DEFAULT");
  }

  private static void answer(Database db, String query, String value) {
    db.execute(
        "INSERT INTO query_rewrite.rewrite_rules (pattern, replacement) VALUES (\"%s\", \"SELECT '%s'\")"
            .formatted(query, value));
    db.execute("SELECT load_rewrite_rules()");
    assertThat(db.query("SELECT message FROM query_rewrite.rewrite_rules")).containsOnly("null");
  }

  /** A test must not set this machine's clock, so the server's is set wrong, and right again. */
  private static void mysqlsClockIsCompared(Rig rig) {
    rig.source.execute("SET GLOBAL init_connect = 'SET timestamp = UNIX_TIMESTAMP() + 86400'");
    Fixes.finding(doctor(rig), "WARNING", "seconds behind the server's");
    rig.source.execute("SET GLOBAL init_connect = ''");
  }

  @Test
  void mysqlFindingsAreAllMadeInOnePassAndCured() throws IOException {
    try (Rig rig = new Rig(LocalEngine.MYSQL)) {
      Database db = rig.source;
      asNewUser(rig);
      db.execute(
          "CREATE TABLE people (id int PRIMARY KEY)",
          "CREATE TABLE pets (id int PRIMARY KEY, owner int, FOREIGN KEY (owner) REFERENCES people (id) ON DELETE CASCADE)");
      try {
        db.execute(
            "SET GLOBAL binlog_format = MIXED, GLOBAL binlog_row_image = MINIMAL, GLOBAL binlog_row_value_options = PARTIAL_JSON, GLOBAL binlog_expire_logs_seconds = 86400");
        Rig.Ended doctor = doctor(rig);
        assertThat(doctor.code()).isEqualTo(1);
        cure(
            rig,
            doctor,
            "FAULT",
            "binlog_format = MIXED",
            "binlog_row_image = MINIMAL",
            "binlog_row_value_options = PARTIAL_JSON",
            "lacks REPLICATION SLAVE, REPLICATION CLIENT, SELECT, LOCK TABLES");
        cure(rig, doctor, "WARNING", "deletes its binlog after 86400 seconds");
        doctor = doctor(rig);
        assertThat(doctor.code()).as(doctor.out()).isZero();
        assertThat(doctor.out()).containsPattern(rig.name("pets") + " +~0 +16 kB +replica");
        assertWell(rig);

        rig.set("source.src.url", db.server().url("sys"));
        cure(rig, doctor(rig), "FAULT", "names the database sys");
        assertThat(doctor(rig).code()).isZero();
      } finally {
        db.execute(
            "RESET PERSIST; SET GLOBAL binlog_format = ROW, GLOBAL binlog_row_image = FULL, GLOBAL binlog_row_value_options = '', GLOBAL binlog_expire_logs_seconds = DEFAULT");
      }
    }
  }
}
