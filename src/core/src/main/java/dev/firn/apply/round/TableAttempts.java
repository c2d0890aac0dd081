package dev.firn.apply.round;

import dev.firn.apply.state.ApplySession;
import dev.firn.apply.state.ApplySessionPool;
import dev.firn.apply.state.ApplyStateStore;
import dev.firn.apply.state.StatementFailures;
import dev.firn.change.TableId;
import dev.firn.change.TableState;
import dev.firn.warehouse.TargetMismatchException;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.Function;
import org.apache.commons.lang3.function.FailableConsumer;
import org.apache.commons.lang3.function.FailableRunnable;
import org.jspecify.annotations.Nullable;

/**
 * Runs one step's work table by table. A failure that is a table's own holds that table, and the
 * rest go on. Safe for any thread.
 */
public final class TableAttempts {
  /** Work that may run on any thread, and may have a result. */
  public interface SessionWork<T> {
    @Nullable T run(ApplySession session, TableState table) throws SQLException;
  }

  private final Round round;
  private final Map<TableId, TableHold> holds = new ConcurrentHashMap<>();

  public TableAttempts(Round round) {
    this.round = round;
  }

  /** With the holds so far. */
  public Round round() {
    return round.holding(holds.values());
  }

  public boolean isHeld(TableId table) {
    return holds.containsKey(table);
  }

  public void hold(TableHold hold) {
    holds.put(hold.table().table(), hold);
  }

  public void run(TableState table, FailableRunnable<SQLException> work) throws SQLException {
    try {
      work.run();
    } catch (TableHeldException e) {
      hold(e.hold);
    } catch (TargetMismatchException e) {
      hold(TableHold.untilResumed(table, Objects.requireNonNull(e.getMessage())));
    } catch (ApplyStateStore.StateWriteException e) {
      throw e;
    } catch (SQLException e) {
      StatementFailures.rethrowUnlessOfStatement(e);
      hold(TableHold.failed(table, e, round.earlierHold(table.table())));
    }
  }

  /** For each plan whose table is not held. */
  public void runEach(Collection<MergePlan> plans, FailableConsumer<MergePlan, SQLException> work)
      throws SQLException {
    for (MergePlan plan : plans) {
      if (!isHeld(plan.id())) {
        run(plan.table(), () -> work.accept(plan));
      }
    }
  }

  /** Side by side, where the tables are many and differ in their key. Results are sorted. */
  public <T> Map<TableId, T> runAll(
      ApplySessionPool sessions,
      List<TableState> tables,
      Function<TableId, ?> key,
      SessionWork<T> work)
      throws SQLException {
    Map<TableId, T> results = new ConcurrentSkipListMap<>();
    sessions.spread(
        tables,
        table -> key.apply(table.table()),
        (session, table) ->
            run(
                table,
                () ->
                    Optional.ofNullable(work.run(session, table))
                        .ifPresent(result -> results.put(table.table(), result))));
    return results;
  }
}
