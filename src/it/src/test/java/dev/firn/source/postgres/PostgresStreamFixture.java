package dev.firn.source.postgres;

import static org.awaitility.Awaitility.await;

import dev.firn.config.Settings;
import dev.firn.source.ChangeStream;
import dev.firn.source.LogBatch;
import dev.firn.source.Source;
import dev.firn.source.SourceEvent;
import dev.firn.testing.Database;
import dev.firn.testing.Rig;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/**
 * Reads a source's stream as capture does, with the source state kept in memory instead of Kafka.
 */
public final class PostgresStreamFixture implements AutoCloseable {
  private static final Map<String, String> OPTIONS = Map.of("poll.interval.ms", "20");

  public final Map<String, String> sourceState = new HashMap<>();
  public final List<SourceEvent> events = new ArrayList<>();
  public final Source source;

  /** False leaves the slot behind the source state, as a crash of either side can. */
  public boolean confirms = true;

  private final Database db;
  private ChangeStream stream;

  public PostgresStreamFixture(Database db, String... more) {
    Map<String, String> settings = db.settings();
    for (int i = 0; i < more.length; i += 2) {
      settings.put("source.src." + more[i], more[i + 1]);
    }
    this.db = db;
    this.source = new PostgresSource(Settings.of(settings).source("src"));
  }

  PostgresStreamFixture(Database db, Source source) {
    this.db = db;
    this.source = source;
  }

  public PostgresStreamFixture openAfterGap() {
    close();
    stream = source.streamAfterGap(OPTIONS, Map.copyOf(sourceState));
    sourceState.clear();
    return this;
  }

  /** Opens the stream from the source state, as after a crash. */
  public PostgresStreamFixture open() {
    close();
    stream = source.stream(OPTIONS, Map.copyOf(sourceState));
    return this;
  }

  LogBatch poll() {
    LogBatch batch = stream.poll();
    events.addAll(batch.events());
    batch.sourceState().forEach((name, value) -> sourceState.compute(name, (key, old) -> value));
    if (confirms) {
      stream.confirm();
    }
    return batch;
  }

  /** The events up to now that have not been taken yet. */
  public List<SourceEvent> drain() {
    long mark = stream.markAfterCatalog();
    pollUntil(batch -> batch.passedMark() >= mark);
    List<SourceEvent> taken = List.copyOf(events);
    events.clear();
    return taken;
  }

  public void pollUntil(Predicate<LogBatch> done) {
    await()
        .pollInSameThread()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(1))
        .atMost(Rig.PATIENCE)
        .until(() -> done.test(poll()));
  }

  public static <T extends SourceEvent> List<T> only(Class<T> kind, List<SourceEvent> events) {
    return events.stream().filter(kind::isInstance).map(kind::cast).toList();
  }

  @Override
  public void close() {
    if (stream != null) {
      stream.close();
      stream = null;
      await()
          .pollDelay(Duration.ZERO)
          .pollInterval(Duration.ofMillis(10))
          .ignoreExceptions()
          .atMost(Rig.PATIENCE)
          .until(
              () ->
                  db.query(
                          "SELECT 1 FROM pg_replication_slots WHERE active AND database = current_database()")
                      .isEmpty());
    }
  }
}
