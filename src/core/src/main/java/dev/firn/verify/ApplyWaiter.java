package dev.firn.verify;

import dev.firn.buffer.SourceBuffer;
import dev.firn.buffer.control.AppliedTable;
import dev.firn.buffer.control.ControlEntry;
import dev.firn.change.CapturePhase;
import dev.firn.change.CaptureRequest;
import dev.firn.change.Checkpoint;
import dev.firn.change.TableId;
import dev.firn.change.TableSnapshot;
import dev.firn.change.TableState;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import org.apache.commons.lang3.ObjectUtils;
import org.jspecify.annotations.Nullable;

/**
 * Waits until all that is committed now has been applied. A round can end without some of the
 * tables, so each is looked at by itself.
 */
public final class ApplyWaiter {
  private static final Duration BETWEEN_ATTEMPTS = Duration.ofSeconds(1);

  /**
   * How a wait ended.
   *
   * @param inTime whether every table has caught up, except those that are blocked
   * @param blocked the tables that no waiting would help, each with the reason
   * @param tableTimeout how long a comparison after it waits for a table that is behind
   */
  public record Result(boolean inTime, SortedMap<TableId, String> blocked, Duration tableTimeout) {
    /** Where nothing was waited for. */
    public static final Result NONE = new Result(true, new TreeMap<>(), Duration.ofMinutes(1));
  }

  private ApplyWaiter() {}

  /**
   * Asks for an apply, again if a round has left out a wanted table.
   *
   * @param named the tables whose snapshots are waited for; none stand for all
   */
  public static Result await(
      SourceBuffer buffer, List<TableId> named, Predicate<TableId> wanted, Duration limit)
      throws InterruptedException {
    CaptureRequests requests = new CaptureRequests(buffer, "firn verify");
    Instant deadline = Instant.now().plus(limit);
    BooleanSupplier keepWaiting = () -> Instant.now().isBefore(deadline);
    do {
      Optional<Checkpoint> reached = requests.catchUp(named, keepWaiting);
      if (reached.isEmpty() || !requests.awaitApplied(reached.get(), keepWaiting)) {
        break;
      }
      Map<String, String> asked = buffer.controlTopic().read(ControlEntry.ASKED_SNAPSHOTS);
      Result result =
          evaluate(reached.get(), buffer.controlTopic().read(ControlEntry.APPLIED_TABLES), wanted);
      if (result.inTime() && !awaitsSnapshot(result, reached.get(), asked)) {
        return new Result(true, result.blocked(), ObjectUtils.max(limit, result.tableTimeout()));
      }
      TimeUnit.MILLISECONDS.sleep(BETWEEN_ATTEMPTS.toMillis());
    } while (keepWaiting.getAsBoolean());
    return new Result(false, new TreeMap<>(), Duration.ZERO);
  }

  /** A hold for which apply has asked for a snapshot ends by itself, as after some swaps. */
  private static boolean awaitsSnapshot(
      Result result, Checkpoint reached, Map<String, String> asked) {
    for (TableState table : reached.tables().values()) {
      TableId id = table.table();
      TableSnapshot last = table.baseline();
      if (result.blocked().containsKey(id)
          && last != null
          && CaptureRequest.idOfApply(id, last.startSeq()).equals(asked.get(id.key()))) {
        return true;
      }
    }
    return false;
  }

  static Result evaluate(
      Checkpoint reached, Map<String, AppliedTable> applied, Predicate<TableId> wanted) {
    SortedMap<TableId, String> blocked = new TreeMap<>();
    boolean caughtUp = true;
    for (TableState table : reached.tables().values()) {
      if (table.phase() != CapturePhase.GONE && wanted.test(table.table())) {
        AppliedTable now = applied.get(table.table().key());
        String obstacle = obstacle(table, now);
        if (obstacle != null) {
          blocked.put(table.table(), obstacle);
        } else {
          caughtUp &=
              now != null
                  && (now.moves() || now.watermark() >= reached.urgentSeq() || now.hasAllOf(table));
        }
      }
    }
    return new Result(caughtUp, blocked, Result.NONE.tableTimeout());
  }

  private static @Nullable String obstacle(TableState captured, @Nullable AppliedTable applied) {
    if (captured.phase() == CapturePhase.HELD || (applied != null && applied.isHeldByFault())) {
      return "is held";
    }
    if (applied != null && applied.isPaused()) {
      return "is paused";
    }
    return applied != null && applied.incomplete()
        ? "has changes that went to the dead-letter queue"
        : null;
  }
}
