package dev.firn.apply;

import dev.firn.buffer.state.AppliedTable;
import dev.firn.buffer.state.Board;
import dev.firn.buffer.state.CaptureState;
import dev.firn.buffer.state.DeadLetter;
import dev.firn.buffer.state.LettersByTable;
import dev.firn.buffer.state.Section;
import dev.firn.change.Checkpoint;
import dev.firn.change.Phase;
import dev.firn.change.Request;
import dev.firn.change.Stepped;
import dev.firn.change.TableId;
import dev.firn.change.TableState;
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
final class IncompleteTables {
  private final CaptureState capture;
  private final Board board;
  private final Supplier<List<DeadLetter>> deadLetters;

  /**
   * For a table whose dead letters have gone: a checkpoint's {@code seq} that includes the replay.
   */
  private final Map<TableId, Long> replayedBy = new HashMap<>();

  private LettersByTable letters = LettersByTable.NONE;
  private @Nullable RoundSchedule readFor;

  IncompleteTables(CaptureState capture, Board board, Supplier<List<DeadLetter>> deadLetters) {
    this.capture = capture;
    this.board = board;
    this.deadLetters = deadLetters;
  }

  /** One is written before its batch, so all of a round's are there once it has landed. */
  @SuppressWarnings("ReferenceEquality") // Two rounds may have equal schedules.
  List<DeadLetter> letters(Round round, TableState table) {
    if (round.schedule() != readFor) {
      letters = LettersByTable.of(deadLetters.get(), round.checkpoint().tables().values(), capture);
      readFor = round.schedule();
    }
    return letters.of(table);
  }

  boolean isIncomplete(Round round, TableState table, AppliedTable before, boolean caughtUp) {
    TableId id = table.table();
    boolean hasLetters = !letters(round, table).isEmpty();
    if (hasLetters || !before.incomplete()) {
      replayedBy.remove(id);
      return hasLetters;
    }
    if (!replayedBy.containsKey(id) && !awaitsCapture(id)) {
      replayedBy.put(id, capture.checkpoint().map(Checkpoint::seq).orElse(0L));
    }
    return !caughtUp
        || round.checkpoint().seq() < replayedBy.getOrDefault(id, Long.MAX_VALUE)
        || (table.phase() == Phase.REPAIRING && table.staleSince() == null);
  }

  private boolean awaitsCapture(TableId table) {
    Stepped stepped = capture.stepped().get(table);
    List<TableId> names = stepped == null ? List.of(table) : List.of(table, stepped.from());
    return board.read(Section.REQUESTS).values().stream()
        .anyMatch(
            request ->
                request.kind() != Request.Kind.CATCH_UP
                    && !Collections.disjoint(request.tables(), names));
  }
}
