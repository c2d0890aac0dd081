package dev.firn.status.cost;

import dev.firn.snowflake.SnowflakeFault;
import dev.firn.snowflake.sql.SnowflakeSession;
import dev.firn.snowflake.sql.Sql;
import java.sql.SQLException;
import java.util.Set;
import java.util.TreeSet;

/** The warehouse that {@code snowflake.suspend} says is Firn's alone. Nothing here wakes it. */
public record DedicatedWarehouse(SnowflakeSession session, String name) {
  private static final int ALREADY_SUSPENDED = 90064;

  /** The roles and users that are granted its use, apart from the session's role. */
  public Set<String> otherUsers() throws SQLException {
    Set<String> grantees = new TreeSet<>();
    session.forEachRow(
        "SHOW GRANTS ON WAREHOUSE " + Sql.name(name),
        grant -> {
          if (grant.getString("privilege").equals("USAGE")) {
            grantees.add(grant.getString("grantee_name"));
          }
        });
    grantees.remove(session.queryOne("SELECT CURRENT_ROLE()", row -> row.getString(1)));
    return grantees;
  }

  /** Why it is not suspended, with the fix. */
  public String sharedWith(Set<String> others) {
    return "The warehouse %s is also granted to %s, so Firn does not suspend it. Give Firn a warehouse of its own, or set snowflake.suspend = false."
        .formatted(name, String.join(", ", others));
  }

  public static String failure(SQLException cause) {
    return "The warehouse could not be suspended (%s). Check that snowflake.role has OPERATE on it, or set snowflake.suspend = false."
        .formatted(SnowflakeFault.quote(cause));
  }

  /** Returns whether it did. A statement that starts just then runs to its end. */
  public boolean suspendIfIdle() throws SQLException {
    if (!isIdle()) {
      return false;
    }
    try {
      session.execute("ALTER WAREHOUSE " + Sql.name(name) + " SUSPEND");
      return true;
    } catch (SQLException e) {
      if (e.getErrorCode() != ALREADY_SUSPENDED) {
        throw e;
      }
      return false;
    }
  }

  private boolean isIdle() throws SQLException {
    return session
        .query(
            "SHOW WAREHOUSES LIKE " + Sql.text(name),
            row ->
                row.getString("name").equals(name)
                    && row.getString("state").equals("STARTED")
                    && row.getLong("running") + row.getLong("queued") == 0
                    && Boolean.parseBoolean(row.getString("auto_resume")))
        .contains(true);
  }
}
