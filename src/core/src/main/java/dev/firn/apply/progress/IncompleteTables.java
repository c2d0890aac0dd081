package dev.firn.apply.progress;

import dev.firn.apply.round.Round;
import dev.firn.apply.round.RoundSchedule;
import dev.firn.buffer.DeadLetter;
import dev.firn.buffer.DeadLettersByTable;
import dev.firn.buffer.control.AppliedTable;
import dev.firn.buffer.control.ControlEntry;
import dev.firn.buffer.control.ControlTopic;
import dev.firn.buffer.state.CaptureState;
import dev.firn.change.CapturePhase;
import dev.firn.change.CaptureRequest;
import dev.firn.change.Checkpoint;
import dev.firn.change.TableId;
import dev.firn.change.TableState;
import dev.firn.change.TransformState;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Knows which tables lack changes that became dead letters. A replay removes those at once, so a
 * table stays incomplete until the rows that were asked for have been applied.
 */
public final class IncompleteTables {
  private final CaptureState capture;
  private final ControlTopic controlTopic;
  private final Supplier<List<DeadLetter>> deadLetters;

  /**
   * For a table whose dead letters have gone: a checkpoint's {@code seq} that includes the replay.
   */
  private final Map<TableId, Long> replayedBy = new HashMap<>();

  private DeadLettersByTable byTable = DeadLettersByTable.NONE;
  private @Nullable RoundSchedule readFor;

  public IncompleteTables(
      CaptureState capture, ControlTopic controlTopic, Supplier<List<DeadLetter>> deadLetters) {
    this.capture = capture;
    this.controlTopic = controlTopic;
    this.deadLetters = deadLetters;
  }

  /** One is written before its batch, so all of a round's are there once it has landed. */
  @SuppressWarnings("ReferenceEquality") // Two rounds may have equal schedules.
  List<DeadLetter> deadLettersOf(Round round, TableState table) {
    if (round.schedule() != readFor) {
      byTable =
          DeadLettersByTable.of(deadLetters.get(), round.checkpoint().tables().values(), capture);
      readFor = round.schedule();
    }
    return byTable.of(table);
  }

  boolean isIncomplete(Round round, TableState table, AppliedTable before, boolean caughtUp) {
    TableId id = table.table();
    boolean hasDeadLetters = !deadLettersOf(round, table).isEmpty();
    if (hasDeadLetters || !before.incomplete()) {
      replayedBy.remove(id);
      return hasDeadLetters;
    }
    if (!replayedBy.containsKey(id) && !awaitsCapture(id)) {
      replayedBy.put(id, capture.checkpoint().map(Checkpoint::seq).orElse(0L));
    }
    return !caughtUp
        || round.checkpoint().seq() < replayedBy.getOrDefault(id, Long.MAX_VALUE)
        || (table.phase() == CapturePhase.REPAIRING && table.staleSince() == null);
  }

  private boolean awaitsCapture(TableId table) {
    TransformState stepped = capture.stepped().get(table);
    List<TableId> names = stepped == null ? List.of(table) : List.of(table, stepped.from());
    return controlTopic.read(ControlEntry.REQUESTS).values().stream()
        .anyMatch(
            request ->
                request.kind() != CaptureRequest.Kind.CATCH_UP
                    && !Collections.disjoint(request.tables(), names));
  }
}
