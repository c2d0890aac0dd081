package dev.firn.source.postgres;

import dev.firn.source.ChangeStream;
import dev.firn.source.LogBatch;
import dev.firn.source.SourceEvent;
import dev.firn.source.SourceStateJson;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.commons.lang3.ObjectUtils;
import org.apache.commons.lang3.function.FailableRunnable;
import org.jspecify.annotations.Nullable;

/** One reading of the slot, from a stored position or from now. */
final class PostgresStream implements ChangeStream {

  /** These connections' queries are short, so longer silence means that they hang. */
  private static final Duration LONGEST_SILENCE = Duration.ofSeconds(30);

  private final Server server;
  private final Outbox out;
  private final GeneratedValues generated;
  private final Marks marks;
  private final CatalogWatch watch;
  private final ReplicationStallDetector stalls;
  private final PostgresSession marking;
  private final Slot slot;
  private final PgOutput decoder;
  private final Transactions transactions;
  private final StreamPreparation.Start start;
  private final List<Thread> threads = new ArrayList<>();
  private final Deque<Runnable> closers;
  private @Nullable LogReader reader;
  private @Nullable LogBatch first;
  private long polledLsn;
  private boolean betweenTransactions;
  private boolean confirmed;

  /**
   * @param afterGap whether to start from now, though the source state has an offset
   */
  static PostgresStream open(
      Server server,
      Notes notes,
      boolean afterGap,
      ReplicationStallDetector stalls,
      PreviousWalsender previous) {
    Deque<Runnable> closers = new ArrayDeque<>();
    try {
      return new PostgresStream(server, notes, afterGap, stalls, previous, closers);
    } catch (RuntimeException e) {
      closers.forEach(Runnable::run);
      throw server.explain(e);
    }
  }

  private PostgresStream(
      Server server,
      Notes notes,
      boolean afterGap,
      ReplicationStallDetector stalls,
      PreviousWalsender previous,
      Deque<Runnable> closers) {
    this.stalls = stalls;
    this.server = server;
    this.closers = closers;
    PostgresSession catalog = server.session("catalog");
    PostgresSession evaluating = server.session("generated columns");
    this.marking = server.session("marks");
    Stream.of(catalog, evaluating, marking).forEach(session -> closers.push(session::close));
    new Prerequisites(catalog).require();
    this.slot = new Slot(catalog, previous);
    closers.push(slot::close);
    catalog.setNetworkTimeout(LONGEST_SILENCE);
    marking.setNetworkTimeout(LONGEST_SILENCE);

    this.out = new Outbox(server.debezium().queueLimits());
    this.marks = new Marks(marking);
    this.decoder = new PgOutput(server.debezium(), catalog.encoding());
    Publication publication = new Publication(catalog);
    this.watch = new CatalogWatch(catalog, publication, marks);
    this.generated = new GeneratedValues(evaluating);
    KnownTables tables = new KnownTables(server.settings(), out, generated);
    StreamPreparation preparation = new StreamPreparation(catalog, slot, publication, tables, out);
    Position stored = afterGap ? null : notes.position().orElse(null);
    this.start =
        stored == null ? preparation.begin(notes, afterGap) : preparation.resume(notes, stored);
    this.transactions =
        new Transactions(start.position(), start.expected(), tables, watch, marks, out);
    out.seal(start.position(), true, null, 0);
    this.first = take();
    if (stored != null) {
      startReading();
    }
  }

  /** Not before Kafka has a position, so that a slot which has been read shows that it had one. */
  private void startReading() {
    LogReader started = new LogReader(slot, start.from(), decoder, transactions, marks, out);
    reader = started;
    new SlotUse(marking).record();
    stalls.restart();
    repeat("log", started::step);
    repeat("catalog", watch::step);
    repeat("monitor", new ReplicationMonitor(marking, slot, started, stalls, out)::step);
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
            out.fail(server.explain(e));
          }
        };
    Thread thread = new Thread(loop, name + " of " + server.settings().name());
    thread.setDaemon(true);
    thread.start();
    threads.add(thread);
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
    Map<String, @Nullable String> notes = new HashMap<>();
    Instant time = null;
    long mark = 0;
    List<Outbox.Chunk> chunks;
    try {
      chunks = out.take();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw server.explain(e);
    }
    generated.fill();
    for (Outbox.Chunk chunk : chunks) {
      events.addAll(chunk.events());
      notes.putAll(chunk.notes());
      time = ObjectUtils.max(time, chunk.time());
      mark = Math.max(mark, chunk.mark());
    }
    if (!chunks.isEmpty()) {
      Outbox.Chunk last = chunks.get(chunks.size() - 1);
      notes.put(Notes.POSITION, SourceStateJson.write(last.position()));
      polledLsn = last.position().lsn();
      betweenTransactions = last.whole();
    }
    return new LogBatch(events, notes, betweenTransactions, time, mark);
  }

  @Override
  public void confirm() {
    confirm(polledLsn);
  }

  private void confirm(long lsn) {
    if (!confirmed && start.former() != null) {
      start.former().retire(marking);
    }
    confirmed = true;
    if (reader != null) {
      reader.confirm(lsn);
    }
  }

  @Override
  public void confirmThrough(LogBatch last) {
    String position = last.notes().get(Notes.POSITION);
    if (position != null) {
      confirm(SourceStateJson.read(position, Position.class).lsn());
    }
  }

  @Override
  public long mark() {
    return marks.add(null, true);
  }

  @Override
  public long markAfterCatalog() {
    return watch.markAfterCatalog();
  }

  @Override
  public void abort() {
    closers.forEach(Runnable::run);
  }

  @Override
  public void close() {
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
