package dev.firn.apply.rename;

import static java.util.Objects.requireNonNull;

import dev.firn.apply.progress.AppliedStateCache;
import dev.firn.apply.round.Round;
import dev.firn.apply.round.TableAttempts;
import dev.firn.apply.round.TableHeldException;
import dev.firn.apply.round.TableHold;
import dev.firn.apply.state.ApplySession;
import dev.firn.apply.state.TargetResolver;
import dev.firn.change.TableId;
import dev.firn.change.TableSnapshot;
import dev.firn.change.TableState;
import dev.firn.change.rename.TableTakeover;
import dev.firn.warehouse.merge.TakeoverSnapshot;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Puts the snapshot of a {@link TableTakeover} into its table's change log, ahead of the count. */
public final class TakeoverLoader {
  private final RenameHistory history;
  private final ApplySession session;
  private final TargetResolver resolver;
  private final AppliedStateCache appliedState;
  private final Predicate<TableState> hasLanded;
  private final Set<Long> loaded = new HashSet<>();

  /**
   * @param hasLanded whether a table's records since its last snapshot have
   */
  public TakeoverLoader(
      RenameHistory history,
      ApplySession session,
      TargetResolver resolver,
      AppliedStateCache appliedState,
      Predicate<TableState> hasLanded) {
    this.hasLanded = hasLanded;
    this.history = history;
    this.session = session;
    this.resolver = resolver;
    this.appliedState = appliedState;
  }

  /** Leaves out the tables whose ghosts are still landing, and holds those that need to be read. */
  public Round load(Round round) throws SQLException {
    TableAttempts attempts = new TableAttempts(round);
    List<TableId> early = new ArrayList<>();
    for (TableTakeover takeover : history.takeovers(round.checkpoint())) {
      TableState table = round.moving().get(takeover.to());
      if (table == null
          || table.lastSeq() < takeover.seq()
          || appliedState.applied(takeover.to()).watermark() > takeover.seq()
          || loaded.contains(takeover.seq())) {
        continue;
      }
      TableSnapshot baseline = requireNonNull(table.baseline());
      boolean isNeeded = baseline.startSeq() == takeover.seq();
      if (isNeeded
          && !hasLanded.test(takeover.ghost())
          && !appliedState.isHeld(takeover.ghost().table())) {
        early.add(takeover.to());
        continue;
      }
      attempts.run(
          table,
          () -> {
            String obstacle = load(takeover);
            if (obstacle != null && isNeeded) {
              String cause = "%s has taken over its name, and %s.";
              throw new TableHeldException(
                  TableHold.needsRows(table, cause.formatted(takeover.ghost().table(), obstacle)));
            }
            loaded.add(takeover.seq());
          });
    }
    return attempts.round().without(early);
  }

  /** Returns why it cannot be done, or null. */
  private @Nullable String load(TableTakeover takeover) throws SQLException {
    TableId ghost = takeover.ghost().table();
    TakeoverSnapshot snapshot =
        new TakeoverSnapshot(takeover, resolver.log(ghost), resolver.log(takeover.to()));
    if (snapshot.records() == 0) {
      return null;
    } else if (history.hasSteps(ghost) || history.hasSteps(takeover.to())) {
      return "steps before Snowflake need each row";
    } else if (!appliedState.longColumns(ghost, 0).isEmpty()) {
      return "its values may need longer columns";
    }
    List<Long> usable = session.queryUnlessAbsent(snapshot.countUsable(), row -> row.getLong(1));
    if (!usable.equals(List.of(snapshot.records()))) {
      return "that table's change log does not have all of its rows as they are now";
    }
    session.execute(snapshot.log().createTable());
    session.executeGuarded(
        resolver.logTable(ghost), takeover.ghost().lastColumnId(), List.of(snapshot.insert()));
    return null;
  }
}
