package dev.firn.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import dev.firn.change.TableId;
import dev.firn.change.TableState;
import dev.firn.config.Settings;
import dev.firn.config.SourceSettings;
import dev.firn.demo.database.LocalEngine;
import dev.firn.demo.database.LocalPostgres;
import dev.firn.source.CheckupFinding;
import dev.firn.source.SourceEngine;
import dev.firn.status.PipelineStage;
import dev.firn.status.TableStatus;
import dev.firn.testing.Database;
import dev.firn.testing.Rig;
import dev.firn.testing.Servers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Local servers with each service's roles. Only setup, which connects to nothing, is given a
 * service's host name.
 */
class ManagedServicesIT {
  private static final String PUBLISHED = "SELECT tablename FROM pg_publication_tables";
  private static final String RDS_ROLES =
      """
      CREATE ROLE rds_replication; CREATE ROLE rds_superuser IN ROLE pg_monitor, pg_signal_backend ROLE admin;
      GRANT rds_replication TO rds_superuser WITH ADMIN OPTION;""";

  /** Roles belong to the whole server. */
  private static LocalPostgres server;

  @TempDir Path dir;

  @BeforeAll
  static void start(@TempDir Path home) throws IOException {
    server = LocalPostgres.start(Servers.newestPostgresBin(), home, "fsync=off");
  }

  @AfterAll
  static void stop() {
    if (server != null) {
      server.close();
    }
  }

  static Stream<Arguments> postgresServices() {
    return Stream.of(
        argumentSet(
            "RDS",
            "shop.c1.eu-west-1.rds.amazonaws.com",
            RDS_ROLES,
            "rds.logical_replication to 1 in the RDS instance's",
            "max_slot_wal_keep_size to 51200 in the RDS instance's"),
        argumentSet(
            "Aurora",
            "shop.cluster-c1.eu-west-1.rds.amazonaws.com",
            RDS_ROLES
                + "CREATE FUNCTION aurora_version() RETURNS text RETURN '18'; CREATE SCHEMA apg_plan_mgmt CREATE TABLE plans ()",
            "rds.logical_replication to 1 in the Aurora cluster's",
            "max_slot_wal_keep_size to 51200 in the Aurora cluster's"),
        argumentSet(
            "Cloud SQL",
            "1a2b.3c4d.us-central1.sql.goog.",
            "CREATE ROLE cloudsqlsuperuser CREATEROLE CREATEDB IN ROLE pg_monitor, pg_signal_backend ROLE admin",
            "flag cloudsql.logical_decoding to on",
            "flag max_slot_wal_keep_size"),
        argumentSet(
            "Azure",
            "shop.postgres.database.azure.com",
            "CREATE ROLE azure_pg_admin IN ROLE pg_monitor ROLE admin; ALTER SCHEMA public OWNER TO azure_pg_admin",
            "Azure server's parameter wal_level to logical",
            "Azure lets a slot that nothing reads fill"),
        argumentSet(
            "Neon",
            "ep-calm-1.eu-central-1.aws.neon.tech",
            """
            CREATE ROLE neon_superuser IN ROLE pg_read_all_data, pg_write_all_data ROLE admin;
            ALTER ROLE admin REPLICATION BYPASSRLS; CREATE SCHEMA neon_auth CREATE TABLE session (token text);
            CREATE ROLE cloud_admin; CREATE TABLE health_check (); ALTER TABLE health_check OWNER TO cloud_admin""",
            "Enable logical replication in the Neon project's settings",
            "Neon drops a slot that nothing has read for about 40 hours"),
        argumentSet(
            "Supabase",
            "db.abcdefghijklmnopqrst.supabase.co",
            """
            CREATE ROLE supabase_admin SUPERUSER; ALTER ROLE admin REPLICATION BYPASSRLS;
            CREATE SCHEMA auth AUTHORIZATION supabase_admin CREATE TABLE users (id int PRIMARY KEY, encrypted_password text);
            CREATE SCHEMA vault AUTHORIZATION supabase_admin CREATE TABLE secrets (secret text);
            ALTER TABLE orders ENABLE ROW LEVEL SECURITY""",
            "Supabase has that already",
            "supabase postgres-config update"));
  }

  @ParameterizedTest
  @MethodSource("postgresServices")
  void postgresIsSetUpByTheServicesAdministrator(
      String host, String service, String inScript, String warning) throws Exception {
    try (Rig rig = new Rig(new Database(server))) {
      Database db = rig.source;
      String firn = db.name();
      db.execute(
          """
          CREATE ROLE admin LOGIN CREATEROLE CREATEDB PASSWORD 'pw'; ALTER DATABASE %s OWNER TO admin;
          SET ROLE admin; CREATE TABLE orders (id int PRIMARY KEY); INSERT INTO orders VALUES (1); RESET ROLE"""
              .formatted(firn),
          service);
      try (Connection admin = connect("postgresql", db, "admin")) {
        String script = setup(rig, "postgresql", host);
        assertThat(script).contains(inScript);
        Database.send(admin, script);
        if (service.contains("rds_replication")) {
          // Amazon's server takes the membership for the attribute.
          assertThat(findings(rig)).noneMatch(CheckupFinding::fault);
          db.execute("ALTER ROLE %s REPLICATION".formatted(firn));
        } else if (!service.contains("REPLICATION")) {
          CheckupFinding lacks = findings(rig).get(0);
          assertThat(lacks.text()).contains("give its own role REPLICATION");
          // These services let the administrator do that itself.
          db.execute("ALTER ROLE admin REPLICATION");
          Database.send(admin, lacks.steps().get(0));
        }
        assertThat(findings(rig))
            .noneMatch(CheckupFinding::fault)
            .singleElement()
            .asString()
            .contains(warning)
            .doesNotContain("ALTER SYSTEM");

        rig.start(PipelineStage.CAPTURE);
        Rig.eventually(() -> assertThat(rig.captured("orders").records()).isEqualTo(1));
        Database.send(admin, "INSERT INTO orders VALUES (2)");
        Rig.eventually(() -> assertThat(rig.captured("orders").records()).isEqualTo(2));
        assertThat(db.query(PUBLISHED)).containsExactly("orders");
        assertThat(rig.status().tables())
            .extracting(TableStatus::table)
            .containsExactly(rig.name("orders"));

        if (service.contains("supabase_admin")) {
          Database.send(
              admin,
              "CREATE TABLE later (id int PRIMARY KEY); ALTER TABLE later ENABLE ROW LEVEL SECURITY");
          Rig.eventually(() -> assertThat(db.query(PUBLISHED)).contains("later"));
          assertThat(doctor(rig.set("source.src.tables", "*, auth.users")).out())
              .contains("src.auth.users")
              .doesNotContain(".secrets");
          assertOnlyWhatIsSupabasesAndNotYetCopiedIsSkipped(rig);
        }
      } finally {
        rig.stop();
        // Another name does as well as dropping, for which each would have to own nothing.
        for (String role :
            db.query("SELECT rolname FROM pg_roles WHERE rolname !~ '^(pg_|postgres$|own)'")) {
          db.execute("ALTER ROLE %2$s RENAME TO %1$s_%2$s".formatted(firn, role));
        }
      }
    }
  }

  private static void assertOnlyWhatIsSupabasesAndNotYetCopiedIsSkipped(Rig rig) {
    Database db = rig.source;
    rig.stop();
    db.execute(
        """
        CREATE SCHEMA storage CREATE TABLE own (id int PRIMARY KEY); CREATE TABLE health_check ();
        ALTER ROLE %s SUPERUSER; INSERT INTO auth.users VALUES (1)"""
            .formatted(db.name()));
    TableId users = new TableId("src", "auth", "users");
    Supplier<Map<TableId, TableState>> captured =
        () -> rig.buffer().state().checkpoint().orElseThrow().tables();
    rig.start(PipelineStage.CAPTURE);
    Rig.eventually(() -> assertThat(captured.get().get(users).records()).isEqualTo(1));
    rig.stop();

    // As release 0.1.0 leaves it, whose * selected every table.
    rig.set("source.src.tables", "*").start(PipelineStage.CAPTURE);
    db.execute("CREATE TABLE last (id int PRIMARY KEY)");
    Rig.eventually(() -> assertThat(captured.get()).containsKey(rig.id("last")));
    db.execute("INSERT INTO auth.users VALUES (2)");
    Rig.eventually(() -> assertThat(captured.get().get(users).records()).isEqualTo(2));
    assertThat(captured.get().keySet())
        .extracting(TableId::table)
        .containsExactlyInAnyOrder("orders", "later", "last", "users", "own", "health_check");
  }

  @Test
  void anAuroraReaderAndATimeoutForIdleSlotsAreNamed() throws IOException {
    try (Rig rig = new Rig(new Database(server))) {
      rig.source.execute("CREATE FUNCTION aurora_version() RETURNS text RETURN '18'");
      try (LocalPostgres reader =
          server.startStandby(dir.resolve("reader"), "idle_replication_slot_timeout=1d")) {
        String url = reader.url(rig.source.name());
        Rig.Ended doctor = doctor(rig.set("source.src.replica-url", url));
        Fixes.finding(doctor, "FAULT", "does not show how far");

        doctor = doctor(rig.set("source.src.replica-url", "").set("source.src.url", url));
        Fixes.finding(doctor, "FAULT", "is an Aurora reader");
        Fixes.finding(doctor, "WARNING", "a slot that nothing has read for 1d");
        rig.start(PipelineStage.CAPTURE);
        Rig.eventually(
            () -> assertThat(rig.problem(PipelineStage.CAPTURE)).contains("writer endpoint"));
        rig.stop();
      }
    }
  }

  /** The administrators of RDS, Aurora, Cloud SQL and Azure have all of these, and no SUPER. */
  @Test
  void mysqlIsSetUpWithoutSuperAndHeartbeatsCostNoRead() throws Exception {
    try (Rig rig = new Rig(LocalEngine.MYSQL)) {
      Database db = rig.source;
      String administrator = db.name() + "_admin";
      db.execute(
          """
          CREATE USER %1$s IDENTIFIED BY 'pw';
          GRANT SELECT, INSERT, UPDATE, DELETE, CREATE, DROP, ALTER, LOCK TABLES, CREATE USER,
            REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO %1$s WITH GRANT OPTION;
          CREATE TABLE orders (id int PRIMARY KEY); INSERT INTO orders VALUES (1);
          CREATE TABLE mysql.rds_configuration (name text, value text);
          CREATE TABLE mysql.rds_heartbeat2 (id int PRIMARY KEY, value bigint)"""
              .formatted(administrator));
      try (Connection admin = connect("mysql", db, administrator)) {
        assertThat(setup(rig, "mysql", "shop.mysql.database.azure.com"))
            .contains("binlog_expire_logs_seconds = 604800");
        assertThat(setup(rig, "mysql", "1a2b.3c4d.us-central1.sql.goog"))
            .contains("point-in-time recovery");
        String script = setup(rig, "mysql", "shop.c1.eu-west-1.rds.amazonaws.com");
        assertThat(script).contains("GRANT SELECT ON mysql.rds_configuration");
        for (String statement : script.replaceAll("(?m)^--.*", "").strip().split(";\\s*", 0)) {
          Database.send(admin, statement);
        }
        assertThat(doctor(rig).out()).contains("0 faults, 0 warnings.");

        rig.load();
        db.execute(
            """
            SET binlog_format = STATEMENT; USE mysql;
            INSERT INTO mysql.rds_heartbeat2 (id, value) VALUES (1, 7) ON DUPLICATE KEY UPDATE value = 7;
            SET binlog_format = ROW; USE %s; INSERT INTO orders VALUES (2)"""
                .formatted(db.name()));
        rig.assertExact();
        assertThat(rig.captured("orders").records()).isEqualTo(2);
        rig.stop();
      } finally {
        db.execute("DROP TABLE mysql.rds_configuration, mysql.rds_heartbeat2");
      }
    }
  }

  @ParameterizedTest
  @CsvSource({
    "postgresql://shop.proxy-c1.eu-west-1.rds.amazonaws.com/shop, RDS Proxy",
    "mysql://ro.endpoint.proxy-c1.eu-west-1.rds.amazonaws.com/shop, RDS Proxy",
    "postgresql://1a2b.3c4d.us-central1.sql.goog:6432/shop, Cloud SQL's managed pool",
    "postgresql://shop.postgres.database.azure.com:6432/shop, Azure's PgBouncer",
    "postgresql://ep-calm-1-pooler.eu-central-1.aws.neon.tech/shop, without -pooler",
    "postgresql://firn.abc@aws-0-eu-west-1.pooler.supabase.com/postgres, Supavisor",
    "postgresql://db.abc.supabase.co:6543/postgres, db.PROJECT.supabase.co:5432"
  })
  void setupNamesAServicesPooler(String url, String words) {
    Rig.Ended setup = setup(dir.resolve("setup"), "firn", url);
    assertThat(setup.code()).isNotZero();
    assertThat(setup.err()).contains("connection pooler", words);
    assertThat(dir).isEmptyDirectory();
  }

  @Test
  void pgBouncerIsNamedInEitherModeAndKeepsNoSettingOfFirns() throws Exception {
    try (Rig rig = new Rig(new Database(server));
        PgBouncer pooler = new PgBouncer(rig.source, dir)) {
      rig.source.execute("CREATE TABLE t (id int PRIMARY KEY)");
      for (String mode : List.of("session", "transaction")) {
        rig.set("source.src.url", pooler.url(mode));
        // The first of these gets a new session of the server's, and the second a used one.
        assertThat(findings(rig).toString())
            .contains("connection pooler: PgBouncer or one like it. ");
        assertThat(rig.firn("verify").err()).contains("connection pooler");
      }
      rig.start(PipelineStage.CAPTURE);
      Rig.eventually(
          () -> assertThat(rig.problem(PipelineStage.CAPTURE)).contains("connection pooler"));
      rig.stop();
      assertThat(rig.source.query("SELECT pubname FROM pg_publication")).isEmpty();
      try (Connection other = pooler.connect("transaction")) {
        assertThat(Database.rows(other, "SHOW row_security")).containsExactly("on");
      }

      Fixes.finding(
          doctor(rig.set("source.src.user", "unlisted")),
          "FAULT",
          "PgBouncer or one like it, which said");
    }
  }

  /** Returns the script, and has the rig log in as the user that it makes. */
  private String setup(Rig rig, String scheme, String host) throws IOException {
    String name = rig.source.name();
    Path files = dir.resolve(host);
    Rig.Ended setup = setup(files, name, "%s://%s/%s".formatted(scheme, host, name));
    assertThat(setup.code()).as(setup.err()).isZero();
    rig.set("source.src.user", name)
        .set(
            "source.src.password", Files.readString(files.resolve("secrets/src.password")).strip());
    return Files.readString(files.resolve("secrets/" + scheme + ".sql"));
  }

  private static Rig.Ended setup(Path files, String name, String url) {
    return Rig.command(
        "setup",
        "--dir=" + files,
        "--name=" + name,
        "--source=" + url,
        "--source-name=src",
        "--snowflake=http://127.0.0.1:1",
        "--database=ANALYTICS");
  }

  /** What doctor says of the source. */
  private static List<CheckupFinding> findings(Rig rig) {
    SourceSettings source = Settings.of(rig.settings()).source("src");
    return SourceEngine.of(source).orElseThrow().checkup(source, List.of(source)).findings();
  }

  private static Rig.Ended doctor(Rig rig) {
    return rig.firn("doctor", "--no-trial");
  }

  private static Connection connect(String scheme, Database db, String user) throws SQLException {
    return DriverManager.getConnection(
        "jdbc:%s://127.0.0.1:%d/%s".formatted(scheme, db.server().port(), db.name()), user, "pw");
  }
}
