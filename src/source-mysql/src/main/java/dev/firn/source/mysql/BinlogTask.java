package dev.firn.source.mysql;

import com.github.shyiko.mysql.binlog.BinaryLogClient;
import com.github.shyiko.mysql.binlog.event.Event;
import com.github.shyiko.mysql.binlog.event.EventHeaderV4;
import com.github.shyiko.mysql.binlog.event.EventType;
import com.github.shyiko.mysql.binlog.event.deserialization.ChecksumType;
import com.github.shyiko.mysql.binlog.event.deserialization.EventDeserializer;
import com.github.shyiko.mysql.binlog.io.ByteArrayInputStream;
import com.github.shyiko.mysql.binlog.network.SSLMode;
import dev.firn.config.SourceSettings;
import io.debezium.config.Configuration;
import io.debezium.connector.base.ChangeEventQueue;
import io.debezium.connector.base.DefaultQueueProvider;
import io.debezium.connector.binlog.BinlogEventMetadataProvider;
import io.debezium.connector.mysql.MySqlConnectorConfig;
import io.debezium.connector.mysql.MySqlConnectorTask;
import io.debezium.connector.mysql.MySqlErrorHandler;
import io.debezium.connector.mysql.MySqlOffsetContext;
import io.debezium.connector.mysql.MySqlPartition;
import io.debezium.connector.mysql.MySqlStreamingChangeEventSource;
import io.debezium.connector.mysql.MySqlStreamingChangeEventSourceMetrics;
import io.debezium.connector.mysql.MySqlTaskContext;
import io.debezium.connector.mysql.jdbc.MySqlConnection;
import io.debezium.connector.mysql.jdbc.MySqlConnectionConfiguration;
import io.debezium.connector.mysql.jdbc.MySqlFieldReaderResolver;
import io.debezium.jdbc.JdbcConnection;
import io.debezium.pipeline.ChangeEventSourceCoordinator;
import io.debezium.pipeline.ErrorHandler;
import io.debezium.pipeline.source.spi.ChangeEventSource.ChangeEventSourceContext;
import io.debezium.pipeline.spi.Offsets;
import io.debezium.snapshot.SnapshotterService;
import io.debezium.snapshot.mode.NeverSnapshotter;
import io.debezium.util.Clock;
import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import org.apache.kafka.connect.source.SourceRecord;
import org.jspecify.annotations.Nullable;

/**
 * Debezium's MySQL task, with its connection, positioning and queue, but with records that hold
 * {@link BinlogEvent}s. The stock task turns zero dates into NULL before any converter sees them,
 * has no commit time without GTIDs, and is silent about tables that it does not capture.
 */
final class BinlogTask extends MySqlConnectorTask {

  private static final long HEARTBEAT_MILLIS = 200;

  private final SourceSettings source;
  private @Nullable Reader reader;

  BinlogTask(SourceSettings source) {
    this.source = source;
  }

  @Override
  @SuppressWarnings("NullAway") // The base class allows for a task without a coordinator.
  public ChangeEventSourceCoordinator<MySqlPartition, MySqlOffsetContext> start(
      Configuration settings) {
    MySqlConnectorConfig config = new MySqlConnectorConfig(settings);
    MySqlTaskContext context = new MySqlTaskContext(settings, config);
    Offsets<MySqlPartition, MySqlOffsetContext> offsets =
        getPreviousOffsets(
            new MySqlPartition.Provider(config, settings), new MySqlOffsetContext.Loader(config));
    ChangeEventQueue<BinlogEvent> queue =
        new ChangeEventQueue.Builder<BinlogEvent>()
            .pollInterval(config.getPollInterval())
            .maxBatchSize(config.getMaxBatchSize())
            .maxQueueSize(config.getMaxQueueSize())
            .maxQueueSizeInBytes(config.getMaxQueueSizeInBytes())
            .queueProvider(new DefaultQueueProvider<>(config.getMaxQueueSize()))
            .loggingContextSupplier(() -> context.configureLoggingContext("binlog"))
            .build();
    boolean byGtids = offsets.getTheOnlyOffset().gtidSet() != null;
    MySqlConnectionConfiguration firnsLogin =
        new MySqlConnectionConfiguration(settings) {
          @Override
          public JdbcConnection.ConnectionFactory factory() {
            return ignored -> Server.connect(source);
          }
        };
    MySqlConnection connection =
        new MySqlConnection(firnsLogin, MySqlFieldReaderResolver.resolve(config)) {
          @Override
          public boolean isGtidModeEnabled() {
            return byGtids;
          }
        };
    BinaryLogClient client =
        new BinaryLogClient(source.host(), source.port(), source.user(), source.password());
    reader =
        new Reader(
            config, context, connection, client, queue, new MySqlErrorHandler(config, queue, null));
    protect(client);
    reader.start(offsets);
    return null;
  }

  /** Replaces what Debezium has set up. The client's own checks would only be weaker ones. */
  private void protect(BinaryLogClient client) {
    DriverOptions options = new DriverOptions(source);
    client.setSSLMode(
        switch (options.tlsMode()) {
          case DISABLE -> SSLMode.DISABLED;
          case ALLOW, PREFER -> SSLMode.PREFERRED;
          case REQUIRE, VERIFY_CA, VERIFY_FULL -> SSLMode.REQUIRED;
        });
    TlsClient tls = new TlsClient(options.values());
    client.setSslSocketFactory(
        plain -> {
          try {
            return tls.layerOn(plain, source.host());
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
        });
  }

  @Override
  public List<SourceRecord> doPoll() throws InterruptedException {
    return Objects.requireNonNull(reader).queue.poll().stream()
        .map(event -> new SourceRecord(null, null, "binlog", null, event))
        .toList();
  }

  @Override
  protected void doStop() {
    if (reader != null) {
      reader.stop();
    }
  }

  private static final class Reader extends MySqlStreamingChangeEventSource
      implements ChangeEventSourceContext {

    private final MySqlConnection connection;
    private final ChangeEventQueue<BinlogEvent> queue;
    private final ErrorHandler errors;
    private volatile @Nullable Thread listener;
    private volatile boolean running = true;

    Reader(
        MySqlConnectorConfig config,
        MySqlTaskContext context,
        MySqlConnection connection,
        BinaryLogClient client,
        ChangeEventQueue<BinlogEvent> queue,
        ErrorHandler errors) {
      super(
          config,
          connection,
          null,
          errors,
          Clock.system(),
          context,
          null,
          new MySqlStreamingChangeEventSourceMetrics(
              context, queue, new BinlogEventMetadataProvider(), List::of, client),
          new SnapshotterService(new NeverSnapshotter(), null, null),
          client);
      this.connection = connection;
      this.queue = queue;
      this.errors = errors;
      // Its own reconnection would resume in the middle of a transaction.
      client.setKeepAlive(false);
      client.setHeartbeatInterval(HEARTBEAT_MILLIS);
      client.setThreadFactory(work -> daemon(work, config.getLogicalName()));
    }

    void start(Offsets<MySqlPartition, MySqlOffsetContext> offsets) {
      daemon(() -> run(offsets), offsets.getTheOnlyPartition().toString()).start();
    }

    private static Thread daemon(Runnable work, String name) {
      Thread thread = new Thread(work, "binlog " + name);
      thread.setDaemon(true);
      return thread;
    }

    private void run(Offsets<MySqlPartition, MySqlOffsetContext> offsets) {
      try (connection) {
        init(offsets.getTheOnlyOffset());
        execute(this, offsets.getTheOnlyPartition(), offsets.getTheOnlyOffset());
      } catch (SQLException | InterruptedException | RuntimeException e) {
        errors.setProducerThrowable(e);
      }
    }

    void stop() {
      running = false;
      Thread blocked = listener;
      if (blocked != null) {
        blocked.interrupt();
      }
    }

    @Override
    protected EventDeserializer createEventDeserializer() {
      return new Framer();
    }

    @Override
    protected void handleEvent(
        MySqlPartition partition,
        MySqlOffsetContext offset,
        ChangeEventSourceContext context,
        Event event) {
      listener = Thread.currentThread();
      try {
        if (running) {
          queue.enqueue(event.getData());
        }
      } catch (InterruptedException e) {
        running = false;
      }
    }

    @Override
    public boolean isRunning() {
      Thread reading = listener;
      // When the server hangs up, the client ends without a word.
      if (running && reading != null && !reading.isAlive()) {
        throw new UncheckedIOException(new EOFException("the server closed the binlog connection"));
      }
      return running;
    }

    @Override
    public boolean isPaused() {
      return false;
    }

    @Override
    public void resumeStreaming() {}

    @Override
    public void waitSnapshotCompletion() {}

    @Override
    public void streamingPaused() {}

    @Override
    public void waitStreamingPaused() {}
  }

  /** Cuts the stream into events, under a header that keeps the client from looking into them. */
  private static final class Framer extends EventDeserializer {

    private final EventHeaderV4 opaque = new EventHeaderV4();
    private int checksumLength;

    Framer() {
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
      return new Event(opaque, event);
    }
  }
}
