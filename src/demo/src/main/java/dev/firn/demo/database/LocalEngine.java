package dev.firn.demo.database;

import java.io.IOException;
import java.nio.file.Path;

/** The databases of which the demo can start a throwaway server, and where their SQL differs. */
@SuppressWarnings("ImmutableEnumChecker") // A method reference has no state.
public enum LocalEngine {
  POSTGRES("PostgreSQL", LocalPostgres::start, "timestamptz", "ANALYZE %s"),
  MYSQL("MySQL", LocalMySql::start, "timestamp(6)", "ANALYZE TABLE %s"),
  MARIADB("MariaDB", LocalMariaDb::start, "timestamp(6)", "ANALYZE TABLE %s");

  private interface Starter {
    LocalDatabase start(Path dir) throws IOException;
  }

  public final String displayName;
  public final String instantType;

  /** Updates the statistics of a list of tables. */
  public final String analyze;

  private final Starter starter;

  LocalEngine(String displayName, Starter starter, String instantType, String analyze) {
    this.displayName = displayName;
    this.starter = starter;
    this.instantType = instantType;
    this.analyze = analyze;
  }

  public LocalDatabase start(Path dir) throws IOException {
    return starter.start(dir);
  }
}
