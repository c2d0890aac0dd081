package dev.firn.apply;

import dev.firn.buffer.state.AppliedTable;
import dev.firn.change.Checkpoint;
import dev.firn.change.TableId;
import dev.firn.change.TableState;
import dev.firn.warehouse.Layout;
import dev.firn.warehouse.Target;
import dev.firn.warehouse.UnfitException;
import java.sql.SQLException;
import java.time.Duration;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;

/** One move of a source's tables to one checkpoint. A round that fails is thrown away whole. */
final class Round {

  /** A step for one table. */
  interface Step {
    void run(TableState table) throws SQLException;
  }

  /** One that runs on any lane, and touches only what is safe for several threads. */
  interface SideStep {
    void run(Parts parts, TableState table) throws SQLException;
  }

  final Checkpoint checkpoint;

  /** The intervals whose tables may move. With none, it only moves the source's time on. */
  final Set<Duration> due;

  /** The groups that have news and are not due, and so stay where they are. */
  final Set<Group> behind = new HashSet<>();

  /** Whether someone is waiting for it. */
  final boolean urgent;

  /** The keys of the tables for which a person has run {@code firn resume}. */
  final Set<String> resumed;

  /** The tables that are still to move, oldest first, so that the older of two gets a name. */
  private final Map<TableId, TableState> members = new LinkedHashMap<>();

  /** The tables whose warehouse table or view was not found. */
  final Set<TableId> absent = new HashSet<>();

  final Map<TableId, Hold> held = new HashMap<>();
  final Map<TableId, Plan> plans = new LinkedHashMap<>();

  /** The tables in log mode that have moved. */
  final Map<TableId, AppliedTable> views = new ConcurrentHashMap<>();

  /** Whether a view that an earlier epoch made was replaced. */
  volatile boolean restartsAView;

  /** For each log that is due to be purged, the last {@code seq} to go. */
  final Map<TableId, Long> purges = new HashMap<>();

  private final Map<TableId, Hold> earlierHolds;
  private final InstantSource clock;

  Round(
      Checkpoint checkpoint,
      Set<Duration> due,
      boolean urgent,
      Set<String> resumed,
      Map<TableId, Hold> earlierHolds,
      InstantSource clock) {
    this.checkpoint = checkpoint;
    this.due = due;
    this.urgent = urgent;
    this.resumed = resumed;
    this.earlierHolds = earlierHolds;
    this.clock = clock;
  }

  void add(TableState table) {
    members.put(table.table(), table);
  }

  List<TableState> members() {
    return List.copyOf(members.values());
  }

  boolean has(TableId table) {
    return members.containsKey(table);
  }

  void leaveOut(TableId table) {
    members.remove(table);
    plans.remove(table);
  }

  /**
   * How a table stands at the checkpoint where Snowflake derives it from its log, with no MERGE.
   */
  AppliedTable reached(TableState table, Target target, Layout layout) {
    return new AppliedTable(
        table.table(),
        target.parts(),
        layout.columns(),
        checkpoint.seq(),
        table.records(),
        checkpoint.timeOf(table),
        0,
        null,
        null);
  }

  synchronized void hold(Hold hold) {
    leaveOut(hold.table().table());
    held.put(hold.table().table(), hold);
  }

  void fail(TableState table, Exception failure) {
    hold(Hold.failed(table, failure, earlierHolds.get(table.table()), clock.instant()));
  }

  /** Whether a person who was shown this reason has run {@code firn resume}. */
  boolean isResumedFrom(TableId table, String reason) {
    Hold earlier = earlierHolds.get(table);
    return resumed.contains(table.key()) && earlier != null && earlier.reason().equals(reason);
  }

  /** For a cause that can go away without Firn's being told. */
  void holdAndRetry(TableState table, String cause) {
    hold(Hold.retried(table, cause, earlierHolds.get(table.table()), clock.instant()));
  }

  /** Runs a step for each table, side by side where they are many and differ in their key. */
  void attemptAll(Parts parts, List<TableState> tables, Function<TableId, ?> key, SideStep step)
      throws SQLException {
    parts
        .lanes()
        .spread(
            tables,
            table -> key.apply(table.table()),
            (session, member) -> attempt(member, table -> step.run(parts.on(session), table)));
  }

  /** Runs a step. Trouble that is the table's own holds the table, and the round goes on. */
  void attempt(TableState table, Step step) throws SQLException {
    try {
      step.run(table);
    } catch (GapException e) {
      hold(Hold.gap(table, Objects.requireNonNull(e.getMessage())));
    } catch (UnfitException e) {
      hold(Hold.forAPerson(table, Objects.requireNonNull(e.getMessage())));
    } catch (SQLException e) {
      if (!Failures.isOfStatement(e) || e instanceof StateStore.WriteFailure) {
        throw e;
      }
      fail(table, e);
    }
  }
}
