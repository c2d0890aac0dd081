package dev.firn.warehouse;

import dev.firn.snowflake.SnowflakeAccount;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import org.jspecify.annotations.Nullable;

/** A loader's session for DDL, opened when it is needed. Not safe for several threads. */
public final class LoadSession {
  private final SnowflakeAccount account;
  private final String pipelineName;
  private @Nullable Connection connection;

  public LoadSession(SnowflakeAccount account, String pipelineName) {
    this.account = account;
    this.pipelineName = pipelineName;
  }

  public Statement createStatement() throws SQLException {
    if (connection == null) {
      connection = account.connect(pipelineName + ":load");
    }
    return connection.createStatement();
  }

  /** The next statement logs in again. */
  public void disconnect() {
    try {
      if (connection != null) {
        connection.close();
      }
    } catch (SQLException alreadyBroken) {
      // There is nothing left to release.
    } finally {
      connection = null;
    }
  }
}
