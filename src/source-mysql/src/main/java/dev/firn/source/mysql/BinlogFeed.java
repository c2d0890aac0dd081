package dev.firn.source.mysql;

import com.github.shyiko.mysql.binlog.event.EventType;
import com.github.shyiko.mysql.binlog.io.ByteArrayInputStream;
import com.github.shyiko.mysql.binlog.network.ServerException;
import dev.firn.config.SourceSettings;
import dev.firn.source.SourceException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.commons.io.IOUtils;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.jspecify.annotations.Nullable;

/** The binlog's events from a bookmark on, with compressed transactions unpacked. */
final class BinlogFeed implements AutoCloseable {

  private static final int CANNOT_READ_BINLOG = 1236;

  /** The server sends a heartbeat several times a second. */
  private static final Duration LONGEST_SILENCE = Duration.ofSeconds(20);

  private final SourceSettings settings;
  private final Duration longestSilence;
  private final BinlogConnection connection;
  private final Deque<BinlogEvent> unread = new ArrayDeque<>();
  private @Nullable ByteArrayInputStream payload;
  private long lastHeard = System.nanoTime();

  private BinlogFeed(SourceSettings settings, BinlogConnection connection) {
    this.settings = settings;
    this.connection = connection;
    // A URL that gives up on a silent server within a few seconds means this connection too.
    String millis = new DriverOptions(settings).values().getOrDefault("socketTimeout", "");
    this.longestSilence =
        millis.matches("[1-9]\\d{3}") ? Duration.ofMillis(Long.parseLong(millis)) : LONGEST_SILENCE;
  }

  /** Returns once the server has accepted the place, so that a gap shows here. */
  static BinlogFeed open(Server server, Map<String, String> route, Bookmark from, boolean byGtids) {
    Map<String, String> options = new HashMap<>(route);
    options.put(BinlogConnection.SERVER_ID, randomServerId());
    options.putAll(server.settings().debezium());
    return start(server, options, from, byGtids);
  }

  /** Beside a feed that stays open, and so never under a server id that the settings fix. */
  static BinlogFeed openSecond(Server server, Map<String, String> route, Bookmark from) {
    Map<String, String> options = new HashMap<>(route);
    options.putAll(server.settings().debezium());
    options.put(BinlogConnection.SERVER_ID, randomServerId());
    return start(server, options, from, false);
  }

  private static BinlogFeed start(
      Server server, Map<String, String> options, Bookmark from, boolean byGtids) {
    SourceSettings settings = server.settings();
    BinlogFeed feed =
        new BinlogFeed(settings, new BinlogConnection(settings, options, from, byGtids));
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
    List<BinlogEvent> events;
    try {
      events = connection.poll();
    } catch (RuntimeException e) {
      throw failure(e, opening);
    }
    if (unread.addAll(events)) {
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

  private void closePayload() {
    IOUtils.closeQuietly(payload);
    payload = null;
  }

  private SourceException failure(RuntimeException failure, boolean opening) {
    if (failure instanceof SourceException interrupted) {
      return interrupted;
    }
    ServerException refusal = ExceptionUtils.throwableOfType(failure, ServerException.class);
    int code = refusal == null ? 0 : refusal.getErrorCode();
    // Later, the same code can also mean a rival with this server id. Opening again will tell.
    if (opening
        && code == CANNOT_READ_BINLOG
        && !String.valueOf(refusal.getMessage()).contains("server_id")) {
      return new SourceException(
          SourceException.Kind.GAP,
          "The server of %s cannot go on from Firn's place in its binlog (%s)."
              .formatted(settings, refusal.getMessage()),
          refusal);
    }
    return Server.failure(settings, code, failure);
  }

  @Override
  public void close() {
    connection.close();
    closePayload();
  }
}
