package dev.firn.bench;

import java.lang.management.ManagementFactory;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import org.postgresql.PGConnection;
import org.postgresql.copy.CopyOut;

/** Reads a table on one connection and throws the rows away: the limit of any one reader. */
final class BareRead {
  private BareRead() {}

  static String label(Dataset data) {
    return data.database().isPostgres() ? "COPY TO STDOUT" : "streamed SELECT";
  }

  static TimedWork time(Dataset data) throws SQLException {
    try (Connection connection = data.database().connect()) {
      long cpu = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
      long start = System.nanoTime();
      String table = data.table().name();
      long rows =
          connection instanceof PGConnection postgres
              ? copy(postgres, table)
              : select(connection, table);
      return new TimedWork(
          rows,
          (System.nanoTime() - start) / 1e9,
          (ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() - cpu) / 1e9,
          0,
          0);
    }
  }

  private static long copy(PGConnection connection, String table) throws SQLException {
    CopyOut copy = connection.getCopyAPI().copyOut("COPY " + table + " TO STDOUT");
    long rows = 0;
    while (copy.readFromCopy() != null) {
      rows++;
    }
    return rows;
  }

  private static long select(Connection connection, String table) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.setFetchSize(Integer.MIN_VALUE);
      try (ResultSet result = statement.executeQuery("SELECT * FROM " + table)) {
        long rows = 0;
        while (result.next()) {
          rows++;
        }
        return rows;
      }
    }
  }
}
