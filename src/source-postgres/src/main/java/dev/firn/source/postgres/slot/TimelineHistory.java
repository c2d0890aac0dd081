package dev.firn.source.postgres.slot;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.firn.source.SourceException;
import dev.firn.source.postgres.connection.PostgresSession;
import dev.firn.source.postgres.slot.WalOffset.Timeline;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import org.postgresql.replication.LogSequenceNumber;

/**
 * The promotions that led to a server's log. After one, the same LSN can stand for different
 * changes on two servers.
 *
 * @param timelines from the oldest to the server's own
 */
record TimelineHistory(List<Timeline> timelines) {
  /** Without the ancestors where the server has lost their file, or does not hand it out. */
  static TimelineHistory read(PostgresSession replication, long current) {
    try {
      return parse(
          current,
          current == 1
              ? ""
              : replication.queryOne(
                  "TIMELINE_HISTORY " + current, row -> new String(row.getBytes(2), ISO_8859_1)));
    } catch (SourceException e) {
      if (!replication.isConnected()) {
        throw e;
      }
      return parse(current, "");
    }
  }

  /** Each line of the file has an ancestor, the LSN at which that was left, and a reason. */
  static TimelineHistory parse(long current, String file) {
    List<Timeline> timelines = new ArrayList<>();
    long begin = 0;
    for (String line :
        file.lines().map(String::strip).filter(text -> text.matches("(?s)[0-9].*")).toList()) {
      String[] fields = line.split("\\s+", 3);
      timelines.add(new Timeline(Long.parseLong(fields[0]), begin));
      begin = LogSequenceNumber.valueOf(fields[1]).asLong();
    }
    timelines.add(new Timeline(current, begin));
    return new TimelineHistory(timelines);
  }

  Timeline current() {
    return timelines.get(timelines.size() - 1);
  }

  /** The LSN up to which this server's log is that timeline's. Empty if it was never on it. */
  OptionalLong sharedWith(Timeline other) {
    long end = Long.MAX_VALUE;
    for (int i = timelines.size() - 1; i >= 0; i--) {
      if (timelines.get(i).mayBe(other)) {
        return OptionalLong.of(end);
      }
      end = timelines.get(i).begin();
    }
    return OptionalLong.empty();
  }
}
