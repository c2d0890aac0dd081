package dev.firn.source.postgres;

import dev.firn.config.SourceSettings;
import dev.firn.source.ChangeStream;
import dev.firn.source.ReadReplica;
import dev.firn.source.Source;
import dev.firn.source.SourceInspector;
import dev.firn.source.TableReader;
import dev.firn.source.postgres.catalog.PostgresTable;
import dev.firn.source.postgres.connection.PostgresServer;
import dev.firn.source.postgres.log.PostgresChangeStream;
import dev.firn.source.postgres.log.ReplicationMonitor;
import dev.firn.source.postgres.log.ReplicationStallDetector;
import dev.firn.source.postgres.slot.PostgresSourceState;
import dev.firn.source.postgres.slot.PreviousWalsender;
import dev.firn.source.postgres.snapshot.PostgresInspector;
import dev.firn.source.postgres.snapshot.PostgresReplica;
import dev.firn.source.postgres.snapshot.PostgresTableReader;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.Supplier;

/** One database of a PostgreSQL server, version 14 or later. */
final class PostgresSource implements Source {

  /** More than half of wal_sender_timeout, within which a walsender that decodes still answers. */
  private static final Duration STALL_TIMEOUT = Duration.ofSeconds(20);

  private final SourceSettings settings;
  private final ReplicationStallDetector stalls;
  private final PreviousWalsender previous;
  private volatile Predicate<PostgresTable> isAheadOfStream = table -> false;
  private volatile Supplier<Optional<PostgresServer>> streamed = Optional::empty;

  PostgresSource(SourceSettings settings) {
    this(settings, STALL_TIMEOUT);
  }

  /**
   * @param silence after which a replication connection counts as hung
   */
  PostgresSource(SourceSettings settings, Duration silence) {
    this.settings = settings;
    int checks = (int) (silence.toMillis() / ReplicationMonitor.CHECK_INTERVAL_MILLIS);
    this.stalls = new ReplicationStallDetector(checks);
    this.previous = new PreviousWalsender(silence.dividedBy(2));
  }

  @Override
  public ChangeStream stream(Map<String, String> debezium, Map<String, String> sourceState) {
    return open(debezium, new PostgresSourceState(sourceState), false);
  }

  @Override
  public ChangeStream streamAfterGap(
      Map<String, String> debezium, Map<String, String> sourceState) {
    return open(debezium, PostgresSourceState.afterGap(sourceState), true);
  }

  private ChangeStream open(
      Map<String, String> debezium, PostgresSourceState state, boolean afterGap) {
    PostgresServer server = new PostgresServer(settings, debezium).pinned();
    PostgresServer replica =
        settings
            .streamedReplica()
            .map(at -> new PostgresServer(at, debezium).pinned())
            .orElse(null);
    PostgresChangeStream stream =
        PostgresChangeStream.open(server, replica, state, afterGap, stalls, previous);
    isAheadOfStream = stream::knowsAnother;
    streamed = stream::server;
    return stream;
  }

  @Override
  public TableReader reader() {
    return new PostgresTableReader(primary(), table -> isAheadOfStream.test(table));
  }

  /** While a stream is open, the very server that it reads. */
  private PostgresServer primary() {
    return streamed
        .get()
        .map(PostgresServer::forReads)
        .orElseGet(() -> new PostgresServer(settings, Map.of()));
  }

  @Override
  public SourceInspector inspector() {
    return new PostgresInspector(new PostgresServer(settings, Map.of()));
  }

  @Override
  public Optional<ReadReplica> replica() {
    return Optional.ofNullable(settings.replica())
        .map(
            replica ->
                new PostgresReplica(
                    primary().session("replica"),
                    new PostgresServer(replica, Map.of()).session("replica"),
                    table -> isAheadOfStream.test(table)));
  }
}
