package dev.firn.source.mysql.ddl;

import dev.firn.source.mysql.connection.BinlogPosition;
import dev.firn.source.mysql.connection.MySqlSession;
import dev.firn.source.mysql.connection.MySqlSqlText;
import java.nio.charset.StandardCharsets;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The DDL that the stream has yet to reach. It reads each stretch of the binlog once. */
final class DdlLookahead {

  private static final int EVENTS_PER_QUERY = 10_000;

  /** The session's default database, and on MariaDB its flags, such as foreign_key_checks. */
  private static final Pattern SHOWN =
      Pattern.compile("(?s)(?:use (`(?:[^`]|``)*`); )?(?:set [\\w@=, ]+; )?(.*)");

  private final MySqlSession session;
  private final NavigableMap<BinlogPosition, QueryEventStatement> statements = new TreeMap<>();
  private @Nullable BinlogPosition scanned;

  DdlLookahead(MySqlSession session) {
    this.session = session;
  }

  /**
   * Up to the binlog's present end.
   *
   * @param position the end of an event, and not before that of an earlier call
   */
  List<QueryEventStatement> ddlAfter(BinlogPosition position) {
    statements.headMap(position).clear();
    BinlogPosition next = scanned == null || position.hasReached(scanned) ? position : scanned;
    for (BinlogPosition end : session.binlogFileEnds()) {
      // Every file begins with four bytes that mark it as a binlog.
      next = next.hasReached(end.at(4)) ? next : end.at(4);
      while (!next.hasReached(end)) {
        List<BinlogPosition> ends =
            session.query(
                "SHOW BINLOG EVENTS IN ? FROM %d LIMIT %d"
                    .formatted(next.offset(), EVENTS_PER_QUERY),
                this::collectIfDdl,
                end.file());
        next = ends.isEmpty() ? end : ends.get(ends.size() - 1);
      }
    }
    scanned = next;
    return List.copyOf(statements.values());
  }

  /** Keeps an event if it is DDL, and returns where it ends. */
  private BinlogPosition collectIfDdl(ResultSet event) throws SQLException {
    BinlogPosition start = new BinlogPosition(event.getString("Log_name"), event.getLong("Pos"));
    String info =
        event.getString("Event_type").startsWith("Query")
            ? new String(event.getBytes("Info"), StandardCharsets.UTF_8)
            : "";
    Matcher shown = SHOWN.matcher(info);
    if (!info.isEmpty() && shown.matches()) {
      String database = shown.group(1) == null ? "" : MySqlSqlText.unquote(shown.group(1));
      QueryEventStatement statement =
          QueryEventStatement.of(database, shown.group(2), session.dialect().ddl());
      if (statement.isTableDdl() || statement.dropsProgram()) {
        statements.put(start, statement);
      }
    }
    if (event.getLong("End_log_pos") == 0) {
      return start; // MariaDB 11.4 gives none within a transaction, so the next query repeats it.
    }
    // An event has only the low half of the offset of its end.
    long length = Integer.toUnsignedLong((int) (event.getLong("End_log_pos") - start.offset()));
    return start.at(start.offset() + length);
  }
}
