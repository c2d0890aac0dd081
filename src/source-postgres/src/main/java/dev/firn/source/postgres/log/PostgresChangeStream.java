package dev.firn.source.postgres.log;

import static java.util.stream.Collectors.toSet;

import dev.firn.change.TableId;
import dev.firn.source.ChangeStream;
import dev.firn.source.CheckupFinding;
import dev.firn.source.LogBatch;
import dev.firn.source.SourceEvent;
import dev.firn.source.SourceStateJson;
import dev.firn.source.SourceTable;
import dev.firn.source.postgres.catalog.PostgresCatalog;
import dev.firn.source.postgres.catalog.PostgresTable;
import dev.firn.source.postgres.catalog.Publication;
import dev.firn.source.postgres.connection.PostgresServer;
import dev.firn.source.postgres.connection.PostgresSession;
import dev.firn.source.postgres.slot.PostgresPrerequisites;
import dev.firn.source.postgres.slot.PostgresSourceState;
import dev.firn.source.postgres.slot.PreviousWalsender;
import dev.firn.source.postgres.slot.ReplicationSlot;
import dev.firn.source.postgres.slot.SlotReadHistory;
import dev.firn.source.postgres.slot.StreamingStandby;
import dev.firn.source.postgres.slot.SynchronousStandby;
import dev.firn.source.postgres.slot.WalOffset;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.commons.lang3.ObjectUtils;
import org.apache.commons.lang3.function.FailableRunnable;
import org.jspecify.annotations.Nullable;

/** One reading of the slot, from a stored position or from now. */
public final class PostgresChangeStream implements ChangeStream {

  /** These connections' queries are short, so longer silence means that they hang. */
  private static final Duration NETWORK_TIMEOUT = Duration.ofSeconds(30);

  /** A former primary that stays up would look like a quiet one, though its name has moved on. */
  private static final Duration ADDRESS_CHECK_INTERVAL = Duration.ofSeconds(30);

  private final PostgresServer server;
  private final WalEventQueue queue;
  private final GeneratedColumnEvaluator generated;
  private final WalMarks marks;
  private final CatalogPoller catalogPoller;
  private final ReplicationStallDetector stallDetector;
  private final PostgresSession markSession;
  private final ReplicationSlot slot;

  /** Where the slot is read, unless that is the primary. */
  private final @Nullable StreamingStandby standby;

  /** Where it is going to be read, once it has been moved there. */
  private final @Nullable StreamingStandby nextStandby;

  /** On either of those, a replication connection that does not stream. */
  private final @Nullable ReplicationSlot standbyControl;

  private final PgOutputDecoder decoder;
  private final StreamedTables tables;
  private final TransactionAssembler transactions;
  private final StreamPreparation.Start start;
  private final List<Thread> threads = new ArrayList<>();
  private final Deque<Runnable> closers;
  private @Nullable WalReader reader;
  private @Nullable LogBatch first;
  private long polledLsn;
  private boolean betweenTransactions;
  private boolean confirmed;
  private volatile boolean closed;

  /**
   * After a gap it starts from now, though the source state has an offset.
   *
   * @param replica the server to stream from, if not the primary
   */
  public static PostgresChangeStream open(
      PostgresServer server,
      @Nullable PostgresServer replica,
      PostgresSourceState state,
      boolean afterGap,
      ReplicationStallDetector stallDetector,
      PreviousWalsender previous) {
    Deque<Runnable> closers = new ArrayDeque<>();
    try {
      return new PostgresChangeStream(
          server, replica, state, afterGap, stallDetector, previous, closers);
    } catch (RuntimeException e) {
      closers.forEach(Runnable::run);
      throw server.explain(e);
    }
  }

  private PostgresChangeStream(
      PostgresServer server,
      @Nullable PostgresServer replica,
      PostgresSourceState state,
      boolean afterGap,
      ReplicationStallDetector stallDetector,
      PreviousWalsender previous,
      Deque<Runnable> closers) {
    this.stallDetector = stallDetector;
    this.server = server;
    this.closers = closers;
    PostgresSession catalog = server.session("catalog");
    PostgresSession evaluating = server.session("generated columns");
    this.markSession = server.session("marks");
    Stream.of(catalog, evaluating, markSession).forEach(session -> closers.push(session::close));
    new PostgresPrerequisites(catalog).require();
    WalOffset stored = afterGap ? null : state.position().orElse(null);
    StreamingStandby wanted = replica == null ? null : connect(replica);
    this.standby = wanted != null && wanted.holdsSlot(stored) ? wanted : null;
    this.nextStandby = standby == null ? wanted : null;
    PostgresSession slotSession = standby == null ? catalog : standby.session();
    SynchronousStandby.requireUnmatched(slotSession);
    this.slot = new ReplicationSlot(slotSession, previous);
    closers.push(slot::close);
    this.standbyControl = wanted == null ? null : new ReplicationSlot(wanted.session(), previous);
    if (wanted != null && standbyControl != null) {
      closers.push(standbyControl::close);
      wanted.requireFollowing(standbyControl.currentOffset());
    }
    catalog.setNetworkTimeout(NETWORK_TIMEOUT);
    markSession.setNetworkTimeout(NETWORK_TIMEOUT);

    this.queue = new WalEventQueue(server.debezium().queueLimits());
    this.marks = new WalMarks(markSession);
    this.decoder = new PgOutputDecoder(catalog.encoding());
    Set<TableId> copied = state.tables().stream().map(PostgresTable::id).collect(toSet());
    Publication publication = new Publication(new PostgresCatalog(catalog, copied));
    publication.logUnnamedTables();
    WriteCounts writes = new WriteCounts(catalog, afterGap ? Map.of() : state.writes());
    this.catalogPoller = new CatalogPoller(catalog, slotSession, publication, marks, writes);
    this.generated = new GeneratedColumnEvaluator(evaluating);
    this.tables =
        new StreamedTables(
            server.settings(),
            queue,
            generated,
            new ColumnChangeFinder(markSession, state.labels(), queue),
            catalogPoller::isEmpty);
    StreamPreparation preparation =
        new StreamPreparation(catalog, standby, slot, publication, tables, writes, queue);
    this.start =
        stored == null ? preparation.begin(state, afterGap) : preparation.resume(state, stored);
    this.transactions = new TransactionAssembler(start, tables, catalogPoller, marks, queue);
    queue.endChunk(start.position(), true, null, 0);
    this.first = take();
    if (stored != null) {
      startReading();
    }
  }

  private @Nullable StreamingStandby connect(PostgresServer replica) {
    PostgresSession session = replica.session("standby");
    closers.push(session::close);
    session.setNetworkTimeout(NETWORK_TIMEOUT);
    StreamingStandby found = StreamingStandby.of(markSession, session).orElse(null);
    if (found != null) {
      found.faults().forEach(CheckupFinding::refuse);
      found.detached().ifPresent(CheckupFinding::failAsOutage);
    }
    return found;
  }

  /** On the slot's server, and not busy with the catalog. */
  private PostgresSession monitorSession() {
    return standby == null ? markSession : standby.session();
  }

  /** Not before Kafka has a position, so that a slot which has been read shows that it had one. */
  private void startReading() {
    WalReader started = new WalReader(slot, start.from(), decoder, transactions, marks, queue);
    reader = started;
    new SlotReadHistory(markSession, monitorSession()).record();
    stallDetector.restart();
    repeat("log", started::step);
    repeat("catalog", catalogPoller::step);
    repeat(
        "monitor",
        new ReplicationMonitor(monitorSession(), standby, slot, started, stallDetector)::step);
    if (markSession.majorVersion() >= ReplicationSlot.HAS_FAILOVER) {
      repeat(
          "address",
          () -> {
            Thread.sleep(ADDRESS_CHECK_INTERVAL.toMillis());
            server.requireNotMoved();
          });
    }
    if (nextStandby != null && standbyControl != null) {
      repeat(
          "move",
          () -> {
            nextStandby.prepareMove(standbyControl);
            Thread.sleep(ReplicationMonitor.CHECK_INTERVAL_MILLIS);
          });
    }
  }

  /** Runs a step again and again on a thread of its own, until it fails or the stream is closed. */
  private void repeat(String name, FailableRunnable<Exception> step) {
    Runnable loop =
        () -> {
          try {
            while (!Thread.interrupted()) {
              step.run();
            }
          } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
          } catch (Exception | Error e) {
            // The cause first, and then at once: commits may be waiting for this connection, and
            // the queue tells of a failure only once it is empty.
            queue.fail(server.explain(e));
            slot.close();
          }
        };
    Thread thread = new Thread(loop, name + " of " + server.settings().name());
    thread.setDaemon(true);
    thread.start();
    threads.add(thread);
  }

  /** The server, which no session may leave while the stream is open. For any thread. */
  public Optional<PostgresServer> server() {
    return closed ? Optional.empty() : Optional.of(server);
  }

  /** Whether the table's name stands for another one at the stream's place. For any thread. */
  public boolean knowsAnother(PostgresTable table) {
    return tables.knowsAnother(table);
  }

  @Override
  public LogBatch poll() {
    LogBatch definitions = first;
    first = null;
    if (definitions != null) {
      return definitions;
    }
    if (reader == null) {
      startReading();
    }
    return take();
  }

  private LogBatch take() {
    List<SourceEvent> events = new ArrayList<>();
    Map<String, @Nullable String> sourceState = new HashMap<>();
    Instant time = null;
    long mark = 0;
    List<WalEventQueue.Chunk> chunks;
    try {
      chunks = queue.take();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw server.explain(e);
    }
    generated.fill();
    for (WalEventQueue.Chunk chunk : chunks) {
      events.addAll(chunk.events());
      sourceState.putAll(chunk.sourceState());
      time = ObjectUtils.max(time, chunk.time());
      mark = Math.max(mark, chunk.mark());
    }
    if (!chunks.isEmpty()) {
      WalEventQueue.Chunk last = chunks.get(chunks.size() - 1);
      if (standby != null && standbyControl != null) {
        standbyControl.requireTimelineOf(last.position());
      }
      sourceState.put(PostgresSourceState.POSITION, SourceStateJson.write(last.position()));
      polledLsn = last.position().lsn();
      betweenTransactions = last.betweenTransactions();
    }
    return new LogBatch(events, sourceState, betweenTransactions, time, mark);
  }

  @Override
  public void confirm() {
    confirm(polledLsn);
  }

  private void confirm(long lsn) {
    if (!confirmed && start.former() != null) {
      start.former().retire(monitorSession());
    }
    confirmed = true;
    if (reader != null) {
      reader.confirm(lsn);
    }
  }

  @Override
  public void confirmThrough(LogBatch last) {
    String position = last.sourceState().get(PostgresSourceState.POSITION);
    if (position != null) {
      confirm(SourceStateJson.read(position, WalOffset.class).lsn());
    }
  }

  @Override
  public long mark() {
    return marks.add(null, true);
  }

  @Override
  public long markAfterCatalog() {
    return catalogPoller.markAfterCatalog();
  }

  @Override
  public List<SourceTable> catalog() {
    return catalogPoller.commented();
  }

  @Override
  public void abort() {
    closers.forEach(Runnable::run);
  }

  @Override
  public void close() {
    closed = true;
    threads.forEach(Thread::interrupt);
    abort();
    // Kafka may have the first batch all the same, so the slot has to stay.
    if (start.newSlot() && !confirmed) {
      StreamPreparation.warnOfUnusedSlot(server.settings());
    } else if (start.former() != null && !confirmed) {
      start.former().warnOfBoth();
    }
  }
}
