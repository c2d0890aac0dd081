package dev.firn.capture.steps;

import dev.firn.buffer.DeadLetter;
import dev.firn.capture.snapshot.SnapshotCoordinator;
import dev.firn.capture.state.CapturedTable;
import dev.firn.capture.state.FittedSteps;
import dev.firn.capture.state.PendingCaptureState;
import dev.firn.change.Change;
import dev.firn.change.TableId;
import dev.firn.change.TableSchema;
import dev.firn.transform.action.StepFailedException;
import dev.firn.transform.action.StepMismatchException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The step {@code beforeKafka}: runs the user's steps on each change whose table has some. */
public final class BatchTransformer {

  private static final Logger LOG = LoggerFactory.getLogger(BatchTransformer.class);

  /** So many failures in one batch are a fault of the steps, and not of some rows. */
  private static final int MOST_FAILURES = 1_000;

  private final boolean logOnly;
  private final PendingCaptureState state;
  private final SnapshotCoordinator snapshots;

  /** By the version of the input's schema, since a batch can span a schema change. */
  private final Map<Long, ChangeTransformer> transformers = new HashMap<>();

  public BatchTransformer(
      boolean logOnly, PendingCaptureState state, SnapshotCoordinator snapshots) {
    this.logOnly = logOnly;
    this.state = state;
    this.snapshots = snapshots;
  }

  /** Readies the steps for changes of the input's schema, with the schemas of what they make. */
  public void register(TableSchema input, FittedSteps steps, Map<TableId, TableSchema> outputs) {
    transformers.put(input.version(), new ChangeTransformer(steps, outputs, state, logOnly));
  }

  /** Whether the change has steps that it has not been through. */
  boolean hasStepsFor(Change change) {
    return !transformers.isEmpty() && transformers.containsKey(change.schema().version());
  }

  CaptureBatch.Transformed transform(CaptureBatch.Completed batch) {
    if (transformers.isEmpty()) {
      return new CaptureBatch.Transformed(batch.changes, batch.chunks, List.of());
    }
    List<Change> made = new ArrayList<>(batch.size());
    Map<TableId, List<DeadLetter>> deadLetters = new HashMap<>();
    Set<TableId> held = new HashSet<>();
    for (Change change : batch.changes) {
      ChangeTransformer transformer = transformers.get(change.schema().version());
      TableId table = change.schema().table();
      if (transformer == null) {
        made.add(change);
      } else if (!held.contains(table)) {
        try {
          made.addAll(transformer.transform(change, batch.rereadSeqs.contains(change.seq())));
        } catch (StepMismatchException e) {
          hold(change, e.getMessage());
          held.add(table);
        } catch (StepFailedException e) {
          List<DeadLetter> own = deadLetters.computeIfAbsent(table, first -> new ArrayList<>());
          own.add(transformer.deadLetter(change, e.getMessage()));
          if (own.size() > MOST_FAILURES) {
            hold(
                change,
                "Its steps failed on more than 1,000 rows of a batch. For the last, %s. Fix them, with `firn preview`, and restart."
                    .formatted(e.getMessage()));
            held.add(table);
          }
        }
      }
    }
    if (logOnly) {
      // The source delivers a held table's whole batch again once the hold has ended.
      made.removeIf(change -> held.contains(state.table(change.schema().table()).source()));
    }
    deadLetters.keySet().removeAll(held);
    deadLetters.forEach(
        (table, own) ->
            LOG.warn(
                "Changes to {} that went to the dead-letter queue: {}. For the first, {}. See `firn dead-letters list`.",
                table,
                own.size(),
                own.get(0).cause()));
    return new CaptureBatch.Transformed(
        made, batch.chunks, deadLetters.values().stream().flatMap(List::stream).toList());
  }

  private void hold(Change from, String reason) {
    CapturedTable table = state.table(from.schema().table());
    LOG.warn("{} is held: {}", table.id(), reason);
    snapshots.cancel(table);
    if (logOnly) {
      table.hold(reason, true);
    } else {
      table.holdFrom(from.seq(), reason);
    }
  }
}
