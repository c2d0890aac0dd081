package dev.firn.wiring;

import static java.util.Objects.requireNonNullElse;

import dev.firn.buffer.Cluster;
import dev.firn.buffer.EmbeddedBroker;
import dev.firn.buffer.Journal;
import dev.firn.buffer.SourceBuffer;
import dev.firn.buffer.state.Board;
import dev.firn.capture.foreign.TopicSource;
import dev.firn.config.Settings;
import dev.firn.config.SettingsException;
import dev.firn.config.SourceSettings;
import dev.firn.ops.PipelineStatus;
import dev.firn.ops.cost.WarehouseMeter;
import dev.firn.source.Source;
import dev.firn.source.mysql.MySqlSource;
import dev.firn.source.postgres.PostgresSource;
import dev.firn.verify.Verifier;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.FileSystemException;
import java.time.InstantSource;
import java.util.List;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** What the settings describe. Each part is opened when a command first needs it. */
public final class Pipeline implements AutoCloseable {

  private final Settings settings;
  private final UserRoutes userRoutes;
  private @Nullable EmbeddedBroker broker;
  private @Nullable Cluster cluster;
  private @Nullable SnowflakeLogin login;
  private @Nullable Journal journal;
  private final WarehouseMeter meter;
  private @Nullable Source madeUp;

  public Pipeline(Settings settings) {
    this(settings, UserRoutes.NONE);
  }

  public Pipeline(Settings settings, UserRoutes userRoutes) {
    this.settings = settings;
    this.userRoutes = userRoutes;
    this.meter = new WarehouseMeter(InstantSource.system(), settings.destination());
  }

  public UserRoutes userRoutes() {
    return userRoutes;
  }

  public Settings settings() {
    return settings;
  }

  public List<SourceSettings> sources() {
    if (settings.sources().isEmpty()) {
      throw new SettingsException(
          "There is no source. Set source.NAME.url, such as source.shop.url = postgresql://user@host:5432/shop, in config/application.properties or a file given with --config.");
    }
    return settings.sources();
  }

  public synchronized Cluster cluster() {
    if (cluster == null) {
      cluster =
          settings.kafka().embedded()
              ? new Cluster(settings, startBroker())
              : new Cluster(settings, settings.kafka().brokers());
    }
    return cluster;
  }

  private EmbeddedBroker startBroker() {
    try {
      broker = EmbeddedBroker.startPrivate(settings.dataDir().resolve("kafka"));
      return broker;
    } catch (FileSystemException e) {
      throw new SettingsException(unwritable(String.valueOf(e.getFile())));
    } catch (IOException e) {
      throw new UncheckedIOException(requireNonNullElse(e.getMessage(), e.toString()), e);
    }
  }

  public static String unwritable(String path) {
    return "data.dir: Firn cannot write to %s. Name a directory that it can.".formatted(path);
  }

  /** Reads this in place of any database. */
  public Pipeline reading(Source source) {
    madeUp = source;
    return this;
  }

  public synchronized Board journal() {
    if (journal == null) {
      journal = cluster().openJournal();
    }
    return journal.board();
  }

  /** Also posts this process's use of the warehouse, which the status counts. */
  public PipelineStatus status() {
    meter.post(journal());
    meter.forgetOld(journal());
    return PipelineStatus.read(settings, cluster(), journal());
  }

  /** Only a command that has opened the journal adds to it: {@code doctor} changes nothing. */
  private void closeJournal() {
    try (Journal open = journal) {
      if (open != null && meter.hasNews()) {
        meter.post(open.board());
      }
    } catch (KafkaException e) {
      LoggerFactory.getLogger(Pipeline.class).debug("The warehouse time could not be posted", e);
    }
  }

  public SourceBuffer buffer(String source) {
    return cluster().source(source);
  }

  public synchronized SnowflakeLogin snowflake() {
    if (login == null) {
      login = new SnowflakeLogin(settings, meter);
    }
    return login;
  }

  public Source source(SourceSettings source) {
    if (madeUp != null) {
      return madeUp;
    }
    return switch (source.engine()) {
      case POSTGRES -> new PostgresSource(source);
      case MYSQL -> new MySqlSource(source);
      case KAFKA ->
          new TopicSource(
              settings.topics().stream()
                  .filter(block -> block.name().equals(source.name()))
                  .findFirst()
                  .orElseThrow(),
              settings.tables(),
              () -> buffer(source.name()));
    };
  }

  public Verifier verifier(SourceSettings source) {
    return new Verifier(
        settings.tables(),
        source(source),
        buffer(source.name()),
        () -> snowflake().connect("verify"));
  }

  @Override
  public synchronized void close() {
    // An interrupt that has stopped a command must not also cut its cleaning short.
    boolean interrupted = Thread.interrupted();
    try {
      if (cluster != null) {
        closeJournal();
        cluster.close();
      }
    } finally {
      if (broker != null) {
        broker.close();
      }
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }
}
