package dev.firn.source.postgres.admin;

import dev.firn.config.Settings;
import dev.firn.config.SourceSettings;
import dev.firn.testing.Database;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;

/**
 * A database whose tables an application's role owns, prepared by the script of {@code firn setup}
 * under an administrator who is no superuser. Firn's user has the database's name.
 */
public record ScriptedDatabase(Database db) {
  public static final String PASSWORD = "pw";

  /** The application's role makes the tables, and then the script runs. */
  public static ScriptedDatabase of(Database db, String tables) {
    db.execute(
        """
        CREATE ROLE %1$s_admin CREATEROLE REPLICATION; ALTER DATABASE %1$s OWNER TO %1$s_admin;
        ALTER SCHEMA public OWNER TO %1$s_admin;
        SET ROLE %1$s_admin; CREATE ROLE %1$s_app; GRANT CREATE ON SCHEMA public TO %1$s_app; RESET ROLE"""
            .formatted(db.name()));
    ScriptedDatabase scripted = new ScriptedDatabase(db);
    scripted.asApplication(tables);
    scripted.runScript();
    // Before PostgreSQL 16, only a superuser or a host's own role can give this right.
    db.execute("ALTER ROLE %s REPLICATION".formatted(db.name()));
    return scripted;
  }

  public void runScript() {
    as(db.name() + "_admin", PostgresSetupScript.of(settings(), List.of("public"), PASSWORD));
  }

  public SourceSettings settings() {
    Map<String, String> settings = db.settings();
    settings.putAll(Map.of("source.src.user", db.name(), "source.src.password", PASSWORD));
    return Settings.of(settings).source("src");
  }

  public void asApplication(String sql) {
    as(db.name() + "_app", sql);
  }

  /** In a session of its own, whose end has the server count its writes at once. */
  void as(String role, String sql) {
    try (Connection session = db.connect()) {
      Database.send(session, "SET SESSION AUTHORIZATION " + role);
      Database.send(session, sql);
    } catch (SQLException e) {
      throw new IllegalStateException(e.getMessage(), e);
    }
  }

  /** Each table, with "-inserts" after it where that publication has it. */
  public List<String> published() {
    return db.query(
        "SELECT concat(tablename, substring(pubname FROM '-inserts')) FROM pg_publication_tables ORDER BY 1");
  }
}
