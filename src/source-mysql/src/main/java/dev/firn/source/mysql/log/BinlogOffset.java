package dev.firn.source.mysql.log;

import dev.firn.source.SourceException;
import dev.firn.source.mysql.connection.BinlogPosition;
import dev.firn.source.mysql.connection.MySqlSession;
import java.util.List;
import java.util.Map;

/**
 * Where the stream resumes.
 *
 * @param server the identity of the server whose binlog the position is in; empty if only the GTIDs
 *     hold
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
    String server = identity(session);
    BinlogDialect.End end = session.dialect().binlog().end(session);
    return new BinlogOffset(server, end.position(), 0, end.gtids(), Map.of());
  }

  static String identity(MySqlSession session) {
    return session.dialect().server().identity(session);
  }

  /** Whether the server can be asked for all that a set of GTIDs lacks. */
  boolean allowsGtids(MySqlSession session) {
    return !gtids.isEmpty() && session.dialect().binlog().findsGtids(session);
  }

  /**
   * Makes sure that the server's binlog goes on from here.
   *
   * @return true if the position has to be found by GTIDs, because the file is not on this server
   */
  boolean locate(MySqlSession session) {
    boolean sameServer = server.equals(identity(session));
    if (sameServer && isInItsFiles(session)) {
      return false;
    }
    BinlogDialect dialect = session.dialect().binlog();
    String missing = dialect.notExecuted(gtids, session);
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
    String purged = dialect.purgedBeyond(gtids, session);
    if (!purged.isEmpty()) {
      throw gap(
          session,
          "has purged from its binlog transactions that Firn has not read (" + purged + ")");
    }
    for (String transaction : partial.keySet()) {
      if (!dialect.isGtid(transaction) || !dialect.notExecuted(transaction, session).isEmpty()) {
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
}
