package dev.firn.source.mysql;

import com.github.shyiko.mysql.binlog.event.EventType;
import com.github.shyiko.mysql.binlog.io.ByteArrayInputStream;
import com.github.shyiko.mysql.binlog.network.ServerException;
import dev.firn.config.SourceSettings;
import dev.firn.source.SourceException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.security.SecureRandom;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.source.SourceRecord;
import org.jspecify.annotations.Nullable;

/** The binlog's events from a bookmark on, with compressed transactions unpacked. */
final class BinlogFeed implements AutoCloseable {

  private static final int CANNOT_READ_BINLOG = 1236;
  private static final String SERVER_ID = "database.server.id";

  /** The server sends a heartbeat several times a second. */
  private static final Duration LONGEST_SILENCE = Duration.ofSeconds(20);

  private final SourceSettings settings;
  private final Duration longestSilence;
  private final DebeziumTask task;
  private final Deque<BinlogEvent> unread = new ArrayDeque<>();
  private @Nullable ByteArrayInputStream payload;
  private long lastHeard = System.nanoTime();

  private BinlogFeed(SourceSettings settings, DebeziumTask task) {
    this.settings = settings;
    this.task = task;
    // A URL that gives up on a silent server within a few seconds means this connection too.
    String millis = new DriverOptions(settings).values().getOrDefault("socketTimeout", "");
    this.longestSilence =
        millis.matches("[1-9]\\d{3}") ? Duration.ofMillis(Long.parseLong(millis)) : LONGEST_SILENCE;
  }

  /** Returns once the server has accepted the place, so that a gap shows here. */
  static BinlogFeed open(Server server, Map<String, String> route, Bookmark from, boolean byGtids) {
    return start(server, options(server.settings(), route), from, byGtids);
  }

  /** Beside a feed that stays open, and so never under a server id that the settings fix. */
  static BinlogFeed openSecond(Server server, Map<String, String> route, Bookmark from) {
    Map<String, String> options = options(server.settings(), route);
    options.put(SERVER_ID, randomServerId());
    return start(server, options, from, false);
  }

  private static BinlogFeed start(
      Server server, Map<String, String> options, Bookmark from, boolean byGtids) {
    SourceSettings settings = server.settings();
    Map<String, Object> offset = new HashMap<>();
    offset.put("file", from.position().file());
    offset.put("pos", from.position().offset());
    if (byGtids) {
      offset.put("gtids", from.gtids());
    }
    BinlogFeed feed;
    try {
      feed =
          new BinlogFeed(settings, DebeziumTask.start(new BinlogTask(settings), options, offset));
    } catch (RuntimeException e) {
      throw failure(settings, e, true);
    }
    try {
      while (feed.unread.stream().allMatch(BinlogFeed::isPreamble)) {
        feed.fetch(true);
      }
      if (!byGtids && from.fileCreated() != 0 && from.fileCreated() != feed.firstFileCreated()) {
        throw from.rewound(server);
      }
      return feed;
    } catch (RuntimeException e) {
      feed.close();
      throw e;
    }
  }

  private static Map<String, String> options(SourceSettings settings, Map<String, String> route) {
    Map<String, String> options = new HashMap<>(route);
    options.put("connector.class", "io.debezium.connector.mysql.MySqlConnector");
    options.put("topic.prefix", settings.name());
    options.put("snapshot.mode", "never");
    options.put("use.nongraceful.disconnect", "true");
    options.put(SERVER_ID, randomServerId());
    options.putAll(settings.debezium());
    options.put("binlog.buffer.size", "0");
    // Debezium insists on these, but the task makes the connections from the settings.
    options.put("database.hostname", settings.host());
    options.put("database.user", settings.user());
    options.put("database.ssl.mode", "disabled");
    return options;
  }

  /** The server ends a reader when another comes with its id, so each feed draws its own. */
  private static String randomServerId() {
    return Long.toString(new SecureRandom().nextLong(1L << 30, 1L << 31));
  }

  private static boolean isPreamble(BinlogEvent event) {
    return event.type() == EventType.ROTATE || event.type() == EventType.FORMAT_DESCRIPTION;
  }

  private long firstFileCreated() {
    return unread.stream()
        .filter(event -> event.type() == EventType.FORMAT_DESCRIPTION)
        .findFirst()
        .orElseThrow()
        .header()
        .getTimestamp();
  }

  /** Waits a moment for more events, unless some are at hand. */
  void refill() {
    if (unread.isEmpty() && payload == null) {
      fetch(false);
    }
  }

  private void fetch(boolean opening) {
    List<SourceRecord> records;
    try {
      records = task.poll();
    } catch (SourceException e) {
      throw e;
    } catch (RuntimeException e) {
      throw failure(settings, e, opening);
    }
    records.forEach(record -> unread.add((BinlogEvent) record.value()));
    if (!records.isEmpty()) {
      lastHeard = System.nanoTime();
    } else if (System.nanoTime() - lastHeard > longestSilence.toNanos()) {
      throw new SourceException(
          SourceException.Kind.OUTAGE,
          "The binlog connection of %s has been silent for %d seconds, so Firn opens it again. If that recurs, check the server and the network."
              .formatted(settings, longestSilence.toSeconds()));
    }
  }

  /** Null if none is at hand. The events of a compressed transaction follow their envelope. */
  @Nullable BinlogEvent next() {
    try {
      if (payload != null && payload.peek() != -1) {
        BinlogEvent inner = BinlogEvent.read(payload, 0);
        inner.header().setNextPosition(0);
        return inner;
      }
      closePayload();
      BinlogEvent event = unread.poll();
      if (event != null && event.type() == EventType.TRANSACTION_PAYLOAD) {
        payload = event.payload();
      }
      return event;
    } catch (IOException e) {
      throw new UncheckedIOException(
          "A compressed transaction of " + settings + " cannot be read", e);
    }
  }

  private void closePayload() throws IOException {
    if (payload != null) {
      payload.close();
      payload = null;
    }
  }

  private static SourceException failure(
      SourceSettings settings, RuntimeException failure, boolean opening) {
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      if (cause instanceof SQLException e) {
        return Server.failure(settings, e.getErrorCode(), e);
      }
      if (cause instanceof ServerException e) {
        // Later, the same code can also mean a rival with this server id. Opening again will tell.
        return opening
                && e.getErrorCode() == CANNOT_READ_BINLOG
                && !String.valueOf(e.getMessage()).contains("server_id")
            ? new SourceException(
                SourceException.Kind.GAP,
                "The server of %s cannot go on from Firn's place in its binlog (%s)."
                    .formatted(settings, e.getMessage()),
                e)
            : Server.failure(settings, e.getErrorCode(), e);
      }
    }
    if (String.valueOf(failure.getMessage()).startsWith("Error configuring")) {
      return new SourceException(
          SourceException.Kind.REFUSED,
          "Debezium refuses its options. Check source.%s.debezium.* and the capture route."
              .formatted(settings.name()),
          failure);
    }
    return Server.failure(settings, 0, failure);
  }

  @Override
  public void close() {
    task.close();
    try {
      closePayload();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
