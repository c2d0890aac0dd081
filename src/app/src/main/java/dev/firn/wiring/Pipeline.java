package dev.firn.wiring;

import static java.util.Objects.requireNonNullElse;

import dev.firn.broker.EmbeddedBroker;
import dev.firn.buffer.PipelineCluster;
import dev.firn.buffer.PipelineJournal;
import dev.firn.buffer.SourceBuffer;
import dev.firn.buffer.control.ControlTopic;
import dev.firn.capture.CaptureStage;
import dev.firn.capture.state.CaptureContext;
import dev.firn.capture.state.OtherSources;
import dev.firn.config.EngineDescriptor;
import dev.firn.config.Settings;
import dev.firn.config.SourceSettings;
import dev.firn.config.TopicSettings;
import dev.firn.config.properties.SettingsException;
import dev.firn.debeziumtopic.DebeziumTopicSource;
import dev.firn.rawtopic.RawTopicAdmin;
import dev.firn.rawtopic.RawTopicStage;
import dev.firn.source.Source;
import dev.firn.source.SourceEngine;
import dev.firn.source.SourceInspector;
import dev.firn.source.SourceTable;
import dev.firn.source.hosts.MultiHostSource;
import dev.firn.status.PipelineStatus;
import dev.firn.status.cost.CreditMeter;
import dev.firn.status.cost.WarehouseMeter;
import dev.firn.transform.KnownTable;
import dev.firn.transform.TransformHooks;
import dev.firn.verify.Verifier;
import dev.firn.wiring.userroutes.UserRoutes;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.FileSystemException;
import java.time.InstantSource;
import java.util.List;
import java.util.stream.Stream;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** What the settings describe. Each part is opened when a command first needs it. */
public final class Pipeline implements AutoCloseable {

  private final Settings settings;
  private final UserRoutes userRoutes;
  private @Nullable EmbeddedBroker broker;
  private @Nullable PipelineCluster cluster;
  private @Nullable SnowflakeLogin login;
  private @Nullable PipelineJournal journal;
  private final WarehouseMeter meter;
  private final CreditMeter credits;
  private @Nullable Source sourceOverride;

  public Pipeline(Settings settings) {
    this(settings, UserRoutes.NONE);
  }

  public Pipeline(Settings settings, UserRoutes userRoutes) {
    this.settings = settings;
    this.userRoutes = userRoutes;
    this.meter = new WarehouseMeter(InstantSource.system(), settings.destination());
    this.credits = new CreditMeter(InstantSource.system(), settings.destination());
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
          "There is no source. Set source.NAME.url to %s, in config/application.properties or a file given with --config."
              .formatted(EngineDescriptor.exampleUrls()));
    }
    return settings.sources();
  }

  public synchronized PipelineCluster cluster() {
    if (cluster == null) {
      cluster =
          settings.kafka().embedded()
              ? startBroker()
              : new PipelineCluster(settings, settings.kafka().brokers());
    }
    return cluster;
  }

  private PipelineCluster startBroker() {
    try {
      broker = EmbeddedBroker.startPrivate(settings.dataDir().resolve("kafka"));
      return new PipelineCluster(settings, broker.address(), broker.clientSettings());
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
  public Pipeline withSource(Source source) {
    sourceOverride = source;
    return this;
  }

  public synchronized ControlTopic journal() {
    if (journal == null) {
      journal = cluster().openJournal();
    }
    return journal.controlTopic();
  }

  /** Also posts this process's use of the warehouse, which the status counts. */
  public PipelineStatus status() {
    meter.post(journal());
    meter.forgetOld(journal());
    credits.post(journal());
    return PipelineStatus.read(settings, cluster(), journal());
  }

  /** Only a command that has opened the journal adds to it: {@code doctor} changes nothing. */
  private void closeJournal() {
    try (PipelineJournal open = journal) {
      if (open != null && meter.hasUnposted()) {
        meter.post(open.controlTopic());
      }
    } catch (KafkaException e) {
      LoggerFactory.getLogger(Pipeline.class).debug("The warehouse time could not be posted", e);
    }
  }

  public SourceBuffer buffer(String source) {
    return cluster().source(source);
  }

  public SourceBuffer buffer(TopicSettings raw) {
    return RawTopicStage.buffer(cluster(), settings, raw);
  }

  public synchronized SnowflakeLogin snowflake() {
    if (login == null) {
      login = new SnowflakeLogin(settings, meter, credits);
    }
    return login;
  }

  public Source source(SourceSettings source) {
    if (sourceOverride != null) {
      return sourceOverride;
    }
    return SourceEngine.of(source)
        .map(engine -> MultiHostSource.of(engine, source))
        .orElseGet(() -> topicSource(source.name()));
  }

  private Source topicSource(String name) {
    return new DebeziumTopicSource(
        settings.topic(name).orElseThrow(), settings.tables(), () -> buffer(name));
  }

  /** The selected tables, as the source's database has them now. */
  public List<SourceTable> tablesInCatalog(SourceSettings source) {
    try (SourceInspector inspector = source(source).inspector()) {
      return inspector.tables();
    }
  }

  /** The tables that capture has stored in Kafka. */
  public Stream<KnownTable> capturedTables(SourceSettings source) {
    return KnownTable.of(buffer(source.name()).state().stored()).stream();
  }

  /** What capture would be given, for a dry run. */
  public CaptureContext captureContext(SourceSettings source, TransformHooks hooks) {
    OtherSources others = new SourceWiring.PipelineSources(this, source.name());
    return new CaptureStage(
            source, settings.tables(), source(source), buffer(source.name()), others, () -> true)
        .context(hooks);
  }

  public RawTopicAdmin rawTopics(TopicSettings block) {
    return new RawTopicAdmin(cluster(), settings, block);
  }

  public List<RawTopicAdmin> rawTopics() {
    return settings.topics(TopicSettings.RecordKind.RAW).stream().map(this::rawTopics).toList();
  }

  public Verifier verifier(SourceSettings source) {
    return new Verifier(
        settings, source(source), buffer(source.name()), () -> snowflake().connect("verify"));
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
