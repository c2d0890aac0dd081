package dev.firn.bench;

import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Properties;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyOut;

/** Reads a table as fast as its driver can, and counts the rows. */
final class BareRead {
  private BareRead() {}

  public static void main(String[] arguments) throws Exception {
    MappedCounter tally = new MappedCounter(Path.of(arguments[0]));
    Properties options = tally.options();
    String table = options.getProperty("table");
    try (Connection connection =
        DriverManager.getConnection(
            options.getProperty("url"),
            options.getProperty("user"),
            options.getProperty("password"))) {
      if (connection instanceof PGConnection postgres) {
        CopyOut copy = postgres.getCopyAPI().copyOut("COPY " + table + " TO STDOUT");
        while (copy.readFromCopy() != null) {
          tally.add(1);
        }
      } else {
        select(connection, table, tally);
      }
      // Its CPU time can be read only while it lives.
      Thread.sleep(Stopwatch.SAMPLE.toMillis());
    }
  }

  private static void select(Connection connection, String table, MappedCounter tally)
      throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.setFetchSize(Integer.MIN_VALUE);
      try (ResultSet rows = statement.executeQuery("SELECT * FROM " + table)) {
        while (rows.next()) {
          tally.add(1);
        }
      }
    }
  }
}
