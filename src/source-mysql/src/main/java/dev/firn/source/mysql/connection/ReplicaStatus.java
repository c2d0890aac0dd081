package dev.firn.source.mysql.connection;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What a replica says of one of its channels.
 *
 * @param columns of {@code SHOW REPLICA STATUS}, under their newer names
 */
public record ReplicaStatus(Map<String, String> columns) {
  private static final String COMMIT_ORDER =
      "SHOW GLOBAL VARIABLES WHERE Variable_name LIKE '%preserve_commit_order' AND Value = 'ON' OR Variable_name LIKE '%parallel_workers' AND Value IN ('0', '1')";

  public static List<ReplicaStatus> ofChannels(MySqlSession session) {
    return session.query(
        session.dialect().server().showReplicaStatus(session),
        row -> {
          Map<String, String> columns = new HashMap<>();
          for (int i = 1; i <= row.getMetaData().getColumnCount(); i++) {
            String label = row.getMetaData().getColumnLabel(i);
            columns.put(
                label.replace("Master", "Source").replace("Slave", "Replica"),
                Objects.toString(row.getString(i), ""));
          }
          return new ReplicaStatus(columns);
        });
  }

  /** The {@link ServerDialect#identity} of the server that it follows. */
  public String sourceId() {
    return columns.getOrDefault("Source_UUID", get("Source_Server_Id"));
  }

  private String get(String column) {
    return columns.getOrDefault(column, "");
  }

  /** All before this place in the source's binlog has been applied, and perhaps some after it. */
  public BinlogPosition applied() {
    return position(get("Relay_Source_Log_File"), Long.parseLong(get("Exec_Source_Log_Pos")));
  }

  /** Nothing after this place has been applied. */
  public BinlogPosition received() {
    return position(get("Source_Log_File"), Long.parseLong(get("Read_Source_Log_Pos")));
  }

  private static BinlogPosition position(String file, long offset) {
    return new BinlogPosition(file.isEmpty() ? "none.0" : file, offset);
  }

  /**
   * The end of the last commit that the session's snapshot sees, as the appliers store it with each
   * transaction. Empty if they may commit out of order, or the user may not see it.
   */
  Optional<BinlogPosition> lastCommit(MySqlSession session) {
    List<BinlogPosition> ends = new ArrayList<>();
    String sql = "SELECT Master_log_name, Master_log_pos FROM %s WHERE Channel_name = ?";
    Runnable read =
        () ->
            session
                .dialect()
                .server()
                .applierPositionTables()
                .forEach(
                    table ->
                        ends.addAll(
                            session.query(
                                sql.formatted(table),
                                row ->
                                    position(
                                        Objects.toString(row.getString(1), ""), row.getLong(2)),
                                get("Channel_Name"))));
    return !session.text(COMMIT_ORDER).isEmpty() && MySqlSession.errorCodeOf(read) == 0
        ? ends.stream().max(Comparator.naturalOrder())
        : Optional.empty();
  }

  /** From MariaDB 12 on, it is not a number but one of several words. */
  public static boolean isReadOnly(MySqlSession session) {
    return !session.variable("read_only").equals("OFF");
  }

  boolean isApplying() {
    return get("Replica_SQL_Running").equals("Yes");
  }

  public boolean isStopped() {
    return get("Replica_IO_Running").equals("No") || !isApplying();
  }

  /** The text of an applier's error may quote a row. */
  public String whyBehind() {
    String error = get("Last_SQL_Errno").equals("0") ? get("Last_IO_Errno") : get("Last_SQL_Errno");
    if (!error.equals("0")) {
      return "Its replication has failed with error %s: see SHOW REPLICA STATUS there."
          .formatted(error);
    } else if (isStopped()) {
      return "Its replication is stopped: run START REPLICA there.";
    } else if (!get("SQL_Delay").equals("0")) {
      return "It has a SOURCE_DELAY of %s seconds.".formatted(get("SQL_Delay"));
    }
    String seconds = get("Seconds_Behind_Source");
    return seconds.isEmpty()
        ? "It is not connected to the primary."
        : "It is %s seconds behind.".formatted(seconds);
  }

  /** Whether its filters let the table's changes through. The server tries them in this order. */
  public boolean replicates(MySqlTableName table) {
    String database = table.database();
    String name = database + "." + table.table();
    boolean hasDatabase =
        get("Replicate_Do_DB").isEmpty()
            ? !lists("Replicate_Ignore_DB", database)
            : lists("Replicate_Do_DB", database);
    if (!hasDatabase
        || List.of(get("Replicate_Rewrite_DB").split("[(),]|->", -1)).contains(database)) {
      return false;
    } else if (lists("Replicate_Do_Table", name) || lists("Replicate_Ignore_Table", name)) {
      return lists("Replicate_Do_Table", name);
    } else if (matches("Replicate_Wild_Do_Table", name)) {
      return true;
    }
    return !matches("Replicate_Wild_Ignore_Table", name)
        && (get("Replicate_Do_Table") + get("Replicate_Wild_Do_Table")).isEmpty();
  }

  private boolean lists(String filter, String name) {
    return ("," + get(filter) + ",").contains("," + name + ",");
  }

  /** The patterns are those of LIKE. */
  private boolean matches(String filter, String name) {
    StringBuilder regex = new StringBuilder("(?is)");
    for (Matcher each = Pattern.compile("\\\\?(.)").matcher(get(filter)); each.find(); ) {
      regex.append(
          switch (each.group()) {
            case "%" -> ".*";
            case "_" -> ".";
            case "," -> "|";
            default -> Pattern.quote(each.group(1));
          });
    }
    return name.matches(regex.toString());
  }
}
