package dev.firn.source.postgres.admin;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.config.Settings;
import dev.firn.demo.database.LocalEngine;
import dev.firn.testing.Database;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLWarning;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class PostgresSetupScriptIT {

  private static final String PUBLISHED =
      "SELECT tablename FROM pg_publication_tables WHERE pubname = 'firn_src'";

  @Test
  void anAdministratorWhoIsNoSuperuserCanRunItTwice() throws SQLException {
    try (Database db = Database.of(LocalEngine.POSTGRES)) {
      String name = db.name();
      db.execute(
          """
          CREATE ROLE %1$s_admin CREATEROLE REPLICATION; ALTER DATABASE %1$s OWNER TO %1$s_admin;
          SET ROLE %1$s_admin; CREATE ROLE "%1$s App"; RESET ROLE;
          CREATE SCHEMA sales AUTHORIZATION "%1$s App"; CREATE SCHEMA aside AUTHORIZATION "%1$s App";
          SET ROLE "%1$s App";
          CREATE TABLE sales.orders (id int PRIMARY KEY); CREATE TABLE sales.keyless (n int);
          CREATE TABLE aside.child (PRIMARY KEY (id)) INHERITS (sales.orders); CREATE TABLE aside.other (id int PRIMARY KEY);
          RESET ROLE;
          CREATE TABLE superusers (id int PRIMARY KEY);
          CREATE TABLE extensions (id int PRIMARY KEY); ALTER TABLE extensions OWNER TO "%1$s App";
          ALTER EXTENSION plpgsql ADD TABLE extensions"""
              .formatted(name));
      db.execute(
          "CREATE TABLE sales.coded (code text NOT NULL UNIQUE); ALTER TABLE sales.coded OWNER TO \"%s App\""
              .formatted(name));

      assertThat(runAsAdministrator(db))
          .anyMatch(said -> said.contains("What postgres owns"))
          .anyMatch(said -> said.contains("stays a member of \"%s App\"".formatted(name)))
          .filteredOn(said -> said.contains("USING INDEX"))
          .singleElement()
          .asString()
          .endsWith("ALTER TABLE sales.coded REPLICA IDENTITY USING INDEX coded_code_key;");
      assertThat(db.query(PUBLISHED)).containsExactlyInAnyOrder("orders", "child");
      assertThat(db.query(PUBLISHED.replace("_src", "_src-inserts")))
          .containsExactlyInAnyOrder("keyless", "coded");

      db.execute(
          "SET ROLE \"%s App\"; CREATE TABLE sales.later (id int PRIMARY KEY); RESET ROLE"
              .formatted(name));
      assertThat(
              db.query(
                  "SELECT relname FROM pg_class WHERE relkind = 'r' AND oid > 16383 AND has_table_privilege('%1$s', oid, 'SELECT') AND has_schema_privilege('%1$s', relnamespace, 'USAGE')"
                      .formatted(name)))
          .containsExactlyInAnyOrder("orders", "keyless", "coded", "later");

      List<String> said = runAsAdministrator(db);
      assertThat(db.query(PUBLISHED)).containsExactlyInAnyOrder("orders", "child", "later");
      // Before PostgreSQL 16, only a superuser or a host's own role can give this right.
      boolean replicates =
          db.query("SELECT rolreplication FROM pg_roles WHERE rolname = '%s'".formatted(name))
              .contains("t");
      assertThat(said.stream().anyMatch(line -> line.endsWith("REPLICATION;")))
          .isNotEqualTo(replicates);
    }
  }

  @Test
  void theAdministratorDoesNotStayInARoleThatLogsInThroughIam() {
    try (Database db = Database.of(LocalEngine.POSTGRES)) {
      ScriptedDatabase scripted = ScriptedDatabase.of(db, "SELECT");
      db.execute("CREATE ROLE rds_iam; GRANT rds_iam TO %s_app".formatted(db.name()));
      scripted.asApplication("CREATE TABLE t (id int PRIMARY KEY)");
      scripted.runScript();

      assertThat(scripted.published()).containsExactly("t");
      assertThat(
              db.query(
                  "SELECT pg_has_role('%1$s_admin', '%1$s_app', 'USAGE')".formatted(db.name())))
          .containsExactly("f");
    }
  }

  @Test
  void onlyNeonGetsThePasswordItself() throws SQLException {
    assertThat(script("firn@db.example.com")).contains("SCRAM-SHA-256$").doesNotContain("cret");
    assertThat(script("firn@ep-calm-1.eu-central-1.aws.neon.tech"))
        .contains("PASSWORD 'se''cret$firn$'", "DO $firnn$")
        .doesNotContain("SCRAM");
  }

  /** Returns the server's notices and warnings. */
  private static List<String> runAsAdministrator(Database db) throws SQLException {
    try (Connection admin = db.connect();
        Statement statement = admin.createStatement()) {
      statement.setEscapeProcessing(false);
      statement.execute("SET SESSION AUTHORIZATION " + db.name() + "_admin");
      statement.execute(script(db.name() + "@localhost"));
      List<String> said = new ArrayList<>();
      for (SQLWarning each = statement.getWarnings(); each != null; each = each.getNextWarning()) {
        said.add(each.getMessage());
      }
      return said;
    }
  }

  private static String script(String address) throws SQLException {
    return PostgresSetupScript.of(
        Settings.of(Map.of("source.src.url", "postgresql://" + address + "/shop")).source("src"),
        List.of("public", "sales"),
        "se'cret$firn$");
  }
}
