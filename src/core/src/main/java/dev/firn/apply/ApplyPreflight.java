package dev.firn.apply;

import dev.firn.buffer.state.Board;
import dev.firn.buffer.state.EpochConsent;
import dev.firn.change.Checkpoint;
import dev.firn.change.Phase;
import dev.firn.change.TableId;
import dev.firn.change.TableState;
import dev.firn.config.SettingsException;
import dev.firn.warehouse.LogListing;
import dev.firn.warehouse.LostStateGate;
import dev.firn.warehouse.Sql;
import dev.firn.warehouse.Target;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Keeps apply out of a warehouse that does not go with this release, the settings or Kafka. */
final class ApplyPreflight {
  private static final int MOST_NAMED = 10;

  /** Completes if the settings do not go with the tables that are there. */
  final CompletableFuture<SettingsException> refusal = new CompletableFuture<>();

  private final Board board;
  private final Session session;
  private final Destinations destinations;
  private final Mirror mirror;
  private final LostStateGate lostState;
  private volatile @Nullable String gap;
  private boolean checked;

  ApplyPreflight(
      Board board,
      Session session,
      Destinations destinations,
      Mirror mirror,
      LostStateGate lostState) {
    this.board = board;
    this.session = session;
    this.destinations = destinations;
    this.mirror = mirror;
    this.lostState = lostState;
  }

  boolean passes(Checkpoint checkpoint) throws SQLException {
    if (!checked) {
      try {
        LogListing.check(
            checkpoint.tables().keySet().stream().map(destinations::log).toList(), session);
        mirror.restore();
        requireSameKinds(checkpoint);
        checked = true;
      } catch (SettingsException e) {
        refusal.complete(e);
        throw e;
      }
    }
    gap =
        lostState
            .refusal(checkpoint, () -> EpochConsent.reach(board, checkpoint.epoch()), session)
            .orElse(null);
    return gap == null;
  }

  @Nullable String problem() {
    return gap;
  }

  /** Asks Snowflake only about tables that were last applied by another method. */
  private void requireSameKinds(Checkpoint checkpoint) throws SQLException {
    List<Target> conflicts = new ArrayList<>();
    boolean toDynamic = false;
    for (TableState table : checkpoint.tables().values()) {
      TableId id = table.table();
      boolean dynamic = destinations.kind(id).isRefreshed();
      if (!mirror.applied(id).target().isEmpty()
          && table.phase() != Phase.GONE
          && mirror.wasDynamic(id) != dynamic
          && destinations.kind(id).storesRows()) {
        Target target = destinations.target(id);
        if (!target.describe(session).isEmpty()
            && session.catalog().dynamicTable(target).isPresent() != dynamic) {
          conflicts.add(target);
          toDynamic = dynamic;
        }
      }
    }
    if (!conflicts.isEmpty()) {
      throw new SettingsException(
          "apply.with is %s tables, and neither kind can become the other: %s%s. Set it back; or drop or rename them, start Firn, and run `firn snapshot` for those that `firn status` then shows as held."
              .formatted(
                  toDynamic
                      ? "dynamic-table, but these are ordinary"
                      : "no longer dynamic-table, but these are dynamic",
                  Sql.list(conflicts.stream().limit(MOST_NAMED).toList(), Target::toString),
                  conflicts.size() > MOST_NAMED
                      ? " and " + (conflicts.size() - MOST_NAMED) + " more"
                      : ""));
    }
  }
}
