package dev.firn.apply;

import dev.firn.change.TableId;
import dev.firn.change.TableState;
import dev.firn.warehouse.UnfitException;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Runs one step's work table by table. A failure that is a table's own holds that table, and the
 * rest go on. Safe for any thread.
 */
final class TableAttempts {
  /** Work on one table. */
  interface TableWork {
    void run() throws SQLException;
  }

  /** Work on one table that is merged. */
  interface PlanWork {
    void run(Plan plan) throws SQLException;
  }

  /** Work that may run on any thread, and may have a result. */
  interface SessionWork<T> {
    @Nullable T run(Session session, TableState table) throws SQLException;
  }

  private final Round round;
  private final Map<TableId, Hold> holds = new ConcurrentHashMap<>();

  TableAttempts(Round round) {
    this.round = round;
  }

  /** With the holds so far. */
  Round round() {
    return round.holding(holds.values());
  }

  boolean isHeld(TableId table) {
    return holds.containsKey(table);
  }

  void hold(Hold hold) {
    holds.put(hold.table().table(), hold);
  }

  void run(TableState table, TableWork work) throws SQLException {
    try {
      work.run();
    } catch (TableHeldException e) {
      hold(e.hold);
    } catch (UnfitException e) {
      hold(Hold.forAPerson(table, Objects.requireNonNull(e.getMessage())));
    } catch (StateStore.WriteFailure e) {
      throw e;
    } catch (SQLException e) {
      Failures.rethrowUnlessOfStatement(e);
      hold(Hold.failed(table, e, round.earlierHold(table.table())));
    }
  }

  /** For each plan whose table is not held. */
  void runEach(Collection<Plan> plans, PlanWork work) throws SQLException {
    for (Plan plan : plans) {
      if (!isHeld(plan.id())) {
        run(plan.table(), () -> work.run(plan));
      }
    }
  }

  /** Side by side, where the tables are many and differ in their key. */
  <T> Map<TableId, T> runAll(
      Lanes lanes, List<TableState> tables, Function<TableId, ?> key, SessionWork<T> work)
      throws SQLException {
    Map<TableId, T> results = new ConcurrentHashMap<>();
    lanes.spread(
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
