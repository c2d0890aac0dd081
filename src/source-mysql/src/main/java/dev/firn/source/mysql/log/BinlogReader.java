package dev.firn.source.mysql.log;

import com.github.shyiko.mysql.binlog.event.EventType;
import com.github.shyiko.mysql.binlog.io.ByteArrayInputStream;
import com.github.shyiko.mysql.binlog.network.ServerException;
import dev.firn.source.SourceException;
import dev.firn.source.mysql.connection.MySqlDriverOptions;
import dev.firn.source.mysql.connection.MySqlSession;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletionException;
import org.apache.commons.io.IOUtils;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.jspecify.annotations.Nullable;

/** The binlog's events from an offset on, with compressed transactions unpacked. */
final class BinlogReader implements AutoCloseable {

  private static final int CANNOT_READ_BINLOG = 1236;

  /** The server sends a heartbeat several times a second. */
  private static final Duration READ_TIMEOUT = Duration.ofSeconds(20);

  private final MySqlSession session;
  private final Duration readTimeout;
  private final BinlogConnection connection;
  private final Deque<BinlogEvent> unread = new ArrayDeque<>();
  private @Nullable ByteArrayInputStream payload;
  private long lastEventNanos = System.nanoTime();

  /** Returns once the server has accepted the position, so that a gap shows here. */
  BinlogReader(
      MySqlSession session, Map<String, String> options, BinlogOffset from, boolean byGtids) {
    this.session = session;
    // A URL that gives up on a silent server within a few seconds means this connection too.
    String millis =
        new MySqlDriverOptions(session.settings()).values().getOrDefault("socketTimeout", "");
    this.readTimeout =
        millis.matches("[1-9]\\d{3}") ? Duration.ofMillis(Long.parseLong(millis)) : READ_TIMEOUT;
    this.connection = new BinlogConnection(session.settings(), options, from, byGtids);
    try {
      while (unread.stream().allMatch(BinlogReader::isPreamble)) {
        fetch(true);
      }
      if (!byGtids && from.fileCreated() != 0 && from.fileCreated() != firstFileCreated()) {
        throw from.rewound(session);
      }
    } catch (RuntimeException e) {
      close();
      throw e;
    }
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
    } catch (CompletionException e) {
      throw failure(e, opening);
    }
    if (unread.addAll(events)) {
      lastEventNanos = System.nanoTime();
    } else if (System.nanoTime() - lastEventNanos > readTimeout.toNanos()) {
      throw SourceException.outage(
          "The binlog connection of %s has been silent for %d seconds, so Firn opens it again. If that recurs, check the server and the network."
              .formatted(session.settings(), readTimeout.toSeconds()));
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
          "A compressed transaction of " + session.settings() + " cannot be read", e);
    }
  }

  private void closePayload() {
    IOUtils.closeQuietly(payload);
    payload = null;
  }

  private SourceException failure(RuntimeException failure, boolean opening) {
    ServerException refusal = ExceptionUtils.throwableOfType(failure, ServerException.class);
    int code = refusal == null ? 0 : refusal.getErrorCode();
    // Later, the same code can also mean a rival with this server id. Opening again will tell.
    if (opening
        && code == CANNOT_READ_BINLOG
        && !String.valueOf(refusal.getMessage()).contains("server_id")) {
      return new SourceException(
          SourceException.Kind.GAP,
          "The server of %s cannot go on from Firn's place in its binlog (%s)."
              .formatted(session.settings(), refusal.getMessage()),
          refusal);
    }
    return session.explain(failure, code);
  }

  @Override
  public void close() {
    connection.close();
    closePayload();
  }
}
