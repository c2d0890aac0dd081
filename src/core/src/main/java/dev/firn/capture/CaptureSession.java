package dev.firn.capture;

import dev.firn.buffer.control.ControlTopic;
import dev.firn.buffer.state.StateTopic;
import dev.firn.capture.schema.CommentPublisher;
import dev.firn.capture.schema.RenameHandler;
import dev.firn.capture.schema.TableDefinitionHandler;
import dev.firn.capture.schema.UnmatchedNameGuard;
import dev.firn.capture.snapshot.ChunkBacklog;
import dev.firn.capture.snapshot.SnapshotCoordinator;
import dev.firn.capture.state.BulkChangeRules;
import dev.firn.capture.state.CaptureContext;
import dev.firn.capture.state.CaptureStore;
import dev.firn.capture.state.CapturedTable;
import dev.firn.capture.state.PendingCaptureState;
import dev.firn.capture.steps.BatchCommitter;
import dev.firn.capture.steps.BatchTransformer;
import dev.firn.capture.steps.CaptureBatch;
import dev.firn.capture.steps.CaptureSteps;
import dev.firn.capture.steps.LogLookAhead;
import dev.firn.capture.steps.RowCompletion;
import dev.firn.source.ChangeStream;
import dev.firn.source.LogBatch;
import dev.firn.source.SourceException;
import java.time.InstantSource;
import java.util.Map;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One attempt at capturing a source. All that it knows comes from Kafka and goes back there with
 * each batch, so after any failure it is thrown away whole and another is opened.
 */
final class CaptureSession implements AutoCloseable {

  private static final Logger LOG = LoggerFactory.getLogger(CaptureSession.class);

  private final CaptureContext context;
  private final ControlTopic controlTopic;
  private final PendingCaptureState state;
  private final UnmatchedNameGuard unmatched;
  private final ChangeStream stream;
  private final LogLookAhead log;
  private final ChunkBacklog backlog;
  private final SnapshotCoordinator snapshots;
  private final CaptureRequestHandler requests;
  private final ChangeSequencer sequencer;
  private final CaptureSteps steps;
  private final CommentPublisher comments;

  /** After a restart inside a transaction, only passing this mark shows that it has ended. */
  private final long endOfOpenTransaction;

  private long passedMark;

  /** Opens the stream. The gap is one that the last session met only once it was reading. */
  CaptureSession(
      CaptureContext context,
      CaptureStore store,
      Map<String, String> debezium,
      @Nullable SourceException gap) {
    StateTopic.Stored stored = store.storedState();
    this.context = context;
    controlTopic = store.controlTopic();
    state = new PendingCaptureState(context, stored);
    unmatched = new UnmatchedNameGuard(context, state, stored);
    stream = openStream(debezium, stored.sourceState(), gap);
    log = new LogLookAhead(stream);
    comments = new CommentPublisher(context.rules(), state, controlTopic);
    backlog =
        new ChunkBacklog(
            store, context.settings().snapshots().bufferBytes(), InstantSource.system());
    BulkChangeRules bulkRules = new BulkChangeRules(context, controlTopic);
    snapshots = new SnapshotCoordinator(context, stream, state, backlog, bulkRules);
    requests = new CaptureRequestHandler(controlTopic, stream, state, snapshots);
    BatchTransformer transformer = new BatchTransformer(context.isLogOnly(), state, snapshots);
    TableDefinitionHandler definitions =
        new TableDefinitionHandler(context, state, snapshots, transformer, unmatched, bulkRules);
    sequencer =
        new ChangeSequencer(
            state,
            snapshots,
            definitions,
            bulkRules,
            new RenameHandler(context, state, snapshots, definitions, bulkRules));
    steps =
        new CaptureSteps(
            new RowCompletion(context.source(), log, state),
            transformer,
            new BatchCommitter(store, stream, state, transformer, context.chunkBytes()));
    try {
      endOfOpenTransaction = state.isInsideTransaction() ? stream.mark() : 0;
    } catch (RuntimeException e) {
      stream.close();
      throw e;
    }
  }

  private ChangeStream openStream(
      Map<String, String> debezium,
      Map<String, String> sourceState,
      @Nullable SourceException gap) {
    try {
      if (gap != null && mayPassGap()) {
        throw gap;
      }
      return context.source().stream(debezium, sourceState);
    } catch (SourceException e) {
      if (e.kind() != SourceException.Kind.GAP || !mayPassGap()) {
        throw e;
      }
      if (!context.isLogOnly()) {
        LOG.warn(
            "Resyncing every table of {}, because of a gap: {}",
            context.settings().name(),
            e.getMessage());
        state.startOver(e.loss());
      }
      return context.source().streamAfterGap(debezium, sourceState);
    }
  }

  private boolean mayPassGap() {
    return context.settings().snapshotsOnGap()
        || CaptureRequestHandler.isFullSnapshotRequested(controlTopic);
  }

  /**
   * Gathers what has come, and hands it to the route if there is anything to store.
   *
   * @param route returns only once the steps have committed the batch
   */
  void poll(BiConsumer<CaptureSteps, CaptureBatch.Sequenced> route) {
    LogBatch polled = log.poll();
    passedMark = Math.max(passedMark, polled.passedMark());
    CaptureBatch.Sequenced batch = sequencer.sequence(polled.events());
    state.advance(polled, polled.betweenTransactions() && passedMark >= endOfOpenTransaction);
    if (context.isLogOnly() && polled.sourceTime() != null) {
      state.tables().forEach(CapturedTable::caughtUp);
    }
    if (!state.isInsideTransaction()) {
      batch.changes.addAll(snapshots.collect(passedMark, batch.rereadSeqs::add, batch.chunks));
      requests.handle(passedMark);
    }
    if (!batch.isEmpty() || state.hasUncommittedChanges()) {
      route.accept(steps, batch);
      log.confirm();
      requests.clearAnswered();
    }
    unmatched.report(controlTopic);
    comments.follow(polled.events());
    comments.publish(stream.catalog());
    backlog.update(state.tables(), state.epoch());
    // A snapshot begins between batches, where every record before it has been counted.
    if (!state.isInsideTransaction()) {
      snapshots.beginDue(requests.isCatchUpWaiting());
    }
  }

  /** Whether a new session would take a table that this one holds. */
  boolean isOutdated() {
    return unmatched.hasOutdatedHold();
  }

  /** From any thread: fails a step that waits for the source. */
  void abort() {
    stream.abort();
    steps.completion().close();
  }

  @Override
  public void close() {
    RowCompletion completion = steps.completion();
    try (stream;
        completion) {
      snapshots.close();
    }
  }
}
