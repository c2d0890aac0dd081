package dev.firn.source.mysql.log;

import dev.firn.source.SourceException;
import dev.firn.source.mysql.connection.BinlogPosition;
import dev.firn.source.mysql.connection.MySqlSession;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * Where the stream resumes.
 *
 * @param server the {@code server_uuid} of the server whose binlog the position is in
 * @param position one between transactions
 * @param fileCreated when that file was begun, which tells it from a later one of its name; 0 if
 *     unknown
 * @param gtids the transactions that have been delivered whole
 * @param partial for each transaction that has been delivered in part, how many rows of each table.
 *     Unlike offsets and event numbers, these are the same in a replica's binlog
 */
public record BinlogOffset(
    String server,
    BinlogPosition position,
    long fileCreated,
    String gtids,
    Map<String, Map<String, Long>> partial) {

  static final String STATE_KEY = "mysql/position";

  /** The present end of the binlog. */
  static BinlogOffset now(MySqlSession session) {
    String uuid = uuid(session);
    return session.binlogStatus(
        row ->
            new BinlogOffset(
                uuid,
                new BinlogPosition(row.getString("File"), row.getLong("Position")),
                0,
                untagged(row.getString("Executed_Gtid_Set")),
                Map.of()));
  }

  static String uuid(MySqlSession session) {
    return session.text("SELECT @@server_uuid");
  }

  /** Whether the server can be asked for all that a set of GTIDs lacks. */
  boolean allowsGtids(MySqlSession session) {
    String executed = session.text("SELECT @@global.gtid_executed").replace("\n", "");
    return !gtids.isEmpty()
        && session.text("SELECT @@global.gtid_mode").equals("ON")
        && untagged(executed).equals(executed);
  }

  /**
   * Makes sure that the server's binlog goes on from here.
   *
   * @return true if the position has to be found by GTIDs, because the file is not on this server
   */
  boolean locate(MySqlSession session) {
    boolean sameServer = server.equals(uuid(session));
    if (sameServer && isInItsFiles(session)) {
      return false;
    }
    String executed = session.text("SELECT @@global.gtid_executed");
    String missing = subtract(gtids, executed, session);
    if (!missing.isEmpty()) {
      throw gap(
          session,
          "lacks transactions that Firn has read (%s): it was restored to an earlier point, or replaced by another server or by a replica that is behind"
              .formatted(missing));
    }
    if (!allowsGtids(session)) {
      throw gap(
          session,
          sameServer
              ? "has purged the binlog " + position.file() + ", which Firn still needs"
              : "is another than the one whose binlog Firn was reading, and there are no GTIDs to find the place by");
    }
    String purged = subtract(session.text("SELECT @@global.gtid_purged"), gtids, session);
    if (!purged.isEmpty()) {
      throw gap(
          session,
          "has purged from its binlog transactions that Firn has not read (" + purged + ")");
    }
    for (String transaction : partial.keySet()) {
      if (!isGtid(transaction) || !subtract(transaction, executed, session).isEmpty()) {
        throw gap(
            session, "lacks the transaction " + transaction + ", of which Firn has read a part");
      }
    }
    return true;
  }

  /** False if the file has been purged. */
  private boolean isInItsFiles(MySqlSession session) {
    List<BinlogPosition> ends = session.binlogFileEnds();
    if (!position.hasReached(ends.get(0).at(0))) {
      return false;
    }
    if (ends.stream()
        .noneMatch(end -> end.file().equals(position.file()) && end.hasReached(position))) {
      throw rewound(session);
    }
    return true;
  }

  SourceException rewound(MySqlSession session) {
    return gap(
        session,
        "no longer has the binlog that Firn read up to %s: it was reset, or restored to an earlier point"
            .formatted(position));
  }

  public static boolean isGtid(String transaction) {
    return transaction.matches("[0-9a-f-]{36}:\\d+");
  }

  private static SourceException gap(MySqlSession session, String what) {
    return SourceException.gap("The server of " + session.settings() + " " + what + ".");
  }

  private static String subtract(String set, String other, MySqlSession session) {
    return session.text("SELECT GTID_SUBTRACT(?, ?)", set, other).replace("\n", "");
  }

  /** Firn does not track the GTIDs that have a tag, as they can since MySQL 8.3. */
  private static String untagged(String gtids) {
    return Arrays.stream(gtids.replace("\n", "").split(",", -1))
        .map(set -> set.replaceFirst(":[A-Za-z_].*", ""))
        .filter(set -> set.contains(":"))
        .collect(Collectors.joining(","));
  }
}
