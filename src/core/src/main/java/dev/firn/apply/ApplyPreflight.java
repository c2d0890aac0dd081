package dev.firn.apply;

import dev.firn.apply.progress.AppliedStateCache;
import dev.firn.apply.state.ApplySession;
import dev.firn.apply.state.TargetResolver;
import dev.firn.buffer.control.ControlTopic;
import dev.firn.buffer.control.EpochConsent;
import dev.firn.change.CapturePhase;
import dev.firn.change.Checkpoint;
import dev.firn.change.TableId;
import dev.firn.change.TableState;
import dev.firn.config.properties.SettingsException;
import dev.firn.snowflake.sql.QualifiedName;
import dev.firn.snowflake.sql.Sql;
import dev.firn.warehouse.LostStateCheck;
import dev.firn.warehouse.changelog.ChangeLogListing;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Keeps apply out of a warehouse that does not go with this release, the settings or Kafka. */
final class ApplyPreflight {
  private static final int MAX_NAMED = 10;

  /** Completes if the settings do not go with the tables that are there. */
  final CompletableFuture<SettingsException> refusal = new CompletableFuture<>();

  private final ControlTopic controlTopic;
  private final ApplySession session;
  private final TargetResolver resolver;
  private final AppliedStateCache appliedState;
  private final LostStateCheck lostState;
  private volatile @Nullable String gap;
  private boolean checked;

  ApplyPreflight(
      ControlTopic controlTopic,
      ApplySession session,
      TargetResolver resolver,
      AppliedStateCache appliedState,
      LostStateCheck lostState) {
    this.controlTopic = controlTopic;
    this.session = session;
    this.resolver = resolver;
    this.appliedState = appliedState;
    this.lostState = lostState;
  }

  boolean passes(Checkpoint checkpoint) throws SQLException {
    if (!checked) {
      try {
        requireKnownObjects(checkpoint);
        checked = true;
      } catch (SettingsException e) {
        refusal.complete(e);
        throw e;
      }
    }
    gap =
        lostState
            .refusal(
                checkpoint,
                () -> EpochConsent.coveredSeq(controlTopic, checkpoint.epoch()),
                session)
            .orElse(null);
    return gap == null;
  }

  /** Only reads, and wakes no warehouse. */
  void requireKnownObjects(Checkpoint checkpoint) throws SQLException {
    ChangeLogListing.check(
        checkpoint.tables().keySet().stream().map(resolver::log).toList(), session);
    appliedState.restore();
    requireSameKinds(checkpoint);
  }

  @Nullable String problem() {
    return gap;
  }

  /** Asks Snowflake only about tables that were last applied by another method. */
  private void requireSameKinds(Checkpoint checkpoint) throws SQLException {
    List<QualifiedName> conflicts = new ArrayList<>();
    boolean toDynamic = false;
    for (TableState table : checkpoint.tables().values()) {
      TableId id = table.table();
      boolean dynamic = resolver.kind(id).isRefreshed();
      if (!appliedState.applied(id).target().isEmpty()
          && table.phase() != CapturePhase.GONE
          && appliedState.wasDynamic(id) != dynamic
          && resolver.kind(id).storesRows()) {
        QualifiedName target = resolver.target(id);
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
                  Sql.list(conflicts.stream().limit(MAX_NAMED).toList(), QualifiedName::toString),
                  conflicts.size() > MAX_NAMED
                      ? " and " + (conflicts.size() - MAX_NAMED) + " more"
                      : ""));
    }
  }
}
