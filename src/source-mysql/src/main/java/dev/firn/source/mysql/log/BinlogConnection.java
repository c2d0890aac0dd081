package dev.firn.source.mysql.log;

import static io.debezium.connector.binlog.BinlogConnectorConfig.SERVER_ID;

import com.github.shyiko.mysql.binlog.BinaryLogClient;
import com.github.shyiko.mysql.binlog.event.Event;
import com.github.shyiko.mysql.binlog.event.EventHeaderV4;
import com.github.shyiko.mysql.binlog.event.EventType;
import com.github.shyiko.mysql.binlog.event.deserialization.ChecksumType;
import com.github.shyiko.mysql.binlog.event.deserialization.EventDeserializer;
import com.github.shyiko.mysql.binlog.io.ByteArrayInputStream;
import com.github.shyiko.mysql.binlog.network.SSLMode;
import dev.firn.config.SourceSettings;
import dev.firn.source.SourceException;
import dev.firn.source.mysql.MySqlDialect;
import dev.firn.source.mysql.connection.MySqlDriverOptions;
import dev.firn.source.mysql.connection.MySqlTlsClient;
import io.debezium.config.Configuration;
import io.debezium.config.Field;
import io.debezium.connector.binlog.BinlogConnectorConfig;
import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.Socket;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletionException;
import org.apache.commons.io.IOUtils;
import org.apache.commons.io.function.Uncheck;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads the binlog with Debezium's client, on a thread of its own. The connector's task cannot
 * serve: it turns zero dates into NULL before any converter sees them, has no commit time without
 * GTIDs, and is silent about tables that it does not capture.
 */
final class BinlogConnection implements AutoCloseable {

  private static final Logger LOG = LoggerFactory.getLogger(BinlogConnection.class);
  private static final long HEARTBEAT_MILLIS = 200;
  private static final Field.Set OPTIONS =
      Field.setOf(
          SERVER_ID,
          BinlogConnectorConfig.CONNECTION_TIMEOUT_MS,
          BinlogConnectorConfig.POLL_INTERVAL_MS,
          BinlogConnectorConfig.MAX_BATCH_SIZE,
          BinlogConnectorConfig.MAX_QUEUE_SIZE,
          BinlogConnectorConfig.MAX_QUEUE_SIZE_IN_BYTES);

  private final BinlogEventQueue queue;
  private final BinaryLogClient client;
  private final Socket socket = new BufferedSocket();
  private final Thread reader;

  /** Starts to connect. {@link #poll} reports a failure to. */
  BinlogConnection(
      SourceSettings source, Map<String, String> options, BinlogOffset from, boolean byGtids) {
    Configuration config = Configuration.from(options);
    if (!config.validateAndRecord(OPTIONS, LOG::error)) {
      throw SourceException.refused(
          "Debezium refuses its options. Check source.%s.debezium.* and the capture route."
              .formatted(source.name()));
    }
    queue =
        new BinlogEventQueue(
            config.getInteger(BinlogConnectorConfig.MAX_BATCH_SIZE),
            config.getInteger(BinlogConnectorConfig.MAX_QUEUE_SIZE),
            config.getLong(BinlogConnectorConfig.MAX_QUEUE_SIZE_IN_BYTES),
            Duration.ofMillis(config.getLong(BinlogConnectorConfig.POLL_INTERVAL_MS)));
    client = new BinaryLogClient(source.host(), source.port(), source.user(), source.password());
    client.setSocketFactory(() -> socket);
    client.setServerId(config.getLong(SERVER_ID));
    client.setConnectTimeout(config.getLong(BinlogConnectorConfig.CONNECTION_TIMEOUT_MS));
    // Its own reconnection would resume in the middle of a transaction.
    client.setKeepAlive(false);
    client.setHeartbeatInterval(HEARTBEAT_MILLIS);
    client.setEventDeserializer(new RawEventDeserializer(MySqlDialect.of(source).binlog()));
    configureTls(source);
    if (byGtids) {
      client.setGtidSet(from.gtids());
    } else {
      client.setBinlogFilename(from.position().file());
      client.setBinlogPosition(from.position().offset());
    }
    reader = new Thread(this::read, "binlog " + source.name());
    reader.setDaemon(true);
    reader.start();
  }

  /**
   * The route's options, and over them the settings'. Camel's endpoint gives 0 for no server id.
   */
  static Map<String, String> options(SourceSettings source, Map<String, String> route) {
    boolean hasServerId = !route.getOrDefault(SERVER_ID.name(), "0").equals("0");
    Map<String, String> options = hasServerId ? new HashMap<>(route) : withRandomServerId(route);
    options.putAll(source.debezium());
    return options;
  }

  /** The server ends a reader when another comes with its id, so each connection draws its own. */
  static Map<String, String> withRandomServerId(Map<String, String> options) {
    Map<String, String> copy = new HashMap<>(options);
    copy.put(SERVER_ID.name(), Long.toString(new SecureRandom().nextLong(1L << 30, 1L << 31)));
    return copy;
  }

  /** The client's own checks would only be weaker ones than {@link MySqlTlsClient}'s. */
  private void configureTls(SourceSettings source) {
    MySqlDriverOptions options = new MySqlDriverOptions(source);
    client.setSSLMode(
        switch (options.tlsMode()) {
          case DISABLE -> SSLMode.DISABLED;
          case ALLOW, PREFER -> SSLMode.PREFERRED;
          case REQUIRE, VERIFY_CA, VERIFY_FULL -> SSLMode.REQUIRED;
        });
    MySqlTlsClient tls = new MySqlTlsClient(options.values());
    client.setSslSocketFactory(plain -> Uncheck.get(() -> tls.layerOn(plain, source.host())));
  }

  private void read() {
    client.registerEventListener(event -> enqueue(event.getData()));
    client.registerLifecycleListener(
        new BinaryLogClient.AbstractLifecycleListener() {
          @Override
          public void onCommunicationFailure(BinaryLogClient same, Exception e) {
            fail(e);
          }

          @Override
          public void onEventDeserializationFailure(BinaryLogClient same, Exception e) {
            fail(e);
          }
        });
    try {
      client.connect();
      // When the server hangs up, the client ends without a word.
      fail(new EOFException("the server closed the binlog connection"));
    } catch (IOException | RuntimeException e) {
      fail(e);
    }
  }

  private void enqueue(BinlogEvent event) {
    try {
      // Once it is closed, the client still delivers the events that it has in its buffer.
      if (!reader.isInterrupted()) {
        queue.put(event);
      }
    } catch (InterruptedException closed) {
      Thread.currentThread().interrupt();
    }
  }

  private void fail(Exception cause) {
    if (!reader.isInterrupted()) {
      queue.fail(cause);
      close();
    }
  }

  /**
   * Waits at most {@code poll.interval.ms}, and throws what ended the reading in a {@link
   * CompletionException}.
   */
  List<BinlogEvent> poll() {
    try {
      return queue.take();
    } catch (InterruptedException e) {
      throw SourceException.interrupted("reading the log was interrupted", e);
    }
  }

  /** Closes the plain socket, since closing TLS can wait for a server that hangs. */
  @Override
  public void close() {
    reader.interrupt();
    IOUtils.closeQuietly(socket);
  }

  /** TLS would make two system calls for each record, which is at most 16 KB. */
  private static final class BufferedSocket extends Socket {
    private static final int BUFFER_BYTES = 128 * 1024;

    private @Nullable InputStream in;

    @Override
    public synchronized InputStream getInputStream() throws IOException {
      if (in == null) {
        in = new BufferedInputStream(super.getInputStream(), BUFFER_BYTES);
      }
      return in;
    }
  }

  /** Cuts the stream into events, under a header that keeps the client from looking into them. */
  private static final class RawEventDeserializer extends EventDeserializer {

    private final EventHeaderV4 opaque = new EventHeaderV4();
    private final BinlogDialect dialect;
    private int checksumLength;

    RawEventDeserializer(BinlogDialect dialect) {
      this.dialect = dialect;
      opaque.setEventType(EventType.UNKNOWN);
    }

    @Override
    @SuppressWarnings("deprecation") // The client still announces the first events' checksum here.
    public void setChecksumType(ChecksumType type) {
      checksumLength = type.getLength();
    }

    @Override
    public @Nullable Event nextEvent(ByteArrayInputStream in) throws IOException {
      if (in.peek() == -1) {
        return null;
      }
      BinlogEvent event = BinlogEvent.read(in, checksumLength);
      if (event.type() == EventType.FORMAT_DESCRIPTION) {
        checksumLength = event.checksumLength();
      }
      return new Event(opaque, dialect.translate(event));
    }
  }
}
