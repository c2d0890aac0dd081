package dev.firn.capture;

import dev.firn.buffer.CaptureWriter;
import dev.firn.buffer.Journal;
import dev.firn.buffer.SourceBuffer;
import dev.firn.buffer.state.EpochConsent;
import dev.firn.buffer.state.StateTopic;
import dev.firn.change.Change;
import dev.firn.source.ChangeStream;
import dev.firn.source.LogBatch;
import dev.firn.source.SourceException;
import dev.firn.transform.KnownTable;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One attempt at capturing a source. All that it knows comes from Kafka and goes back there with
 * each batch, so after any failure it is thrown away whole and another is opened.
 */
final class Session implements AutoCloseable {

  private static final Logger LOG = LoggerFactory.getLogger(Session.class);

  private final SourceBuffer buffer;
  private final CaptureWriter writer;
  private final ChangeStream stream;
  private final LogLookAhead lookAhead;
  private final Ledger ledger;
  private final Snapshots snapshots;
  private final Requests requests;
  private final RowCompletion completion;
  private final BeforeKafka steps;
  private final Intake intake;
  private final boolean logOnly;
  private final UnmatchedNames unmatched;
  private final Set<String> topicsInPlace = new HashSet<>();

  /** After a restart inside a transaction, only passing this mark shows that it has ended. */
  private final long endOfOpenTransaction;

  private long passedMark;

  private Session(
      CaptureStage stage,
      CaptureWriter writer,
      ChangeStream stream,
      Ledger ledger,
      UnmatchedNames unmatched) {
    this.buffer = stage.buffer();
    this.writer = writer;
    this.logOnly = !stage.source().hasTables();
    this.stream = stream;
    this.lookAhead = new LogLookAhead(stream);
    this.ledger = ledger;
    this.snapshots = new Snapshots(stage.settings(), stage.source(), stream, ledger);
    this.requests = new Requests(buffer.board(), stream, ledger, snapshots);
    this.completion = new RowCompletion(stage.source(), lookAhead, ledger);
    this.steps = new BeforeKafka(stage, ledger, snapshots);
    this.unmatched = unmatched;
    this.intake =
        new Intake(
            ledger,
            snapshots,
            completion,
            new Definitions(stage, ledger, snapshots, steps, unmatched));
    this.endOfOpenTransaction = ledger.isInsideTransaction() ? stream.mark() : 0;
  }

  /**
   * @param known a gap that the last session met only once it was reading
   */
  static Session open(
      CaptureStage stage, Map<String, String> debezium, @Nullable SourceException known) {
    // Fencing comes first: what is read after it, no earlier writer can add to.
    CaptureWriter writer = stage.buffer().takeOver();
    ChangeStream stream = null;
    try {
      StateTopic.Stored stored = stage.buffer().state().stored();
      Ledger ledger = new Ledger(stage.buffer(), stored);
      if (stored.position() == null) {
        takeConsentFromTeardown(stage.buffer());
      }
      try {
        if (known != null && hasLeaveToReload(stage)) {
          throw known;
        }
        stream = stage.source().stream(debezium, stored.notes());
      } catch (SourceException e) {
        if (e.kind() != SourceException.Kind.GAP || !hasLeaveToReload(stage)) {
          throw e;
        }
        if (stage.source().hasTables()) {
          LOG.warn(
              "Reading every table of {} again, because of a gap: {}",
              stage.settings().name(),
              e.getMessage());
          ledger.startOver();
        }
        stream = stage.source().streamAfterGap(debezium, stored.notes());
      }
      return new Session(
          stage, writer, stream, ledger, new UnmatchedNames(stage, ledger, KnownTable.of(stored)));
    } catch (RuntimeException e) {
      writer.close();
      if (stream != null) {
        stream.close();
      }
      throw e;
    }
  }

  private static void takeConsentFromTeardown(SourceBuffer buffer) {
    try (Journal journal = buffer.cluster().openJournal()) {
      EpochConsent.takeFromTeardown(journal.board(), buffer.topics().source(), buffer.board());
    }
  }

  private static boolean hasLeaveToReload(CaptureStage stage) {
    return stage.settings().recoversItself() || Requests.askForEverything(stage.buffer().board());
  }

  /** Gathers what has come, and hands it to the route if there is anything to store. */
  void step(Consumer<Batch> route) {
    LogBatch log = lookAhead.poll();
    passedMark = Math.max(passedMark, log.passedMark());
    List<Change> changes = intake.accept(log.events());
    ledger.advance(log, log.betweenTransactions() && passedMark >= endOfOpenTransaction);
    if (logOnly && log.sourceTime() != null) {
      ledger.tables().forEach(CapturedTable::caughtUp);
    }
    if (!ledger.isInsideTransaction()) {
      changes.addAll(snapshots.collect(passedMark));
      requests.attend(passedMark);
    }
    if (!changes.isEmpty() || ledger.hasNews()) {
      route.accept(new Batch(changes, completion::complete, steps::run, this::commit));
      lookAhead.confirm();
      requests.clearAnswered();
    }
    unmatched.report(buffer.board());
    // A snapshot begins between batches, where every record before it has been counted.
    if (!ledger.isInsideTransaction()) {
      snapshots.beginDue(requests.someoneWaits());
    }
  }

  /** Whether a new session would take a table that this one holds. */
  boolean isOutdated() {
    return unmatched.haveOutdatedAHold();
  }

  private void commit(List<Change> changes) {
    if (changes.stream().anyMatch(steps::awaits)) {
      throw new IllegalStateException(
          "The capture route lacks the step beforeKafka, so your steps would be skipped. Put it before commitToKafka.");
    }
    createTopics();
    writer.begin();
    for (Change change : changes) {
      CapturedTable table = ledger.table(change.schema().table());
      table.count(writer.send(change, table.topic(), table.partitions()), change.seq());
    }
    ledger.note(stream.withhold(ledger.newlyHeld()));
    writer.commit(ledger.takeUpdate());
  }

  private void createTopics() {
    if (topicsInPlace.size() == ledger.tables().size()) {
      return;
    }
    Map<String, Integer> wanted = new HashMap<>();
    ledger.tables().stream()
        .filter(table -> !topicsInPlace.contains(table.topic()))
        .forEach(table -> wanted.put(table.topic(), table.partitions()));
    buffer.createTableTopics(wanted);
    topicsInPlace.addAll(wanted.keySet());
  }

  /** From any thread: fails a step that waits for the source. */
  void abort() {
    stream.abort();
    completion.close();
  }

  @Override
  public void close() {
    try (writer;
        stream;
        completion) {
      snapshots.close();
    }
  }
}
