package dev.firn.source.postgres;

import dev.firn.config.SourceSettings;
import dev.firn.source.ChangeStream;
import dev.firn.source.Inspector;
import dev.firn.source.Source;
import dev.firn.source.TableReader;
import java.time.Duration;
import java.util.Map;

/** One database of a PostgreSQL server, version 14 or later. */
final class PostgresSource implements Source {

  /** More than half of wal_sender_timeout, within which a walsender that decodes still answers. */
  private static final Duration LONGEST_SILENCE = Duration.ofSeconds(20);

  private final SourceSettings settings;
  private final ReplicationStallDetector stalls;
  private final PreviousWalsender previous;

  PostgresSource(SourceSettings settings) {
    this(settings, LONGEST_SILENCE);
  }

  /**
   * @param silence after which a replication connection counts as hung
   */
  PostgresSource(SourceSettings settings, Duration silence) {
    this.settings = settings;
    int checks = (int) (silence.toMillis() / ReplicationMonitor.LOOK_EVERY_MILLIS);
    this.stalls = new ReplicationStallDetector(checks);
    this.previous = new PreviousWalsender(silence.dividedBy(2));
  }

  @Override
  public ChangeStream stream(Map<String, String> debezium, Map<String, String> notes) {
    return PostgresStream.open(
        new Server(settings, debezium), new Notes(notes), false, stalls, previous);
  }

  @Override
  public ChangeStream streamAfterGap(Map<String, String> debezium, Map<String, String> notes) {
    return PostgresStream.open(
        new Server(settings, debezium), Notes.leftFrom(notes), true, stalls, previous);
  }

  @Override
  public TableReader reader() {
    return new PostgresReader(new Server(settings, Map.of()));
  }

  @Override
  public Inspector inspector() {
    return new PostgresInspector(new Server(settings, Map.of()));
  }
}
