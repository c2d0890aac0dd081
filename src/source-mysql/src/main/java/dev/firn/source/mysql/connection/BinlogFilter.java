package dev.firn.source.mysql.connection;

import java.util.List;

/**
 * The server's {@code binlog-do-db} and {@code binlog-ignore-db}. The first overrules the second.
 */
public record BinlogFilter(List<String> only, List<String> ignored) {

  public static final BinlogFilter NONE = new BinlogFilter(List.of(), List.of());

  public static BinlogFilter of(MySqlSession session) {
    return session.binlogStatus(
        row ->
            new BinlogFilter(
                names(row.getString("Binlog_Do_DB")), names(row.getString("Binlog_Ignore_DB"))));
  }

  private static List<String> names(String list) {
    return list.isEmpty() ? List.of() : List.of(list.split(",", -1));
  }

  /** For a database that is not logged. */
  public String advice(String database) {
    return "the server keeps its database out of the binlog. %s its configuration, and restart it."
        .formatted(
            only.isEmpty()
                ? "Remove `binlog-ignore-db=%s` from".formatted(database)
                : "Add `binlog-do-db=%s` to".formatted(database));
  }

  public boolean logs(String database) {
    return only.isEmpty() ? !ignored.contains(database) : only.contains(database);
  }
}
