package dev.firn.source.hosts;

import dev.firn.config.ServerAddress;
import dev.firn.config.SourceSettings;
import dev.firn.source.ChangeStream;
import dev.firn.source.LogBatch;
import dev.firn.source.ReadReplica;
import dev.firn.source.Source;
import dev.firn.source.SourceEngine;
import dev.firn.source.SourceInspector;
import dev.firn.source.SourceTable;
import dev.firn.source.TableReader;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.apache.kafka.common.utils.KafkaThread;
import org.jspecify.annotations.Nullable;

/** Whichever of a URL's hosts is the primary. While a stream is open, all reads go to its host. */
public final class MultiHostSource implements Source {
  private static final Duration SURVEY_INTERVAL = Duration.ofSeconds(5);

  private final SourceEngine engine;
  private final SourceSettings settings;

  /** Each keeps what it knows of its own server, such as a process that it has left there. */
  private final Map<ServerAddress, Source> sources = new ConcurrentHashMap<>();

  private volatile @Nullable ServerAddress streaming;

  private MultiHostSource(SourceEngine engine, SourceSettings settings) {
    this.engine = engine;
    this.settings = settings;
  }

  /** For a URL with one host, the engine's own source. */
  public static Source of(SourceEngine engine, SourceSettings settings) {
    return settings.hosts().size() == 1
        ? engine.source(settings)
        : new MultiHostSource(engine, settings);
  }

  @Override
  public ChangeStream stream(Map<String, String> debezium, Map<String, String> sourceState) {
    return open(source -> source.stream(debezium, sourceState));
  }

  @Override
  public ChangeStream streamAfterGap(
      Map<String, String> debezium, Map<String, String> sourceState) {
    return open(source -> source.streamAfterGap(debezium, sourceState));
  }

  private ChangeStream open(Function<Source, ChangeStream> opener) {
    HostSurvey opening = survey();
    ServerAddress host = opening.primary();
    ChangeStream stream = opener.apply(sourceAt(host));
    streaming = host;
    return new WatchedStream(stream, opening);
  }

  @Override
  public TableReader reader() {
    return present().reader();
  }

  @Override
  public SourceInspector inspector() {
    return present().inspector();
  }

  @Override
  public Optional<ReadReplica> replica() {
    return settings.replica() == null ? Optional.empty() : present().replica();
  }

  private Source present() {
    ServerAddress host = streaming;
    return sourceAt(host != null ? host : survey().primary());
  }

  private HostSurvey survey() {
    return new HostSurvey(engine::writable, settings);
  }

  private Source sourceAt(ServerAddress host) {
    return sources.computeIfAbsent(host, first -> engine.source(settings.at(host)));
  }

  /** A former primary that stays up would look like a quiet one, so the others are asked too. */
  private final class WatchedStream implements ChangeStream {
    private final ChangeStream stream;
    private final Thread watch;
    private volatile @Nullable RuntimeException superseded;

    WatchedStream(ChangeStream stream, HostSurvey opening) {
      this.stream = stream;
      this.watch = KafkaThread.daemon("hosts of " + settings.name(), () -> watch(opening));
      watch.start();
    }

    private void watch(HostSurvey opening) {
      try {
        while (true) {
          Thread.sleep(SURVEY_INTERVAL.toMillis());
          survey().requireSamePrimaryAs(opening);
        }
      } catch (InterruptedException closed) {
        Thread.currentThread().interrupt();
      } catch (RuntimeException e) {
        superseded = e;
      }
    }

    @Override
    public LogBatch poll() {
      RuntimeException failure = superseded;
      if (failure != null) {
        throw failure;
      }
      return stream.poll();
    }

    @Override
    public void confirm() {
      stream.confirm();
    }

    @Override
    public void confirmThrough(LogBatch last) {
      stream.confirmThrough(last);
    }

    @Override
    public long mark() {
      return stream.mark();
    }

    @Override
    public long markAfterCatalog() {
      return stream.markAfterCatalog();
    }

    @Override
    public List<SourceTable> catalog() {
      return stream.catalog();
    }

    @Override
    public void abort() {
      stream.abort();
    }

    @Override
    public void close() {
      streaming = null;
      watch.interrupt();
      stream.close();
    }
  }
}
